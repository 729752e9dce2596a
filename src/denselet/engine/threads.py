"""How many threads to use, and the pool they come from. Threads with nothing to do sleep."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache
from queue import SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 256

_chosen: int | None = None
_jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
_workers: list[threading.Thread] = []


def set_num_threads(count: int | None) -> None:
    """Use at most `count` threads, or the default again for None. Results do not depend on it."""
    global _chosen
    _chosen = None if count is None else _valid(count, "the number of threads")


def get_num_threads() -> int:
    """By default the cores this process may use, or its share of them in a joblib worker."""
    if _chosen:
        return _chosen
    if setting := os.environ.get("DENSELET_NUM_THREADS"):
        return _valid(int(setting) if setting.isdecimal() else setting, "DENSELET_NUM_THREADS")
    share = os.environ.get("OMP_NUM_THREADS", "")  # What joblib and Dask set for their workers.
    return min(_cores(), int(share) or 1) if share.isdecimal() else _cores()


def submit(jobs: Sequence[Callable[[], object]]) -> None:
    """Queue jobs for the pool. It may be busy, so a caller must never wait for one to start."""
    while len(_workers) < len(jobs):
        _workers.append(worker := threading.Thread(target=_serve, name="denselet", daemon=True))
        worker.start()
    for job in jobs:
        _jobs.put(job)


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Like `map`, with the caller working too, so that a busy pool only costs the speed-up."""
    results: dict[int, Result] = {}
    errors: list[BaseException] = []
    remaining = iter(range(len(items)))

    def work() -> None:
        try:
            for i in remaining:
                if not errors:
                    results[i] = function(items[i])
        except BaseException as error:
            errors.append(error)

    jobs = [_CancellableJob(work) for _ in range(min(get_num_threads(), len(items)) - 1)]
    submit(jobs)
    work()
    for job in jobs:
        job.cancel()
    if errors:
        raise errors[0]
    return [results[i] for i in range(len(items))]


class _CancellableJob:
    """A job can stay queued long after it is needed, so cancelling drops its references."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work: Callable[[], None] | None = work
        self._lock = threading.Lock()

    def __call__(self) -> None:
        with self._lock:
            if self._work:
                self._work()

    def cancel(self) -> None:
        """If the job has begun, wait for it to end."""
        with self._lock:
            self._work = None


def _serve() -> None:
    while True:
        _jobs.get()()


def _valid(count: object, name: str) -> int:
    if not isinstance(count, int) or not 1 <= count <= MAX_THREADS:
        raise ValueError(f"Expected {name} to be from 1 to {MAX_THREADS}, but got {count!r}.")
    return count


@cache
def _cores() -> int:
    from joblib import cpu_count  # It respects affinity and container quotas.

    return min(int(cpu_count(only_physical_cores=True)), MAX_THREADS)


def _forget_pool() -> None:
    global _jobs
    _jobs = SimpleQueue()
    _workers.clear()
    _cores.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_pool)
