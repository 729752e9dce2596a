"""Threads that share the kernels of a step, meeting at a board in memory.

The caller posts a kernel and offers its parts. Each thread claims its own part, whose data is in
its cache, and then any that are left. So the caller never waits for a thread that has not begun,
and a machine with no core to spare only loses the speed-up. `llvm/crew.py` writes the native side.
"""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_int64, c_void_p
from enum import IntEnum
from functools import partial

import numpy as np

from denselet.engine import cache, threads
from denselet.engine.memory import aligned_zeros

SEAT = 16  # Numbers between places that different threads write, to keep them lines apart.


class Board(IntEnum):
    """Where each number lies on the board."""

    SHARE = 0  # The function with which a program posts a kernel.
    YIELD = 1  # The system's function for giving up the processor.
    THREADS = 2
    SHIFT = 3  # Helpers leave when this changes.
    JOB = SEAT  # The kernel, its three arguments, and the number of parts.
    DONE = 2 * SEAT
    OFFERS = 3 * SEAT  # One seat for each part.


class Crew:
    def __init__(self) -> None:
        self._library = cache.library("crew", lambda driver, target: driver.write_crew(target))
        signature = ctypes.CFUNCTYPE(None, c_void_p, c_int64, c_int64)
        self._help = signature(self._library.address("help"))
        self._board = aligned_zeros(Board.OFFERS + SEAT * threads.MAX_THREADS, np.int64)
        self._board[Board.SHARE] = self._library.address("share")
        self._board[Board.YIELD] = ctypes.cast(_system_yield(), c_void_p).value
        self._address: int = self._board.ctypes.data
        self._seconds = {True: 0.0, False: 0.0}  # For a row, with help and without.
        self._helped = True

    def is_worth_waking(self) -> bool:
        return self._seconds[True] <= self._seconds[False]

    def learn(self, helped: bool, seconds_a_row: float) -> None:
        """Whether help speeds up a short step depends on the caches and on what else is running.

        So both ways are timed. One slow call counts for little, and the slower way is slowly
        forgiven, until it gets another try.
        """
        known = self._seconds[helped] if helped == self._helped else 0
        self._seconds[helped] = min(seconds_a_row, 1.2 * known) if known else seconds_a_row
        self._seconds[not helped] *= 0.98
        self._helped = helped

    @contextmanager
    def shift(self, count: int) -> Iterator[int]:
        """Keep `count` threads, the caller included, at the board, and yield its address."""
        self._board[Board.THREADS] = count
        shift = int(self._board[Board.SHIFT])
        try:
            threads.offer([partial(self._attend, seat, shift) for seat in range(1, count)])
            yield self._address
        finally:
            self._board[Board.SHIFT] = shift + 1

    def _attend(self, seat: int, shift: int) -> None:
        self._help(self._address, seat, shift)  # Being a method, this keeps the board alive.


def _system_yield() -> "ctypes._NamedFuncPointer":
    if os.name == "nt":
        return ctypes.CDLL("kernel32").SwitchToThread
    return ctypes.CDLL(None).sched_yield
