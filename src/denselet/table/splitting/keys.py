"""Rules that judge each row on its own, and so serve for a table that is read in chunks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.columns.cells import Mask
from denselet.table.data import Rows


def keys_of(rows: Rows, seed: int) -> Array:
    """Each row's time, or else a hash of its group or of its number."""
    if rows.times is not None:
        return rows.times.to_numpy()
    names = rows.target.index.to_series() if rows.groups is None else rows.groups
    hashes = pd.util.hash_pandas_object(names, index=False).to_numpy()
    return np.asarray(pd.util.hash_array(hashes + np.uint64(seed)))


@dataclass(frozen=True)
class Between:
    """The rows whose keys are `low` or more, and less than `high`; or those `outside`."""

    seed: int
    low: Any
    high: Any = None
    outside: bool = False

    def __call__(self, rows: Rows) -> Mask:
        keys, inside = keys_of(rows, self.seed), np.ones(len(rows), bool)
        if self.low is not None:
            inside &= keys >= self.low
        if self.high is not None:
            inside &= keys < self.high
        return np.asarray(inside != self.outside)


@dataclass(frozen=True)
class InBlocks:
    """The rows in every `step`-th block of time from the `first`, but never in the last block."""

    edges: Array  # Where each block starts.
    first: int
    step: int
    outside: bool = False

    def __call__(self, rows: Rows) -> Mask:
        blocks = np.searchsorted(self.edges, keys_of(rows, 0), side="right") - 1
        inside = (blocks % self.step == self.first) & (blocks < len(self.edges) - 1)
        return np.asarray(inside != self.outside)
