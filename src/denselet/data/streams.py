"""Data that comes in parts: generators, `PyDataset`, and blocks of batches."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from denselet._random import next_seed


class PyDataset:
    """Subclass this with `__getitem__`, which returns one batch, and `__len__`.

    The arguments tell Keras how to prefetch. They change no result, and do nothing here.
    """

    def __init__(
        self, workers: int = 1, use_multiprocessing: bool = False, max_queue_size: int = 10
    ) -> None:
        pass

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a `__getitem__` method.")

    def __iter__(self) -> Iterator[Any]:
        return batches_of(self)

    @property
    def num_batches(self) -> int | None:
        """None for a dataset without end."""
        length = getattr(self, "__len__", None)
        return length() if length else None

    def on_epoch_begin(self) -> None:
        """Called before each pass over the data."""

    def on_epoch_end(self) -> None:
        """Called after each pass over the data."""


class Blocks:
    """An iterator of `(x, y, weights)`, each holding many whole batches. For Denselet's own use.

    `fit` cuts each block by `batch_size` in the native loop, in order and never shuffled. After
    `steps_per_epoch` batches, the next epoch goes on from the same row.
    """

    def __init__(self, iterator: Iterator[Any]) -> None:
        self.iterator = iterator


Stream = PyDataset | Iterator[Any]


def is_stream(data: Any) -> bool:
    return isinstance(data, PyDataset | Iterator)


def batches_of(stream: Stream, shuffle: bool = False) -> Iterator[Any]:
    """One round of a dataset, or what is left of a generator."""
    if not isinstance(stream, PyDataset):
        return stream
    count = stream.num_batches
    indices: Any = range(2**63 - 1 if count is None else count)
    if shuffle and count:
        indices = np.random.default_rng(next_seed()).permutation(count).tolist()
    return map(stream.__getitem__, indices)


def unpack(data: Any, role: str) -> tuple[Any, Any, Any]:
    """Read `(x,)`, `(x, y)` or `(x, y, sample_weight)`."""
    if not isinstance(data, list | tuple) or not 1 <= len(data) <= 3:
        raise ValueError(
            f"Expected {role} as (x, y) or (x, y, sample_weight), but got a {type(data).__name__}."
        )
    x, y, sample_weight = [*data, None, None][:3]
    return x, y, sample_weight
