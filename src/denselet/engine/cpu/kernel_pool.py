"""Threads that run the parts of a kernel in parallel, coordinated through shared memory.

The caller posts a kernel and marks its parts as pending. Each thread claims its own part, whose
data is in its cache, and then steals any that are left. So the caller never waits for a thread that
has not begun, and a machine with no core to spare only loses the speed-up.
`llvm/kernel_pool.py` writes the native side.
"""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from denselet.engine import threads
from denselet.engine.cpu import cache
from denselet.engine.cpu.llvm.kernel_pool import SPACING, SharedState, write_pool
from denselet.engine.memory import aligned_zeros


class KernelPool:
    def __init__(self) -> None:
        self._library = cache.library("kernel pool", write_pool)
        self._worker = self._library.function("worker", integers=2)
        self._state = aligned_zeros(SharedState.PENDING + SPACING * threads.MAX_THREADS, np.int64)
        self._state[SharedState.DISPATCH] = self._library.address("dispatch")
        self._state[SharedState.YIELD] = ctypes.cast(_system_yield(), ctypes.c_void_p).value
        self._address: int = self._state.ctypes.data
        self._seconds = {True: 0.0, False: 0.0}  # Per row, in parallel and not.
        self._was_parallel = True

    def is_faster(self) -> bool:
        return self._seconds[True] <= self._seconds[False]

    def record_time(self, parallel: bool, seconds_per_row: float) -> None:
        """Whether threads speed up a short step depends on the caches and on the machine's load.

        So both ways are timed. One slow call raises an estimate by a fifth at most, and the
        estimate of the unused way decays until that way is tried again.
        """
        known = self._seconds[parallel] if parallel == self._was_parallel else 0
        self._seconds[parallel] = min(seconds_per_row, 1.2 * known) if known else seconds_per_row
        self._seconds[not parallel] *= 0.98
        self._was_parallel = parallel

    @contextmanager
    def running(self, count: int) -> Iterator[int]:
        """Keep `count` threads, the caller included, ready for work. Yield the state's address."""
        self._state[SharedState.THREADS] = count
        generation = int(self._state[SharedState.GENERATION])
        try:
            threads.submit([partial(self._work, index, generation) for index in range(1, count)])
            yield self._address
        finally:
            self._state[SharedState.GENERATION] = generation + 1

    def _work(self, index: int, generation: int) -> None:
        self._worker(self._address, index, generation)  # As a method, it keeps the state alive.


def _system_yield() -> "ctypes._NamedFuncPointer":
    if os.name == "nt":
        return ctypes.CDLL("kernel32").SwitchToThread
    return ctypes.CDLL(None).sched_yield
