"""A score is a function of sums over rows, so one definition serves three purposes.

Summing all rows gives the score. Adding up the sums of chunks gives it for a table larger than
memory. Counting each row as often as a resample drew it gives the bootstrap.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from denselet.data.rows import Array

Scores = dict[str, float | None]  # None where the rows do not define one, as the AUC of one class.
Sums = Callable[[Array], Array]  # From a count for each row.


class Score(NamedTuple):
    sums: Callable[[Any], Sums]  # Does the work for some rows' outcomes that counts do not affect.
    finish: Callable[[Array], Any]


def of_means(values: Callable[[Any], list[Array]], finish: Callable[..., Any] = float) -> Score:
    """A function of the means of some values that each row has."""

    def sums(outcomes: Any) -> Sums:
        columns = np.array(values(outcomes), float)
        return lambda counts: np.append(np.einsum("ij,j->i", columns, counts), counts.sum())

    return Score(sums, lambda totals: finish(*totals[:-1] / totals[-1]))


def finished(scores: Mapping[str, Score], totals: Mapping[str, Array]) -> Scores:
    with np.errstate(all="ignore"):
        values = {name: float(score.finish(totals[name])) for name, score in scores.items()}
    return {name: value if np.isfinite(value) else None for name, value in values.items()}
