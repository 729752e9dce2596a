"""The level of a dated target over time, for the table and for each of its series.

A network cannot carry a trend past its training rows. So it learns each row's departure from the
level, and the level goes on along a straight line.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from denselet import ops
from denselet.core.tensor import Tensor, as_tensor
from denselet.data.rows import Array
from denselet.ops.shapes import look_up
from denselet.table.encoding.column import span_of
from denselet.table.encoding.smoothing import smooth

MOST_PERIODS = 128
_FEWEST_PERIODS = 6
_STIFF_SWEEPS, _SWEEPS = 6, 8
_FURTHEST = 1  # How far the line goes on, in training spans.


class Curves(NamedTuple):
    key: int | None  # The column whose code chooses a curve. None has one for the whole table.
    levels: Any  # Shaped (codes, periods).
    slopes: Any  # For each code, in a period after the last.


@dataclass
class Trend:
    """Levels add up, as logarithms of (target + `lift`) unless that is None."""

    time: int  # The index of the column.
    start: float
    period: float
    curves: list[Curves]
    lift: float | None
    spread: float  # Of the rows around their level.
    error: float  # Of the level in the near future, as tried on the past.
    misfit: float  # That and the noise, in the target's units, to compare trends by.
    offset: float  # The networks' targets are (target - offset) / scale.
    scale: float

    def __post_init__(self) -> None:
        self.curves = [Curves(*each) for each in self.curves]  # JSON has lists.

    @classmethod
    def fit(
        cls,
        narrow: Array,
        time: int,
        keys: list[int],
        others: list[Array],
        y: Array,
        units: tuple[float, float],
        in_logs: bool,
    ) -> Self | None:
        """`others` has codes for what else the target may depend on, such as the month."""
        start, end = span_of(times := narrow[:, time].astype(float))
        dated = (start <= times) & (times <= end)
        count = min(len(np.unique(times[dated])), MOST_PERIODS)
        if count < _FEWEST_PERIODS or not np.ptp(y):
            return None
        narrow, times, y, others = narrow[dated], times[dated], y[dated], [x[dated] for x in others]
        period = (end - start) / (count - 1)
        periods = np.rint((times - start) / period).astype(int)
        # The lift keeps values near 0 from swaying a logarithm.
        lift = max(y.mean() / 2 - np.quantile(y, 0.02), y.mean() / 100) if in_logs else None
        rest = y.copy() if lift is None else np.log(y + lift)
        size = np.exp(rest.mean()) if in_logs else 1

        groups = [np.zeros(len(y), int), *(narrow[:, key].astype(int) for key in keys)]
        levels, effects = np.zeros((len(groups), len(y))), np.zeros((len(others), len(y)))
        for sweep in range(_SWEEPS):
            curves, variance = [], 0.0
            for own, codes, key in zip(levels, groups, [None, *keys], strict=True):
                rest += own
                cells, shape = codes * count + periods, (codes.max() + 2, count)
                sums, rows = (
                    np.bincount(cells, x, np.prod(shape)).reshape(shape) for x in (rest, None)
                )
                # At first only a stiff line, which leaves the seasons to be found.
                found = smooth(sums, rows, stiff=sweep < _STIFF_SWEEPS)
                own[:] = found.levels[codes, periods]
                rest -= own
                curves.append(Curves(key, found.levels.tolist(), found.slopes.tolist()))
                variance += found.error
            for own, codes in zip(effects, others, strict=True):
                rest += own
                own[:] = _effect(codes, rest - rest.mean(), 2 * periods >= count)
                rest -= own
        spread = max(float(np.std(rest + effects.sum(axis=0))), 1e-6 * float(np.std(levels.sum(0))))
        errors = float(np.sqrt(variance)), float(size * np.sqrt(variance + rest.var()))
        return cls(time, start, period, curves, lift, spread, *errors, *units)

    def features(self, narrow: Tensor) -> dict[str, Tensor]:
        """A network's output is to be multiplied by "stretch", and "shift" added to it."""
        last = len(self.curves[0].levels[0]) - 1
        moment = (narrow[:, self.time] - self.start) / self.period
        moment = ops.where(ops.isnan(moment), last, moment)
        within, ahead = ops.clip(moment, 0, last), ops.clip(moment - last, 0, _FURTHEST * last)
        before = ops.minimum(ops.floor(within), last - 1)
        level = rise = moment * 0
        for key, levels, slopes in self.curves:
            code = moment * 0 if key is None else _known(narrow[:, key], len(slopes) - 1)
            table = as_tensor(np.ravel(levels))
            left, right = (look_up(table, code * (last + 1) + before + side) for side in (0, 1))
            level += left + (right - left) * (within - before)
            rise += look_up(as_tensor(np.array(slopes)), code) * ahead
        if self.lift is None:
            shift, stretch = level + rise - self.offset, level * 0 + self.spread
        else:
            size = ops.exp(level) * ops.where(rise > 0, 1 + rise, ops.exp(rise))
            shift, stretch = size - (self.lift + self.offset), size * self.spread
        return {"shift": shift[:, None] / self.scale, "stretch": stretch[:, None] / self.scale}


def _effect(codes: Array, rest: Array, is_late: Array) -> Array:
    """The mean for each row's code, as far as the two halves of time agree on such means."""
    cells, size = 2 * codes + is_late, 2 * codes.max() + 2
    sums, rows = (np.bincount(cells, x, size).reshape(-1, 2) for x in (rest, None))
    halves, both = sums / np.maximum(rows, 1), rows.min(axis=1)
    agreement = both @ halves.prod(axis=1) / (both @ halves.mean(axis=1) ** 2 or 1)
    return np.asarray(
        max(agreement, 0) * (sums.sum(axis=1) / np.maximum(rows.sum(axis=1), 1))[codes]
    )


def _known(codes: Tensor, spare: int) -> Tensor:
    """The last curve has no rows, and serves for any new series."""
    return ops.where(
        (codes >= 0) & (codes < spare) & ops.equal(ops.floor(codes), codes), codes, spare
    )
