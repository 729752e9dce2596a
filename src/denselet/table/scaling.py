"""Two views of each quantity that outliers cannot upset: its scaled value, and its rank."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from denselet import ops
from denselet.core.tensor import Tensor, as_tensor
from denselet.ops.shapes import look_up

KNOTS = 128
_STRIDE = 8  # Knots left to the binary search, so a power of two.
LIMIT = 10  # Wide enough that a long tail still tells, as it does with prices and counts.

Floats = NDArray[np.float32]


@dataclass
class Scaler:
    medians: Floats  # Also the values that fill gaps.
    factors: Floats
    knots: Floats  # For each column, rising training values. The last is repeated to fill the row.
    ranks: Floats  # The rank at each knot.
    limit: Floats  # Scaled values are squeezed into plus or minus this.

    @classmethod
    def fit(cls, values: Floats) -> Self:
        columns = [_describe(column[~np.isnan(column)]) for column in values.T]
        return cls(*(np.array(part, np.float32) for part in (*zip(*columns, strict=True), LIMIT)))

    def __call__(self, values: Tensor) -> tuple[Tensor, Tensor]:
        filled = ops.where(ops.isnan(values), self.medians, values)
        # Smooth clipping, from RealMLP (Holzmüller et al. 2024, arXiv:2407.04491).
        scaled = ops.clip((filled - self.medians) * self.factors, -1e6, 1e6)
        return scaled / ops.sqrt(1 + (scaled * (1 / self.limit)) ** 2), self._rank(filled)

    def _rank(self, values: Tensor) -> Tensor:
        """Find the knot below each value, and go along a straight line to the next."""
        gaps = np.diff(self.knots.astype(float), append=0)
        slopes = np.where(gaps > 1e-30, np.diff(self.ranks, append=1) / np.maximum(gaps, 1e-30), 0)
        x = ops.clip(values, self.knots[:, 0], self.knots[:, -1])
        firsts = np.arange(len(self.knots)) * KNOTS
        knot = as_tensor(firsts)
        for place in range(_STRIDE, KNOTS, _STRIDE):  # Comparing is far cheaper than looking up.
            knot = ops.where(x < self.knots[:, place], knot, firsts + place)
        x, knot = ops.reshape(x, -1), ops.reshape(knot, -1)
        knots, jump = as_tensor(self.knots.ravel()), _STRIDE
        while jump := jump // 2:
            knot = ops.where(x < look_up(knots, knot + jump), knot, knot + jump)
        rise = (x - look_up(knots, knot)) * look_up(as_tensor(slopes.ravel()), knot)
        return ops.reshape(look_up(as_tensor(self.ranks.ravel()), knot) + rise, values.shape)

    def to_json(self) -> dict[str, Any]:
        return {name: array.tolist() for name, array in vars(self).items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{name: np.array(values, np.float32) for name, values in data.items()})


def _describe(values: Floats) -> tuple[float, float, Any, Any]:
    distinct, counts = np.unique(values if len(values) else [0], return_counts=True)
    shares = np.cumsum(counts) / counts.sum()
    low, median, high = distinct[np.searchsorted(shares, [0.25, 0.5, 0.75])].astype(float)
    spread = high - low or (float(distinct[-1]) - float(distinct[0])) / 2

    # A value weighs the root of its count, so that one very common value leaves room for the rest.
    weights = np.sqrt(counts)
    ranks = np.cumsum(weights) - weights / 2
    ranks = (ranks - ranks[0]) / (ranks[-1] - ranks[0] or 1)
    chosen = np.arange(len(distinct))
    if len(distinct) > KNOTS:
        chosen = np.unique(np.searchsorted(ranks, np.linspace(0, 1, KNOTS)))
    chosen = np.pad(chosen, (0, KNOTS - len(chosen)), "edge")
    return median, 1 / spread if spread > 1e-30 else 0, distinct[chosen], ranks[chosen]
