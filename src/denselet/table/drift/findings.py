"""Judge a tally of new rows, and put what stands out in figures and in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log, sqrt
from typing import Any, NamedTuple, Self

import numpy as np

from denselet.data.rows import Array
from denselet.table.drift.monitor import FEWEST_ROWS, Counts, Monitor, Tally
from denselet.table.drift.reference import Histogram, concentration
from denselet.table.encoding import ColumnEncoder
from denselet.table.encoding.column import UNKNOWN
from denselet.table.names import some

LEAST_DISTANCE = 0.15  # A share of the rows. With enough rows, any difference beats chance.
FALSE_ALARMS = 1e-4  # At most, for a whole table.
_MOST_WORDED = 10


class DriftWarning(UserWarning):
    """The rows to predict are unlike those that the model was trained on."""


class _Finding(NamedTuple):
    column: str
    kind: str
    figures: dict[str, Any]
    words: str  # A decimal comes before any value, so that `--no-rows` cuts the sentence there.


@dataclass(frozen=True)
class Findings:
    figures: dict[str, dict[str, dict[str, Any]]]  # By column, and by kind of finding.
    notes: list[str]
    warnings: list[str]

    @classmethod
    def of(cls, monitor: Monitor, tally: Tally) -> Self:
        found = list(_find(monitor, tally.counts)) if tally.counts else []
        figures: dict[str, dict[str, dict[str, Any]]] = {}
        for each in found:
            figures.setdefault(each.column, {})[each.kind] = each.figures
        warnings = [f"Column {each.column!r} {each.words}" for each in found[:_MOST_WORDED]]
        if rest := list(dict.fromkeys(each.column for each in found[_MOST_WORDED:])):
            warnings.append(f"Also unlike the training rows: {some(rest)}.")
        novel: dict[str, list[str]] = {}
        for (novelty, name), count in tally.novelties.items():
            novel.setdefault(novelty, []).append(f"{name} ({count:,})")
        notes = [f"Rows with {novelty}: {', '.join(where)}." for novelty, where in novel.items()]
        return cls(figures, notes, warnings)


class _Chance(NamedTuple):
    """How far two samples of one population may differ."""

    columns: int
    shared: float  # The variance that rows of one period have in common, as with a day's weather.

    def distance(self, new: Array, old: Array, bias: float = 0, bins: float = 0) -> float:
        """By the bounds of Dvoretzky, Kiefer and Wolfowitz, and for categories of McDiarmid."""
        if new.sum() < FEWEST_ROWS or not old.any():
            return np.inf
        error = sqrt(1 / new.sum() + 1 / old.sum() + self.shared)
        deviations = sqrt(log(4 * self.columns / FALSE_ALARMS) / 2)
        return max(LEAST_DISTANCE, (deviations + bins / 2) * error + bias)


def _find(monitor: Monitor, counts: Counts) -> Iterator[_Finding]:
    reference, parts = monitor.reference, monitor.encoder.parts
    assert reference
    crowding = np.add(
        list(map(concentration, counts.periods)), [c.concentration for c in reference.clocks]
    )
    for i, (part, known) in enumerate(zip(parts, reference.histograms, strict=True)):
        if part.ordered:
            continue
        chance = _Chance(len(parts), (crowding * known.correlations).max(initial=0))
        new, old = counts.bins[i], np.array(known.counts)
        if known.edges is None:
            yield from _moved_categories(part, new, old, chance)
            continue
        if counts.far[i]:
            yield _far(part, known, counts, i)
        if part.column.kind != "date":  # Dates are meant to move.
            yield from _moved_numbers(part, known, new[:-1], counts.sums[i], chance)
        share, usual = float(new[-1] / new.sum()), float(old[-1] / old.sum())
        if abs(share - usual) > chance.distance(new, old):
            words = f"is missing in {share:.1%} of the rows, against {usual:.1%} in training."
            figures = {"share": share, "training_share": usual}
            yield _Finding(part.column.name, "missing", figures, words)


def _far(part: ColumnEncoder, known: Histogram, counts: Counts, i: int) -> _Finding:
    rows, (low, high) = int(counts.far[i]), known.fences
    lowest, highest, share = counts.lowest[i], counts.highest[i], rows / counts.bins[i].sum()
    extremes = " and ".join(_spelt(part, x) for x in (lowest, highest) if not low <= x <= high)
    words = (
        f"is far outside training in {rows:,} row{'s' * (rows > 1)}: {share:.1%} of all. "
        f"It reaches {extremes}, and its mean in training was {_spelt(part, known.mean)}."
    )
    figures = {"rows": rows, "min": float(lowest), "max": float(highest), "low": low, "high": high}
    return _Finding(part.column.name, "out_of_range", figures, words)


def _moved_numbers(
    part: ColumnEncoder, known: Histogram, new: Array, total: float, chance: _Chance
) -> Iterator[_Finding]:
    """By the Kolmogorov-Smirnov distance."""
    old = np.array(known.counts[:-1])
    above, usual = (1 - x.cumsum()[:-1] / max(x.sum(), 1) for x in (new, old))
    at = int(np.abs(above - usual).argmax())
    if known.edges and (distance := float(abs(above[at] - usual[at]))) > chance.distance(new, old):
        mean = float(total / new.sum())
        words = (
            f"has moved: {above[at]:.1%} of its values are "
            f"{part.labels[-1] if part.labels else f'above {_spelt(part, known.edges[at])}'}, "
            f"against {usual[at]:.1%} in training. Its mean went from {_spelt(part, known.mean)} "
            f"to {_spelt(part, mean)}."
        )
        figures = {"distance": distance, "mean": mean, "training_mean": known.mean}
        yield _Finding(part.column.name, "moved", figures, words)


def _moved_categories(
    part: ColumnEncoder, new: Array, old: Array, chance: _Chance
) -> Iterator[_Finding]:
    """By the total variation distance."""
    shares, usual = new / new.sum(), old / old.sum()
    distance, at = float(np.abs(shares - usual).sum() / 2), int(np.abs(shares - usual).argmax())
    # Had either of its rows been a new one, a category of two would have been unknown.
    if distance > chance.distance(new, old, usual[old == 2].sum(), np.sqrt(usual).sum()):
        label, share, before = part.labels[at], float(shares[at]), float(usual[at])
        if at == UNKNOWN and not part.had_missing:
            label = "(rare, new or missing)"
        words = (
            f"has moved: {share:.1%} of the rows are {label!r}, against {before:.1%} in training."
        )
        figures = {"distance": distance, "category": label, "share": share}
        yield _Finding(part.column.name, "moved", figures | {"training_share": before}, words)


def _spelt(part: ColumnEncoder, value: float) -> str:
    if part.column.kind == "date":
        return str(np.datetime64(int(value), "D"))
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
