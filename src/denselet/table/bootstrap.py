"""How far a score would move on other test rows.

A resample is a count for each row, so a score is prepared once and then only reweighted.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.scores import Predictions, auc_of

Measure = Callable[[Array], float]

_FEWEST_RESAMPLES, _MOST_RESAMPLES, _DRAWS = 200, 2000, 5_000_000


def measure(name: str, truth: pd.Series, predictions: Predictions) -> Measure:
    """The score `name`, as a function of the rows' counts. The AUC is that of two classes."""
    if predictions.probabilities is not None:
        if name == "auc":
            label, chances = list(predictions.probabilities.items())[1]
            return auc_of(truth.to_numpy(object) == label, chances.to_numpy())
        return _mean(truth.to_numpy(object) == predictions.values.astype(object))
    y = truth.to_numpy(float)
    errors = y - predictions.values
    squared = _mean(errors**2)
    centre, spread = _mean(y - y.mean()), _mean((y - y.mean()) ** 2)
    measures: dict[str, Measure] = {
        "mae": _mean(abs(errors)),
        "rmse": lambda counts: np.sqrt(squared(counts)),
        "r2": lambda counts: 1 - squared(counts) / (spread(counts) - centre(counts) ** 2),
    }
    return measures[name]


def resample(measures: Sequence[Measure], groups: Array, seed: int) -> Array:
    """A row of scores for each measure, on the same resamples. Groups, from 0, are drawn whole."""
    rng, size = np.random.default_rng(seed), groups.max() + 1
    times = np.clip(_DRAWS // len(groups), _FEWEST_RESAMPLES, _MOST_RESAMPLES)
    scores = np.empty((len(measures), times))
    with np.errstate(all="ignore"):  # A resample may hold one class, or one value.
        for draw in range(times):
            counts = np.bincount(rng.integers(size, size=size), minlength=size).astype(float)
            counts = counts[groups]
            scores[:, draw] = [each(counts) for each in measures]
    return scores


def interval(scores: Array) -> tuple[float, float] | None:
    """The middle 95% of resampled scores, unless the rows leave them nothing to vary by."""
    defined = scores[np.isfinite(scores)]
    if not len(defined) or defined.min() == defined.max():
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def _mean(values: Array) -> Measure:
    values = values.astype(float)
    return lambda counts: np.einsum("i,i", counts, values) / counts.sum()
