"""Run independent tasks: in threads, through the active joblib backend, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

import joblib

from denselet.engine.threads import get_num_threads, map_in_threads

if TYPE_CHECKING:
    from denselet.table.cluster.dask import DaskCluster

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

_cluster: "ContextVar[DaskCluster | None]" = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Send the tasks of `parallel_map` to the Dask scheduler at `address`. None changes nothing."""
    if address is None:
        yield
        return
    from denselet.table.cluster.dask import DaskCluster

    with closing(DaskCluster(address)) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def parallel_map(
    function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
) -> list[Result]:
    """`function(shared, item)` for each item, in order. It must leave `shared` as it is."""
    if cluster := _cluster.get():
        return cluster.map(function, shared, list(items))
    if is_local():
        return list(map_in_threads(lambda item: function(shared, item), list(items)))
    return list(joblib.Parallel()(joblib.delayed(function)(shared, item) for item in items))


def is_local() -> bool:
    """Whether `parallel_map` would use this process's own threads."""
    return _cluster.get() is None and joblib.effective_n_jobs(None) == 1


def capacity() -> int:
    """How many tasks `parallel_map` runs at once."""
    if cluster := _cluster.get():
        return cluster.capacity()
    return get_num_threads() if is_local() else int(joblib.effective_n_jobs(None))
