"""Run a step over a generator, a `PyDataset` or `Blocks`."""

from collections.abc import Callable, Iterator
from typing import Any

from denselet.data.streams import PyDataset, Stream, batches_of
from denselet.runtime.batches import ArrayBatches, Batches

_NOTHING = object()


class StreamBatches(Batches):
    """Hands each batch to `run_batch`, and fetches the next only when that has returned."""

    def __init__(
        self, stream: Stream, run_batch: Callable[[Any], object], shuffle: bool = False
    ) -> None:
        self.stream, self.run_batch, self.shuffle = stream, run_batch, shuffle
        self.count = stream.num_batches if isinstance(stream, PyDataset) else None
        self._round: Any = None
        self._next: Any = _NOTHING

    @property
    def finished(self) -> bool:
        if self._next is _NOTHING and self._round is not None:
            self._next = next(self._round, _NOTHING)
        return self._next is _NOTHING

    def begin(self, rewind: bool) -> None:
        if isinstance(self.stream, PyDataset):
            self.stream.on_epoch_begin()
            if rewind:
                self._next, self._round = _NOTHING, None
        if self.finished:
            self._round = batches_of(self.stream, self.shuffle)

    def run(self, most: int) -> int:
        batch, self._next = self._next, _NOTHING
        self.run_batch(batch)
        return 1

    def end(self) -> None:
        if isinstance(self.stream, PyDataset):
            self.stream.on_epoch_end()

    def close(self) -> None:
        self._round = None


class BlockBatches(Batches):
    """Runs each block as arrays, and fetches the next only when its first batch is due."""

    def __init__(self, blocks: Iterator[ArrayBatches]) -> None:
        self._blocks = blocks
        self._current: ArrayBatches | None = None

    @property
    def finished(self) -> bool:
        if self._current is None or self._current.finished:
            self.close()
            self._current = next(self._blocks, None)
        return self._current is None

    def run(self, most: int) -> int:
        return self._current.run(most) if self._current else 0

    def close(self) -> None:
        if self._current:
            self._current.close()
        self._current = None
