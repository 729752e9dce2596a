"""How far a score would move on other test rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.heads import Head, Predictions

_FEWEST_RESAMPLES, _MOST_RESAMPLES, _DRAWS = 200, 2000, 5_000_000


def resample(
    head: Head, truth: pd.Series, asked: Sequence[tuple[str, Predictions]], groups: Array
) -> Array:
    """A row of values for each score of some predictions. Groups, from 0, are drawn whole."""
    random, size = np.random.default_rng(0), groups.max() + 1
    scores = [head.scores[name] for name, _ in asked]
    sums = [head.scores[name].sums(head.outcomes(truth, each, None)) for name, each in asked]
    values = np.empty(
        (len(asked), np.clip(_DRAWS // len(groups), _FEWEST_RESAMPLES, _MOST_RESAMPLES))
    )
    with np.errstate(all="ignore"):  # A resample may hold one class, or one value.
        for draw in values.T:
            counts = np.bincount(random.integers(size, size=size), minlength=size).astype(float)
            counts = counts[groups]
            draw[:] = [score.finish(add(counts)) for score, add in zip(scores, sums, strict=True)]
    return values


def interval(scores: Array) -> tuple[float, float] | None:
    """The middle 95% of resampled scores, unless the rows leave them nothing to vary by."""
    defined = scores[np.isfinite(scores)]
    if not len(defined) or defined.min() == defined.max():
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)
