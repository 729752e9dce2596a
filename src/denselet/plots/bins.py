"""Reduce any number of rows to what a figure can show."""

import numpy as np
import plotly.graph_objects as go

from denselet.data.rows import Array
from denselet.plots.style import BLUE, compact


def edges(values: Array, most: int) -> Array:
    """Round limits of about `most` bins, or one bin for each of a few whole numbers."""
    low, high = float(values.min()), float(values.max())
    least = max((high - low) / most, 1e-12 * abs(high)) if high > low else abs(high) / most or 1
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[np.searchsorted(steps, least)]
    if step <= 1 and not (values % 1).any():
        return np.arange(low - 0.5, high + 1)
    first, last = np.floor(low / step), np.floor(high / step) + 1
    # Rounding may leave an extreme value just outside.
    return np.asarray(
        np.arange(first - (first * step > low), last + 1 + (last * step < high)) * step
    )


def middles(limits: Array) -> Array:
    return np.asarray((limits[1:] + limits[:-1]) / 2)


def histogram(values: Array, most: int = 40) -> go.Bar:
    counts, limits = np.histogram(values, edges(values, most))
    return go.Bar(
        x=compact(middles(limits)), y=counts, marker_color=BLUE, name="", showlegend=False
    )


def equal_groups(values: Array, most: int) -> Array:
    """Number each value's group, from 0 up. Groups are of like size, and keep ties together."""
    cuts = np.quantile(values, np.linspace(0, 1, most + 1)[1:-1])
    sides = np.searchsorted(cuts, values) + np.searchsorted(cuts, values, "right")
    return np.unique(sides, return_inverse=True)[1]


def means(groups: Array, values: Array) -> Array:
    return np.asarray(np.bincount(groups, values) / np.bincount(groups))


def thinned(x: Array, y: Array, most: int) -> tuple[Array, Array]:
    """Points of a curve, evenly spread along its length, with both of its ends."""
    if len(x) <= most:
        return x, y
    travelled = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
    kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], most)))
    return x[kept], y[kept]
