"""The scores of a classification, as scikit-learn defines them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from denselet.data.rows import Array
from denselet.table.heads.scores import Score, Sums, of_means

_TINY = np.finfo(float).eps  # Where scikit-learn clips a probability.
_BINS = 2**18  # Of log-odds, shared out among the classes.
_FEWEST_BINS = 2048
_WIDEST_LOG_ODDS = 20

Ratio = Callable[[Array], tuple[float, float]]  # A numerator and a denominator, from a histogram.


class Outcomes(NamedTuple):
    """Classes are indices. Labels that the model never saw follow its own, with no probability."""

    actual: Array
    chosen: Array
    probabilities: Array
    judged: list[int]  # The classes over which a score is averaged, if they occur.
    binned: bool  # Whether to rank in fixed bins, so that the sums of chunks add up.


def _log_losses(rows: Outcomes) -> list[Array]:
    own = rows.probabilities[np.arange(len(rows.actual)), rows.actual]
    return [-np.log(own.clip(_TINY, 1 - _TINY))]


def _confusions(rows: Outcomes) -> Sums:
    """For each judged class, the rows that are rightly, truly and supposedly in it."""
    size, right = rows.probabilities.shape[1], rows.actual == rows.chosen

    def sums(counts: Array) -> Array:
        pairs = (rows.actual, counts * right), (rows.actual, counts), (rows.chosen, counts)
        return np.array([np.bincount(x, n, size)[rows.judged] for x, n in pairs])

    return sums


def _of_confusions(precision_weight: float) -> Score:
    """Recall at a weight of 0, F1 at a half and precision at 1. With nothing to count, it is 0."""

    def finish(totals: Array) -> float:
        hits, actual, chosen = totals
        mentions = precision_weight * chosen + (1 - precision_weight) * actual
        rates = hits / np.where(mentions, mentions, 1)
        return float(rates.sum() / max(np.count_nonzero(actual + chosen), 1))

    return Score(_confusions, finish)


def _of_rankings(ratio: Ratio) -> Score:
    """The mean of a ratio, over the classes that define it."""

    def finish(totals: Array) -> float:
        above, below = np.transpose(list(map(ratio, totals)) if totals.ndim == 3 else totals)
        defined = below > 0
        return float(np.sum(above[defined] / below[defined]) / np.float64(defined.sum()))

    return Score(partial(_rankings, ratio), finish)


def _rankings(ratio: Ratio, rows: Outcomes) -> Sums:
    """For each judged class, histograms of its probability in others' rows and in its own."""
    bins = max(_BINS // rows.probabilities.shape[1], _FEWEST_BINS)

    def cells(label: int) -> tuple[Array, int]:
        p = rows.probabilities[:, label]
        if rows.binned:
            log_odds = np.log((p + _TINY) / (1 - p + _TINY))
            levels, size = ((log_odds / _WIDEST_LOG_ODDS + 1) * bins / 2).clip(0, bins - 1), bins
        else:
            distinct, levels = np.unique(p, return_inverse=True)
            size = len(distinct)
        return 2 * levels.astype(np.int32) + (rows.actual == label), 2 * size

    prepared = list(map(cells, rows.judged))

    def sums(counts: Array) -> Array:
        histograms = (np.bincount(cell, counts, size).reshape(-1, 2) for cell, size in prepared)
        return np.array(list(histograms if rows.binned else map(ratio, histograms)))

    return sums


def _ordered_pairs(histogram: Array) -> tuple[float, float]:
    """Of the pairs of a row in a class and one out of it: those ranked rightly, and all."""
    others, own = histogram.T
    return (own * (others.cumsum() - others / 2)).sum(), own.sum() * others.sum()


def _precisions(histogram: Array) -> tuple[float, float]:
    """Over a class's rows: the sum of the precisions if the cut were at each, and their number."""
    others, own = histogram[::-1].T
    return (own * own.cumsum() / np.maximum((own + others).cumsum(), 1)).sum(), own.sum()


SCORES = {
    "accuracy": of_means(lambda rows: [rows.actual == rows.chosen]),
    "auc": _of_rankings(_ordered_pairs),
    "precision": _of_confusions(1),
    "recall": _of_confusions(0),
    "f1": _of_confusions(0.5),
    "average_precision": _of_rankings(_precisions),
    "log_loss": of_means(_log_losses),
}
