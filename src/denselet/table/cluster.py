"""Run independent tasks: in threads, through the active joblib backend, or on a Dask cluster."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import joblib

from denselet.engine.threads import get_num_threads, map_in_threads

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS_TO_CONNECT = 3
SECONDS_FOR_A_WORKER = 60  # A cluster that scales with demand may have none yet.

_cluster: "ContextVar[_Cluster | None]" = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Send the tasks of `spread` to the Dask scheduler at `address`. None changes nothing."""
    if address is None:
        yield
        return
    with _connect(address) as client:
        token = _cluster.set(_Cluster(client))
        try:
            yield
        finally:
            _cluster.reset(token)


def spread(
    function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
) -> list[Result]:
    """`function(shared, item)` for each item, in order. It must leave `shared` as it is."""
    if cluster := _cluster.get():
        return cluster.map(function, shared, list(items))
    if is_local():
        return list(map_in_threads(lambda item: function(shared, item), list(items)))
    return list(joblib.Parallel()(joblib.delayed(function)(shared, item) for item in items))


def is_local() -> bool:
    """Whether `spread` would use this process's own threads."""
    return _cluster.get() is None and joblib.effective_n_jobs(None) == 1


def capacity() -> int:
    """How many tasks `spread` runs at once."""
    if cluster := _cluster.get():
        return max(int(sum(cluster.client.nthreads().values())), 1)
    return get_num_threads() if is_local() else int(joblib.effective_n_jobs(None))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError("A cluster needs `pip install 'denselet[dask]'`.") from error
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"No Dask scheduler answers at {address!r}. Expected an address such as "
            "tcp://HOST:8786, as `dask scheduler` prints it."
        ) from error


class _Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self.shared: object = object()
        self.copies: Any = None

    def map(
        self, function: Callable[..., Result], shared: object, items: list[Any]
    ) -> list[Result]:
        if shared is not self.shared:
            self.shared, self.copies = shared, self._send(shared)
        futures = self.client.map(function, [self.copies] * len(items), items, pure=False)
        try:
            return list(self.client.gather(futures))
        finally:
            self.client.cancel(futures)

    def _send(self, shared: object) -> Any:
        """Scattered data dies with its worker, but the scheduler can run a task again."""
        import cloudpickle

        self.client.wait_for_workers(1, timeout=SECONDS_FOR_A_WORKER)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            copies = self.client.submit(pickle.loads, cloudpickle.dumps(shared), pure=False)
        if error := copies.exception():
            raise ValueError(f"The workers need this version of Denselet, but said: {error!r}")
        self.client.replicate(copies)  # Or else the tasks would queue up at its one holder.
        return copies
