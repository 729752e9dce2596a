"""The training rows in summary, with no value that only one of them had."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from denselet.data.rows import Array
from denselet.table.encoding import ColumnEncoder, Encoder, Raw
from denselet.table.scaling import microaggregated

_LARGEST = 1e290  # Leaves room for sums.
_QUANTILES = 20
_BETWEEN = 0.381966  # No round number, so that no value falls on an edge and rounding is harmless.
_TAIL_ROWS = 30
_LEAST_REACH = 3  # Times the distance from the median to the farthest training value.
_NEGATIVE_REACH = 8  # Times the largest value, if training had none below 0.
_LEAST_DAYS = 50 * 365  # A date is far out only as a placeholder is, such as 1900 or 9999.
_PERIOD_DAYS = (1, 30)
_MOST_CLOCKS = 6


class Clock(NamedTuple):
    """A way to cut the rows into periods, such as the days of a date column."""

    column: int
    length: float
    concentration: float = 0  # The chance that two training rows are of one period.

    def periods(self, raw: Raw) -> Array:
        return np.asarray(np.nan_to_num(raw[:, self.column]) // self.length)


@dataclass
class Histogram:
    """One column. Of numbers, the last bin holds the missing values; a category's are its codes."""

    edges: list[float] | None = None
    fences: list[float] = field(default_factory=lambda: [-_LARGEST, _LARGEST])
    mean: float = 0
    counts: list[int] = field(default_factory=list)
    correlations: list[float] = field(default_factory=list)  # Within the periods of each clock.

    @classmethod
    def of(cls, part: ColumnEncoder, values: Array, periods: list[Array]) -> Self:
        if part.input == "codes":
            found, bins, size = cls(), values.astype(np.intp), part.sizes["codes"]
            aspects = [bins]
        else:
            missing = np.isnan(values)
            present = np.sort(bounded(values[~missing]))
            distinct, counts = microaggregated(present)
            shares = counts / counts.sum()
            least = _LEAST_DAYS * (part.column.kind == "date")
            edges = _edges(distinct, shares)
            fences = _fences(present, _quantiles(distinct, shares, 0.5), least)
            found, size = cls(edges, fences, float((distinct * shares).sum())), len(edges) + 2
            bins = np.where(missing, size - 1, np.searchsorted(edges, values, "right"))
            aspects = [np.where(missing, np.nan, bins), missing]
        found.counts = np.bincount(bins, minlength=size).tolist()
        found.correlations = [max(_correlation(x, each) for x in aspects) for each in periods]
        return found

    def count(self, values: Array) -> Array:
        """The `counts` of other values."""
        if self.edges is None:
            return np.bincount(values.astype(np.intp), minlength=len(self.counts))
        below = np.searchsorted(np.sort(values), [*self.edges, np.nan])  # NaN sorts last.
        return np.diff([0, *below, len(values)])


@dataclass
class Reference:
    histograms: list[Histogram]  # For each of the encoder's parts.
    clocks: list[Clock]

    @classmethod
    def of(cls, encoder: Encoder, raw: Raw) -> Self:
        clocks = [
            Clock(index, length)
            for index, part in enumerate(encoder.parts)
            for length in (_PERIOD_DAYS if part.column.kind == "date" else [1] * part.ordered)
        ][:_MOST_CLOCKS]
        periods = [np.unique(clock.periods(raw), return_inverse=True)[1] for clock in clocks]
        timed = zip(clocks, periods, strict=True)
        return cls(
            [Histogram.of(part, x, periods) for part, x in zip(encoder.parts, raw.T, strict=True)],
            [clock._replace(concentration=concentration(np.bincount(x))) for clock, x in timed],
        )

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            [Histogram(**h) for h in data["histograms"]], [Clock(*c) for c in data["clocks"]]
        )

    @cached_property
    def fences(self) -> Array:
        """Shaped (2, columns). Values beyond these are far outside."""
        return np.array([each.fences for each in self.histograms]).T


def bounded(values: Array) -> Array:
    return np.asarray(values.clip(-_LARGEST, _LARGEST))


def concentration(counts: Array) -> float:
    return float(np.square(counts / counts.sum()).sum())


def _quantiles(distinct: Array, shares: Array, levels: Any) -> Any:
    return distinct[np.searchsorted(shares.cumsum(), levels).clip(max=len(shares) - 1)]


def _edges(distinct: Array, shares: Array) -> list[float]:
    """On both sides of each quantile, so that a common value has a bin to itself."""
    room = np.ptp(distinct) / len(distinct) or abs(distinct[0]) or 1
    padded = np.concatenate([[distinct[0] - room], distinct, [distinct[-1] + room]])
    chosen = _quantiles(np.arange(len(distinct)), shares, np.linspace(0, 1, _QUANTILES + 1))
    edges = (padded[:-1] + _BETWEEN * np.diff(padded))[np.union1d(chosen, chosen + 1)]
    return list(map(float, edges))


def _fences(ordered: Array, median: float, least: float) -> list[float]:
    """A side with no values borrows from the other. A constant gives nothing to go by."""
    sides = (median - ordered[ordered < median])[::-1], ordered[ordered > median] - median
    farthest = max(side.max(initial=0) for side in sides) or _LARGEST
    reaches = np.array([_reach(side) if len(side) else _LEAST_REACH * farthest for side in sides])
    if len(ordered) >= _TAIL_ROWS and ordered[0] >= 0 and ordered[-1]:  # A code such as -999.
        reaches[0] = min(reaches[0], median + _NEGATIVE_REACH * ordered[-1])
    # In rough steps, so that they give no value away.
    reaches = 2 ** (np.ceil(2 * np.log2(reaches.clip(least, _LARGEST))) / 2)
    return [float(median - reaches[0]), float(median + reaches[1])]


def _reach(distances: Array) -> float:
    """A distance from the median that more rows like these, in rising order, will not pass.

    Hill's estimate says how heavy the tail is. It starts from one row's worth of a very heavy
    tail, as a few rows prove little. The factors put the chance of passing near 1e-8 for a tail
    that follows a power law, and lighter tails are safer.
    """
    tail = np.log(distances[-1 - min(len(distances) // 4, _TAIL_ROWS) :])
    hill = ((tail - tail[0]).sum() + 1) / len(tail)
    logarithm = tail[-1] + max(8 * hill * (1 + hill), np.log(_LEAST_REACH))
    return float(np.exp(min(logarithm, np.log(_LARGEST))))


def _correlation(values: Array, periods: Array) -> float:
    """How alike two rows of one period are, beyond what chance explains."""
    known = ~np.isnan(values)
    values, periods = values[known].astype(float), periods[known]
    sizes = np.bincount(periods).astype(float)
    if not (pairs := (sizes * (sizes - 1)).sum()) or not (variance := values.var()):
        return 0
    products = np.square(np.bincount(periods, values - values.mean())).sum() / variance
    return round(float(np.clip((products - len(values)) / pairs - 2 / pairs**0.5, 0, 1)), 3)
