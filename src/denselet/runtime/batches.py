"""Run a step over arrays, many batches in each native call."""

from denselet._random import next_seed
from denselet.engine.memory import ceil_div
from denselet.engine.program import Order, Table
from denselet.runtime.feeders import Arrays, feeder_for
from denselet.runtime.step import Step

_GRAIN = 32  # Data smaller than a batch shares its code with data of nearly its size.


class Batches:
    """Data that a step is being run over."""

    count: int | None = None  # Batches in one round of the data, if that is known.

    @property
    def finished(self) -> bool:
        raise NotImplementedError

    def begin(self, rewind: bool) -> None:
        """Start a pass: from the top if `rewind` is set or the last round is finished."""

    def run(self, most: int) -> int:
        """Run up to `most` batches, for no longer than a moment, and say how many that was."""
        raise NotImplementedError

    def end(self) -> None: ...

    def close(self) -> None: ...


class ArrayBatches(Batches):
    """`arrays` has one array for each of the step's ports, all of one length."""

    def __init__(self, step: Step, arrays: Arrays, batch_size: int, shuffle: bool = False) -> None:
        self.rows = len(arrays[0])
        self.batch_size = min(batch_size, ceil_div(self.rows, _GRAIN) * _GRAIN)
        self.count = ceil_div(self.rows, self.batch_size)
        self.cursor = 0
        shuffle = shuffle and self.rows > 1 and not step.is_read_only
        self._order = Order(self.rows) if shuffle else None
        self._seed = next_seed() if shuffle else 0
        self._feeder = feeder_for(step, arrays, self.batch_size, self._order)

    @property
    def finished(self) -> bool:
        return self.cursor == self.rows

    def begin(self, rewind: bool) -> None:
        if rewind or self.finished:
            self.cursor = 0
            self._seed += self.rows

    def run(self, most: int) -> int:
        start = self.cursor
        stop = min(start + min(most, self._feeder.max_batches) * self.batch_size, self.rows)
        if self._order:
            self._order.shuffle(start, stop, self._seed)
        self._feeder.run(start, stop)
        self.cursor = stop
        return ceil_div(stop - start, self.batch_size)

    def close(self) -> None:
        self._feeder.close()


def run_all(step: Step, inputs: Arrays, batch_size: int) -> list[Table]:
    """Run a step over all the rows, and return its results."""
    results = step.empty_results(len(inputs[0]))
    batches = ArrayBatches(step, [*inputs, *results], batch_size)
    while not batches.finished:
        batches.run(batches.rows)
    batches.close()
    return results
