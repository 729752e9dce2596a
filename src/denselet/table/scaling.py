"""Two views of each quantity that outliers cannot upset: its scaled value, and its rank.

The engine computes in float32. A quantity that needs more digits comes in two parts: its nearest
float32, and the remainder. Differences between such sums keep about 14 digits.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from denselet import ops
from denselet.core.tensor import Tensor, as_tensor
from denselet.ops.shapes import look_up

KNOTS = 128
_STRIDE = 8  # Knots left to the binary search, so a power of two.
LIMIT = 10  # Wide enough that a long tail still tells, as it does with prices and counts.

Floats = NDArray[np.floating[Any]]


class Distribution(NamedTuple):
    """One quantity's training values, in summary."""

    quartiles: Floats
    knots: Floats  # Rising values. The last is repeated until there are `KNOTS`.
    ranks: Floats  # The rank at each knot.

    @classmethod
    def of(cls, values: Floats) -> Self:
        distinct, counts = microaggregated(values[~np.isnan(values)])
        quartiles = distinct[np.searchsorted(np.cumsum(counts) / counts.sum(), [0.25, 0.5, 0.75])]
        # A value weighs the root of its count, so that a very common one leaves room for the rest.
        weights = np.sqrt(counts)
        ranks = np.cumsum(weights) - weights / 2
        ranks = (ranks - ranks[0]) / (ranks[-1] - ranks[0] or 1)
        chosen = np.arange(len(distinct))
        if len(distinct) > KNOTS:
            chosen = np.unique(np.searchsorted(ranks, np.linspace(0, 1, KNOTS)))
        chosen = np.pad(chosen, (0, KNOTS - len(chosen)), "edge")
        return cls(quartiles, distinct[chosen], ranks[chosen])

    @property
    def spread(self) -> float:
        return float(np.ptp(self.quartiles) or np.ptp(self.knots) / 2)


@dataclass
class Scaler:
    """Each array has a row for each quantity."""

    medians: Floats  # Also the values that fill in for missing ones.
    factors: Floats
    knots: Floats
    ranks: Floats
    limit: Floats  # Scaled values are squeezed into plus or minus this.

    @classmethod
    def of(cls, quantities: Sequence[Distribution]) -> Self:
        return cls(
            np.array([each.quartiles[1] for each in quantities]),
            np.array([1 / each.spread if each.spread > 1e-30 else 0 for each in quantities], "f4"),
            np.array([each.knots for each in quantities]),
            np.array([each.ranks for each in quantities], "f4"),
            np.array(LIMIT, "f4"),
        )

    def __call__(self, *parts: Tensor) -> tuple[Tensor, Tensor]:
        """Scale and rank the quantities, given as one part or as two."""
        missing, medians = ops.isnan(parts[0]), in_parts(self.medians)[: len(parts)]
        filled = [ops.where(missing, *pair) for pair in zip(medians, parts, strict=True)]
        # Smooth clipping, from RealMLP (Holzmüller et al. 2024, arXiv:2407.04491).
        scaled = ops.clip(_difference(filled, medians) * self.factors, -1e6, 1e6)
        return scaled / ops.sqrt(1 + (scaled * (1 / self.limit)) ** 2), self._rank(filled)

    def _rank(self, parts: list[Tensor]) -> Tensor:
        """Find the knot below each value, and go along a straight line to the next."""
        knots, shape = in_parts(self.knots)[: len(parts)], parts[0].shape
        runs = np.diff(self.knots.astype(float), append=-np.inf)
        slopes = np.where(runs > 1e-30, np.diff(self.ranks, append=1) / np.maximum(runs, 1e-30), 0)
        firsts = np.arange(len(self.knots)) * KNOTS
        knot = as_tensor(firsts)
        for index in range(_STRIDE, KNOTS, _STRIDE):  # Comparing is far cheaper than looking up.
            is_below = _difference(parts, [part[:, index] for part in knots]) < 0
            knot = ops.where(is_below, knot, firsts + index)
        parts, knot = [ops.reshape(part, -1) for part in parts], ops.reshape(knot, -1)
        tables, jump = [as_tensor(part.ravel()) for part in knots], _STRIDE

        def past(index: Tensor) -> Tensor:
            return _difference(parts, [look_up(table, index) for table in tables])

        while jump := jump // 2:
            knot = ops.where(past(knot + jump) < 0, knot, knot + jump)
        rise = ops.maximum(past(knot), 0) * look_up(as_tensor(slopes.ravel()), knot)
        return ops.reshape(look_up(as_tensor(self.ranks.ravel()), knot) + rise, shape)

    def to_json(self) -> dict[str, Any]:
        return {name: array.tolist() for name, array in vars(self).items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        precise = ("medians", "knots")
        return cls(**{k: np.array(v, "f8" if k in precise else "f4") for k, v in data.items()})


def in_parts(values: Floats) -> list[Floats]:
    nearest = values.astype(np.float32)
    return [nearest, (values - nearest).astype(np.float32)]


def _difference(parts: Sequence[Tensor], others: Sequence[Any]) -> Tensor:
    return reduce(ops.add, map(ops.subtract, parts, others))


def microaggregated(values: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """The distinct values and their counts, without any value that only one row has.

    A model is shared, and such a value may be a member's number or salary. Two that are neighbours
    give way to their mean, and one that is left over is dropped.
    """
    distinct, counts = np.unique(values.astype(float).clip(-1e300, 1e300), return_counts=True)
    index, lone = np.arange(len(counts)), counts == 1
    in_run = index - np.maximum.accumulate(np.where(lone, -1, index))  # Counted from 1.
    seconds = np.flatnonzero(lone & (in_run % 2 == 0))
    distinct[seconds], counts[seconds] = (distinct[seconds - 1] + distinct[seconds]) / 2, 2
    kept = counts > 1
    return (distinct[kept], counts[kept]) if kept.any() else (np.zeros(1), np.ones(1, np.int64))
