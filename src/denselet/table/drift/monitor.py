"""Count new rows against the reference, in sums that add up over chunks and files."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.drift.reference import Reference, bounded
from denselet.table.encoding import Encoder, Raw

FEWEST_ROWS = 20  # To speak of a distribution.
_PERIODS = 4096  # Later ones wrap around, to bound the memory.


class Counts(NamedTuple):
    """Each field but the last has an entry for each column."""

    bins: list[Array]
    sums: Array
    far: Array  # Rows.
    lowest: Array
    highest: Array
    periods: list[Array]  # For each clock, the rows of each period.

    def join(self, other: "Counts") -> "Counts":
        return Counts(
            list(map(np.add, self.bins, other.bins)),
            self.sums + other.sums,
            self.far + other.far,
            np.fmin(self.lowest, other.lowest),
            np.fmax(self.highest, other.highest),
            list(map(np.add, self.periods, other.periods)),
        )


@dataclass(frozen=True)
class Tally:
    counts: Counts | None = None  # None with no rows, or no reference.
    novelties: Counter[tuple[str, str]] = field(default_factory=Counter)  # By kind and column.

    def __add__(self, other: "Tally") -> "Tally":
        ours, theirs = self.counts, other.counts
        counts = ours.join(theirs) if ours and theirs else ours or theirs
        return Tally(counts, self.novelties + other.novelties)


class Monitor(NamedTuple):
    """With no reference, it counts only newly missing values and new categories."""

    encoder: Encoder
    reference: Reference | None

    def far(self, raw: Raw) -> Array:
        """Whether each cell lies far outside the training values."""
        if not self.reference:
            return np.zeros(raw.shape, bool)
        fences = self.reference.fences
        far: Array = (raw < fences[0]) | (raw > fences[1])
        if ordered := [i for i, part in enumerate(self.encoder.parts) if part.ordered]:
            far[:, ordered] = False
        return far

    def far_rows(self, raw: Raw) -> Array:
        return np.asarray(self.far(raw).any(axis=1))

    def is_quiet(self, raw: Raw) -> bool:
        """A quick way to know that there is nothing to find in a few rows."""
        return len(raw) < FEWEST_ROWS and not self.far(raw).any()

    def tally(self, raw: Raw, features: pd.DataFrame | None = None) -> Tally:
        """Novelties are counted in the `features` that `raw` came from."""
        found = {} if features is None else self.encoder.novelties(features)
        novelties = Counter({(what, name): n for name in found for what, n in found[name].items()})
        if not (self.reference and len(raw)):
            return Tally(None, novelties)
        histograms, values = self.reference.histograms, bounded(raw)
        periods = (clock.periods(values) % _PERIODS for clock in self.reference.clocks)
        counts = Counts(
            [each.count(column) for each, column in zip(histograms, values.T, strict=True)],
            values.sum(axis=0, where=~np.isnan(values)),
            self.far(raw).sum(axis=0),
            np.fmin.reduce(raw),
            np.fmax.reduce(raw),
            [np.bincount(each.astype(np.intp), minlength=_PERIODS) for each in periods],
        )
        return Tally(counts, novelties)
