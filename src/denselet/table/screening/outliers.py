"""Targets so far from all the others that they are most likely slips of the keyboard."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.columns.cells import Mask, spell
from denselet.table.data import Rows

_FEWEST_ROWS = 30
_TAIL = 30  # The largest values, whose spacing tells how heavy the tail is.
_SMALLEST_LEAP, _SURPRISE = 4, 9
_EXAMPLES = 3


@dataclass
class TameTargets:
    """A rule that keeps the rows whose target is not wild, and remembers the others."""

    low: float = -np.inf
    high: float = np.inf
    wild: dict[int, float] = field(default_factory=dict)  # By row.

    @classmethod
    def of(cls, target: pd.Series) -> Self:
        if len(target) < _FEWEST_ROWS:
            return cls()
        middle = float(target.median())
        offsets = target.to_numpy(float) - middle
        usual = float(np.quantile(abs(offsets), 0.9))
        return cls(middle - _reach(-offsets, usual), middle + _reach(offsets, usual))

    def __call__(self, rows: Rows) -> Mask:
        kept = rows.target.between(self.low, self.high).to_numpy()
        self.wild.update(zip(rows.target.index[~kept], rows.target[~kept], strict=True))
        return kept

    def warnings(self) -> list[str]:
        if not self.wild:
            return []
        first = sorted(self.wild)[:_EXAMPLES]
        shown = ", ".join(f"row {row + 1} has {spell(self.wild[row])!r}" for row in first)
        count = f" ({len(self.wild):,} such in all)" * (len(self.wild) > 1)
        return [
            f"Left out for a target far beyond all the others: {shown}{count}. "
            "If that is no mistake, pass --keep-outliers (keep_outliers=True)."
        ]


def _reach(offsets: Array, usual: float) -> float:
    """How far above the median a value may lie, given how the largest ones are spaced.

    In a tail of any weight, the logarithm's step from the k-th largest value to the next, times k,
    is about exponential with one mean. A few values above a far larger step are wild.
    """
    few = max(3, len(offsets) // 100)
    top = np.unique(offsets[offsets > 0])[::-1][: few + _TAIL]
    if len(top) < 10:
        return np.inf if not usual or len(top) < 3 else float(max(top[-1], usual) * 50)
    top = np.maximum(top, usual)
    steps, ranks = -np.diff(np.log(top)), np.arange(1, len(top))
    mean = np.median(steps * ranks) / np.log(2)
    allowed = np.maximum(_SURPRISE * mean / ranks, np.log(_SMALLEST_LEAP))
    beyond = np.searchsorted(np.sort(-offsets), -top[:-1], side="right")  # Rows, with ties.
    leaps = np.flatnonzero((steps > allowed) & (beyond <= few))
    first = leaps[-1] + 1 if len(leaps) else 0
    return float(top[first] * np.exp(allowed[max(first - 1, 0)]))
