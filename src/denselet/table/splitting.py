"""Choose the rows to hold out for testing. Each rule returns a mask, true for a test row."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def at_random(rows: int, share: float, seed: int) -> Mask:
    return by_class(pd.Series(np.zeros(rows)), share, seed)


def by_class(labels: pd.Series, share: float, seed: int) -> Mask:
    """Take the same share of every class, to within a row, but never the whole of one."""
    codes = pd.factorize(labels)[0]
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    order = shuffled[np.argsort(codes[shuffled], kind="stable")]
    # Dealing out evenly spaced rows lets the fractions owed to small classes add up.
    dealt = np.diff(np.floor(np.arange(len(codes) + 1) * share)) > 0
    first_of_class = np.diff(codes[order], prepend=-1) != 0
    held = np.empty(len(codes), bool)
    held[order] = dealt & ~first_of_class
    return held


def by_time(times: pd.Series, share: float) -> Mask:
    """Take the latest rows. Rows of one moment stay together."""
    return _last_blocks(pd.factorize(times, sort=True)[0], share)


def by_group(groups: pd.Series, share: float, seed: int) -> Mask:
    """Take whole groups, at random."""
    codes, names = pd.factorize(groups, use_na_sentinel=False)
    return _last_blocks(np.random.default_rng(seed).permutation(len(names))[codes], share)


@dataclass(frozen=True)
class Cut:
    """A rule that is settled on a sample, and then judges any row of the table on its own.

    Rows are ranked by time, or else by a hash of their group or of their number, which is their
    index. Those from `first` on are held out.
    """

    seed: int
    time: str | None = None
    group: str | None = None
    first: Any = None

    @classmethod
    def of(
        cls,
        sample: pd.DataFrame,
        share: float,
        seed: int,
        time: str | None = None,
        group: str | None = None,
    ) -> Self:
        cut = cls(seed, time, group)
        keys = cut._keys(sample)
        held = by_time(pd.Series(keys), share)
        return replace(cut, first=keys[held].min()) if held.any() else cut

    def holds(self, rows: pd.DataFrame) -> Mask:
        if self.first is None:
            return np.zeros(len(rows), bool)
        return np.asarray(self._keys(rows) >= self.first)

    def _keys(self, rows: pd.DataFrame) -> NDArray[Any]:
        if self.time:
            return rows[self.time].to_numpy()
        names = rows[self.group] if self.group else rows.index.to_series()
        hashes = pd.util.hash_pandas_object(names, index=False).to_numpy()
        return np.asarray(pd.util.hash_array(hashes + np.uint64(self.seed)))


def _last_blocks(blocks: NDArray[np.integer], share: float) -> Mask:
    """Cut between two numbered blocks, where the rows after the cut come nearest to `share`."""
    after = len(blocks) - np.cumsum(np.bincount(blocks))[:-1]
    if not len(after):
        return np.zeros(len(blocks), bool)
    return np.asarray(blocks > np.argmin(abs(after - share * len(blocks))))
