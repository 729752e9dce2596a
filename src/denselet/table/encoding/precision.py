"""Bring a column to float32 without losing the digits that tell its values apart."""

import math
from typing import NamedTuple, Self

import numpy as np

from denselet.table.scaling import Distribution, Floats

LARGEST = 1e30
_ROOM = 16  # Steps of float32 that must lie between two neighbouring knots.
_NOISE = 1e-13  # Values this close, such as 0.3 and 0.1 + 0.2, are meant to be equal.


class Centring(NamedTuple):
    """A column is taken as (value - origin) * scale, worked out in float64."""

    origin: float
    scale: float

    @classmethod
    def of_numbers(cls, values: Distribution) -> Self | None:
        """None if float32 holds the values well as they are."""
        sizes, runs = np.abs(values.knots[1:]), np.diff(values.knots)
        typical = float(np.median(sizes[sizes > 0])) if sizes.any() else 1
        if not 1e-20 < typical < 1e20:
            scale = 2.0 ** -max(round(math.log2(typical)), -1000)
            return cls(float(values.quartiles[1]), scale)
        crowded = (runs < _ROOM * 2**-23 * sizes) & (runs > np.minimum(_NOISE * sizes, 0.4))
        return cls(float(values.quartiles[1]), 1) if crowded.any() else None


def centred(values: Floats, centring: Centring | None) -> Floats:
    origin, scale = centring or (0, 1)
    with np.errstate(over="ignore"):
        return ((values - origin) * scale).clip(-LARGEST, LARGEST)


def as_seen(values: Distribution, centring: Centring | None) -> Distribution:
    """The distribution of what the engine is given."""

    def seen(x: Floats) -> Floats:
        return centred(x, centring).astype("f8" if centring else "f4").astype("f8")

    return values._replace(quartiles=seen(values.quartiles), knots=seen(values.knots))
