"""A connection to a Dask cluster, whose workers each keep one copy of the tasks' data.

The data travels as a worker plugin. Scattered data would die with its worker, and Dask thins out a
task's result to one copy. A plugin stays, and the scheduler hands it to workers that join later.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from typing import Any

try:
    from distributed import Client, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker
    from distributed.comm import CommClosedError
except ImportError as error:
    raise ValueError("A cluster needs `pip install distributed`.") from error

SECONDS_TO_CONNECT = 3
SECONDS_FOR_A_WORKER = 60  # A cluster that scales with demand may have none yet.
SENDING_ATTEMPTS = 3
_WORKERS_DIE = "The Dask workers keep dying, perhaps for lack of memory."


class DaskCluster:
    def __init__(self, address: str) -> None:
        try:
            self.client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(
                f"No Dask scheduler answers at {address!r}. Expected an address such as "
                "tcp://HOST:8786, as `dask scheduler` prints it."
            ) from error
        self._name: str = self.client.id  # Of both plugins.
        self._sent: _Data | None = None
        self.client.register_plugin(_sweeper(self._name), self._name)

    def close(self) -> None:
        self.client.close()

    def capacity(self) -> int:
        self.client.wait_for_workers(1, timeout=SECONDS_FOR_A_WORKER)
        return max(int(sum(self.client.nthreads().values())), 1)

    def map(self, function: Callable[..., Any], shared: object, items: list[Any]) -> list[Any]:
        if self._sent is None or self._sent.shared is not shared:
            self._send(_Data(shared))
        futures = self.client.map(partial(_call, function, self._name), items, pure=False)
        try:
            return list(self.client.gather(futures))
        except CancelledError as error:
            raise ConnectionError(f"The Dask cluster gave up the work: {error}") from error
        except KilledWorker as error:
            raise ConnectionError(f"{_WORKERS_DIE} {error}") from error
        finally:
            self.client.cancel(futures)

    def _send(self, data: "_Data") -> None:
        self.capacity()
        self._sent = None  # Should this fail, only some workers will still have the old data.
        for _ in range(SENDING_ATTEMPTS):
            try:
                self.client.register_plugin(data, self._name)
            except (ImportError, AttributeError) as error:
                raise ValueError(f"The workers need this version of Denselet: {error}") from error
            except CommClosedError:  # Dask tries a task again when a worker dies, but not this.
                continue
            self._sent = data
            return
        raise ConnectionError(f"{_WORKERS_DIE} They were receiving the data.")


@dataclass
class _Data(WorkerPlugin):  # type: ignore[misc]
    shared: object


def _call(function: Callable[..., Any], name: str, item: object) -> Any:
    return function(get_worker().plugins[name].shared, item)


def _sweeper(owner: str) -> Any:
    """Takes the data off the cluster when its owner leaves, even by being killed."""

    # A local class is sent whole, so the scheduler does not need Denselet.
    class Sweeper(SchedulerPlugin):  # type: ignore[misc]
        def remove_client(self, scheduler: Any, client: str) -> None:
            if client == owner:
                scheduler.remove_plugin(owner)
                if owner in scheduler.worker_plugins:
                    scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, owner)

    return Sweeper()
