"""Run a step over arrays, a stretch of batches at a time."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from denselet._random import next_seed
from denselet.engine.memory import Total, ceil_div
from denselet.engine.program import Order, Runner, Table
from denselet.engine.threads import get_num_threads, map_in_threads
from denselet.training.step import Step

# Python answers Ctrl-C only between native calls, so one does about this many multiply-adds' worth
# of work: a few hundredths of a second.
WORK_PER_CALL = 1_500_000_000
WORK_PER_PIECE = 60_000_000
CONVERTED_VALUES = 2**19  # Arrays that are not float32 are converted about this many at a time.


class Batches(Protocol):
    """Data that a step is being run over."""

    count: int | None  # Batches in one round of the data, if that is known.

    @property
    def finished(self) -> bool: ...

    def begin(self, rewind: bool) -> None:
        """Start a pass: from the top if `rewind` is set or the last round is finished."""

    def run(self, most: int) -> int:
        """Run up to `most` batches, for no longer than a moment, and say how many that was."""

    def end(self) -> None: ...

    def close(self) -> None: ...


class ArrayBatches:
    """`arrays` has one array for each of the step's ports, all of one length.

    A step that changes nothing is run on separate pieces of the rows by separate threads. The
    pieces do not depend on the number of threads, so neither do the sums.
    """

    def __init__(
        self, step: Step, arrays: Sequence[NDArray[Any]], batch_size: int, shuffle: bool = False
    ) -> None:
        self.step, self.arrays = step, arrays
        self.rows = len(arrays[0])
        self.batch_size = min(batch_size, max(self.rows, 32))
        self.count: int | None = ceil_div(self.rows, self.batch_size)
        self.cursor = 0
        self._runner = step.borrow(self.batch_size)
        shuffle = shuffle and self.rows > 1 and not step.changes_nothing
        self._order = Order(self.rows) if shuffle else None
        self._seed = next_seed() if shuffle else 0

        work = self._runner.program.work
        self._piece = ceil_div(WORK_PER_PIECE if step.changes_nothing else WORK_PER_CALL, work)
        values = sum(array.size for array in arrays if not _is_table(array))
        # Shuffling is quickest on one converted copy, but a mapped file may not fit in memory.
        self._whole = values <= CONVERTED_VALUES or (shuffle and not any(map(_is_mapped, arrays)))
        if self._whole:
            self.arrays = list(map(_as_table, arrays))
            self._bind(self._runner, slice(None), self._order)
        else:
            width = sum(array[0].size for array in arrays)
            self._piece = min(self._piece, ceil_div(CONVERTED_VALUES, width * self.batch_size))
        self._most = self._piece
        self._in_pieces = step.changes_nothing and self.count > self._piece
        if self._in_pieces:
            self._most *= get_num_threads() * ceil_div(WORK_PER_CALL, self._piece * work)

    @property
    def finished(self) -> bool:
        return self.cursor == self.rows

    def begin(self, rewind: bool) -> None:
        if rewind or self.cursor == self.rows:
            self.cursor = 0
            self._seed += self.rows

    def run(self, most: int) -> int:
        start, batch_size = self.cursor, self.batch_size
        stop = min(start + min(most, self._most) * batch_size, self.rows)
        if self._order:
            self._order.shuffle(start, stop, self._seed)
        if self._in_pieces and stop - start > batch_size:
            self._run_in_pieces(range(start, stop, self._piece * batch_size))
        elif self._whole:
            self._runner.run(start, stop, batch_size)
        else:
            rows = self._order.rows[start:stop] if self._order else slice(start, stop)
            self._bind(self._runner, rows)
            self._runner.run(0, stop - start, batch_size)
        self.cursor = stop
        return ceil_div(stop - start, batch_size)

    def end(self) -> None:
        pass

    def close(self) -> None:
        self.step.give_back(self._runner)

    def _run_in_pieces(self, starts: range) -> None:
        def run_piece(start: int) -> dict[Total, Total]:
            stop = min(start + starts.step, starts.stop)
            runner = self.step.borrow(self.batch_size)
            try:
                self._bind(runner, slice(start, stop))
                return runner.run_aside(0, stop - start, self.batch_size)
            finally:
                self.step.give_back(runner)

        for sums in map_in_threads(run_piece, starts):
            for total, part in sums.items():
                total.values += part.values

    def _bind(self, runner: Runner, rows: Any, order: Order | None = None) -> None:
        tables = (_as_table(array[rows]) for array in self.arrays)
        runner.bind(dict(zip(self.step.ports, tables, strict=True)), order)


def run_all(step: Step, inputs: Sequence[NDArray[Any]], batch_size: int) -> list[Table]:
    """Run a step over all the rows, and return its results."""
    results = step.empty_results(len(inputs[0]))
    batches = ArrayBatches(step, [*inputs, *results], batch_size)
    while not batches.finished:
        batches.run(batches.rows)
    batches.close()
    return results


def _is_table(array: NDArray[Any]) -> bool:
    return array.dtype == np.float32 and array.flags.c_contiguous and array.flags.aligned


def _is_mapped(array: Any) -> bool:
    return array is not None and (
        isinstance(array, np.memmap) or _is_mapped(getattr(array, "base", None))
    )


def _as_table(array: NDArray[Any]) -> Table:
    return array if _is_table(array) else array.astype(np.float32, order="C")
