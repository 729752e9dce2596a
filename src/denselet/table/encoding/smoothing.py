"""Exponential smoothing with a drift, for many series at once.

How fast a level moves, and how much of its past slope goes on, are chosen by forecasting the past.
"""

from typing import NamedTuple

import numpy as np

from denselet.data.rows import Array

# The variance of a level's step in one period, over that of a period's noise.
_AGILITIES = np.array([1e-4, 1e-3, 1e-2, 0.03, 0.1, 0.3])
_PERSISTENCES = np.array([0.1, 0.6, 1])  # The share of the slope that goes on.
_ORIGINS = 12
_CAUTION, _BEND = 2, 0.03
_DECISIVENESS = 2  # A choice weighs its error to the minus this power.


class Smoothed(NamedTuple):
    levels: Array  # Shaped (series, periods).
    slopes: Array
    error: float  # The mean squared error of a level forecast up to a quarter of the span ahead.


def smooth(sums: Array, rows: Array, stiff: bool = False) -> Smoothed:
    """Both are shaped (series, periods): the sum of the values, and how many there are."""
    count = sums.shape[1]
    means, weights = sums / np.maximum(rows, 1), rows / rows[rows > 0].mean()
    slopes = _slopes(means, weights, count)
    agilities = _AGILITIES[: 1 if stiff else None]
    levels, filtered = _levels(means - slopes[:, None] * np.arange(count), weights, agilities)
    levels += slopes[:, None] * np.arange(count)
    if stiff:
        return Smoothed(levels[0], slopes, 0)

    forecasts, truths = [], []
    for origin in np.unique(np.linspace(count // 3, count - 2, _ORIGINS).astype(int)):
        known, ahead = origin + 1, np.arange(1, min(count // 4, count - 1 - origin) + 1)
        own = _slopes(means[:, :known], weights[:, :known], count)
        # Filtering is linear, so another slope only adds its line's own lag.
        level = (
            filtered[0][..., origin]
            + slopes * filtered[1][..., origin]
            + own * (origin - filtered[1][..., origin])
        )
        rise = _PERSISTENCES[:, None, None, None] * own[:, None] * ahead
        forecasts.append((level[None, :, :, None] + rise).astype(np.float32))
        truths.append(origin + ahead)
    forecast, periods = np.concatenate(forecasts, axis=-1), np.concatenate(truths)
    errors = ((forecast - means[:, periods]) ** 2 * weights[:, periods]).sum(axis=(2, 3))
    votes = ((errors.min() + 1e-30) / (errors + 1e-30)) ** _DECISIVENESS
    votes /= votes.sum()
    level = np.tensordot(votes.sum(axis=0), levels, 1)
    missed = (np.tensordot(votes, forecast, 2) - level[:, periods]) ** 2
    error = float((missed * weights[:, periods]).sum() / (weights[:, periods].sum() or 1))
    # The past chose the method, and so flatters it. A slope may also bend where it never has.
    bend = np.average(slopes**2, weights=weights.sum(axis=1)) * (_BEND * count) ** 2
    return Smoothed(level, slopes * (votes.sum(axis=1) @ _PERSISTENCES), _CAUTION * error + bend)


def _slopes(means: Array, weights: Array, span: int) -> Array:
    """Of straight lines that heed later periods more. A short history gives a flatter one."""
    t = np.arange(means.shape[1])
    weights = weights * 0.5 ** ((t[-1] - t) / (span / 2))
    total = weights.sum(axis=1, keepdims=True) + 1e-12
    centred = t - (weights * t).sum(axis=1, keepdims=True) / total
    spread = (weights * centred**2).sum(axis=1)
    return np.asarray((weights * centred * means).sum(axis=1) / (spread + (span / 10) ** 2))


def _levels(values: Array, weights: Array, agilities: Array) -> tuple[Array, Array]:
    """A Kalman filter of a level that wanders, for each agility: (agilities, series, periods).

    Gives the levels in hindsight. Then those known at the time, of the values and of the periods.
    """
    count, step = values.shape[1], agilities[:, None]
    observed = np.stack([values, np.broadcast_to(np.arange(count), values.shape)])[:, None]
    filtered = np.zeros((2, len(agilities), *values.shape))
    variances = np.zeros(filtered.shape[1:])
    level, variance = filtered[..., 0].copy(), variances[..., 0] + 1e6
    for t in range(count):
        variance = 1 / (1 / (variance + step) + weights[:, t])
        level = level + variance * weights[:, t] * (observed[..., t] - level)
        filtered[..., t], variances[..., t] = level, variance
    smoothed = filtered[0].copy()
    for t in reversed(range(count - 1)):
        gain = variances[..., t] / (variances[..., t] + step)
        smoothed[..., t] += gain * (smoothed[..., t + 1] - smoothed[..., t])
    return smoothed, filtered
