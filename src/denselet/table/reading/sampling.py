"""A uniform sample, of bounded size, of rows that come a chunk at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from denselet.table.columns.cells import as_series, as_text

MOST_ROWS = 500_000
_MOST_CELLS = 10_000_000
_FEWEST_ROWS = 10_000
_ROWS_OF_A_CLASS = 20
_MOST_SPELLINGS = 3000  # A column with more different cells than this holds no classes.


def rows_in_memory(width: int) -> int:
    """The most rows that are held at once. A table with more is large."""
    return min(max(_MOST_CELLS // width, _FEWEST_ROWS), MOST_ROWS)


class Reservoir:
    """Keeps the rows with the lowest random keys, and a few of each value of `classes`."""

    def __init__(self, size: int, seed: int | Sequence[int], classes: str | None = None) -> None:
        self.size, self.offered = size, 0
        self._classes, self._random = classes, np.random.default_rng(seed)
        self._parts: dict[str, list[pd.Series]] = {}
        self._keys: NDArray[Any] = np.empty(0)
        self._cutoff = 1.0

    def offer(self, chunk: pd.DataFrame) -> None:
        self.offered += len(chunk)
        keys = self._random.random(len(chunk))
        kept = (keys < self._cutoff) | self._class_examples(chunk.get(self._classes), keys)
        for name, values in (chunk if kept.all() else chunk[kept]).items():
            self._parts.setdefault(str(name), []).append(values)
        self._keys = np.append(self._keys, keys[kept])
        if len(self._keys) > 1.3 * self.size:
            self._discard_excess()

    def take(self) -> dict[str, pd.Series]:
        """Hand over the columns, with their rows in the order they came."""
        if len(self._keys) > self.size:
            self._discard_excess()
        return {name: joined(self._parts.pop(name)) for name in list(self._parts)}

    def _discard_excess(self) -> None:
        self._cutoff = np.partition(self._keys, self.size)[self.size]
        labels = joined(self._parts[self._classes]) if self._classes in self._parts else None
        kept = (self._keys < self._cutoff) | self._class_examples(labels, self._keys)
        self._keys, index = self._keys[kept], None
        for name, parts in self._parts.items():
            values = joined(parts)[kept]
            index = values.index if index is None else index
            self._parts[name] = [values.set_axis(index)]  # One index serves every column.

    def _class_examples(self, labels: pd.Series | None, keys: NDArray[Any]) -> NDArray[Any]:
        if labels is not None:
            codes, spellings = pd.factorize(labels)
            if len(spellings) <= _MOST_SPELLINGS:
                return np.asarray(pd.Series(keys).groupby(codes).rank() <= _ROWS_OF_A_CLASS)
            self._classes = None
        return np.zeros(len(keys), bool)


def joined(parts: Sequence[pd.Series]) -> pd.Series:
    """One column from its pieces, as text if their files disagree on its type."""
    types = {part.dtype for part in parts}
    labelled = all(isinstance(dtype, pd.CategoricalDtype) for dtype in types)
    if len(types) > 1 and not all(dtype.kind in "iuf" for dtype in types):
        parts = [as_series(as_text(part), part.index, part.name) for part in parts]
    whole = pd.concat(parts) if len(parts) > 1 else parts[0]
    return whole.astype("category") if labelled else whole
