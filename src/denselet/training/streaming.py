"""Run a step over a generator or a `PyDataset`."""

from collections.abc import Callable
from typing import Any

from denselet.data.streams import PyDataset, Stream, batches_of

_NOTHING = object()


class StreamBatches:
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
        if self.finished:
            return 0
        batch, self._next = self._next, _NOTHING
        self.run_batch(batch)
        return 1

    def end(self) -> None:
        if isinstance(self.stream, PyDataset):
            self.stream.on_epoch_end()

    def close(self) -> None:
        self._round = None
