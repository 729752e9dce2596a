"""Three ways to get the rows of some arrays into a compiled step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet.engine.memory import Total, ceil_div
from denselet.engine.program import Order, Runner, Table
from denselet.engine.threads import get_num_threads, map_in_threads
from denselet.runtime.step import Step

# Python answers Ctrl-C only between native calls, so one does about this many multiply-adds' worth
# of work: a few hundredths of a second.
WORK_PER_CALL = 1_500_000_000
WORK_PER_CHUNK = 60_000_000
CONVERTED_VALUES = 2**19  # Arrays that are not float32 are converted about this many at a time.

Arrays = Sequence[NDArray[Any]]


@dataclass
class ChunkedFeeder:
    """Converts rows to float32 as their turn comes."""

    step: Step
    arrays: Arrays
    batch_size: int
    batches: int  # As many as one native call should run.
    order: Order | None

    @property
    def max_batches(self) -> int:
        """How many batches `run` may be given."""
        return self.batches

    def run(self, start: int, stop: int) -> None:
        rows = self.order.rows[start:stop] if self.order else slice(start, stop)
        with self._runner_on(rows) as runner:
            runner.run(0, stop - start, self.batch_size)

    def close(self) -> None:
        pass

    @contextmanager
    def _runner_on(self, rows: Any) -> Iterator[Runner]:
        runner = self.step.acquire(self.batch_size)
        try:
            _bind(runner, self.step, [array[rows] for array in self.arrays])
            yield runner
        finally:
            self.step.release(runner)


class ParallelFeeder(ChunkedFeeder):
    """Gives a chunk to each thread, for a step that changes nothing.

    The chunks do not depend on the number of threads, so neither do the sums.
    """

    @property
    def max_batches(self) -> int:
        work = self.batches * self.step.program(self.batch_size).work
        return self.batches * ceil_div(WORK_PER_CALL, work) * get_num_threads()

    def run(self, start: int, stop: int) -> None:
        size = self.batches * self.batch_size

        def run_chunk(first: int) -> dict[Total, Total]:
            rows = min(size, stop - first)
            with self._runner_on(slice(first, first + rows)) as runner:
                return runner.run_with_new_totals(0, rows, self.batch_size)

        for sums in map_in_threads(run_chunk, range(start, stop, size)):
            for total, part in sums.items():
                total.values += part.values


class ResidentFeeder:
    """Converts all the rows once, and leaves it to the native code to follow their order."""

    def __init__(
        self, step: Step, arrays: Arrays, batch_size: int, batches: int, order: Order | None
    ) -> None:
        self.step, self.batch_size, self.max_batches = step, batch_size, batches
        self._runner = step.acquire(batch_size)
        _bind(self._runner, step, arrays, order)

    def run(self, start: int, stop: int) -> None:
        self._runner.run(start, stop, self.batch_size)

    def close(self) -> None:
        self.step.release(self._runner)


def feeder_for(
    step: Step, arrays: Arrays, batch_size: int, order: Order | None
) -> ChunkedFeeder | ResidentFeeder:
    work = step.program(batch_size).work
    batches = ceil_div(WORK_PER_CHUNK if step.is_read_only else WORK_PER_CALL, work)
    values = sum(array.size for array in arrays if not _is_table(array))
    # Shuffling is quickest on one converted copy, but a mapped file may not fit in memory.
    resident = values <= CONVERTED_VALUES or (order and not any(map(_is_mapped, arrays)))
    if not resident:
        width = sum(array[0].size for array in arrays)
        batches = min(batches, ceil_div(CONVERTED_VALUES, width * batch_size))
    if step.is_read_only and len(arrays[0]) > batches * batch_size:
        return ParallelFeeder(step, arrays, batch_size, batches, order)
    return (ResidentFeeder if resident else ChunkedFeeder)(step, arrays, batch_size, batches, order)


def _bind(runner: Runner, step: Step, arrays: Arrays, order: Order | None = None) -> None:
    runner.bind(dict(zip(step.ports, map(_as_table, arrays), strict=True)), order)


def _is_table(array: NDArray[Any]) -> bool:
    return array.dtype == np.float32 and array.flags.c_contiguous and array.flags.aligned


def _is_mapped(array: Any) -> bool:
    return array is not None and (
        isinstance(array, np.memmap) or _is_mapped(getattr(array, "base", None))
    )


def _as_table(array: NDArray[Any]) -> Table:
    return array if _is_table(array) else array.astype(np.float32, order="C")
