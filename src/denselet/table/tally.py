"""The scores of `scores.py` from running totals, for more rows than memory holds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit

from denselet.table.scores import Predictions, Scores, area

_TINY = np.finfo(float).eps  # Where scikit-learn clips a probability.
_BINS = 2**18  # Of log-odds, shared out among the classes.
_FEWEST_BINS = 2048
_WIDEST_ODDS = 20


@dataclass
class Tally:
    """Every field is a sum over rows, so the tallies of chunks and of files add up."""

    rows: int = 0
    # Numbers. Targets are measured from `origin`, so that their squares keep their digits.
    origin: float = 0
    sums: Any = 0  # Of the absolute error, its square, the target and its square.
    blind_errors: float = 0
    # Classes.
    pairs: Counter[tuple[Any, Any]] = field(default_factory=Counter)  # Actual and predicted.
    log_loss: float = 0
    odds: Any = 0  # For each class, a histogram of its log-odds in other rows, and in its own.

    def add(self, truth: pd.Series, predictions: Predictions, guess: float) -> None:
        """`guess` is the baseline's prediction of a number."""
        self.rows += len(truth)
        if predictions.probabilities is None:
            y = truth.to_numpy(float) - guess
            errors = abs(truth.to_numpy(float) - predictions.values)
            self.sums += np.array([part.sum() for part in (errors, errors**2, y, y**2)])
            self.origin, self.blind_errors = guess, self.blind_errors + abs(y).sum()
            return
        both = pd.DataFrame({"actual": truth.to_numpy(), "chosen": predictions.values})
        self.pairs.update(both.value_counts(sort=False).to_dict())  # type: ignore[arg-type]
        chances = predictions.probabilities.to_numpy()
        classes = pd.Index(predictions.probabilities.columns, dtype=object)
        own = classes.get_indexer(pd.Index(truth, dtype=object))[:, None] == range(len(classes))
        self.log_loss -= np.log((chances * own).sum(axis=1).clip(_TINY)).sum()
        self.odds += _histograms(chances, own)

    def merge(self, other: Self) -> None:
        for name in vars(self).keys() - {"origin"}:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.origin = other.origin if other.rows else self.origin

    @property
    def labels(self) -> Counter[Any]:
        counts: Counter[Any] = Counter()
        for (actual, _), rows in self.pairs.items():
            counts[actual] += rows
        return counts

    def of_numbers(self) -> tuple[Scores, Scores]:
        """The model's scores, and the baseline's."""
        absolute, squared, mean, blind_squared = self.sums / self.rows
        variance = blind_squared - mean**2

        def scores(mae: float, mse: float) -> Scores:
            r2 = float(1 - mse / variance) if variance > 0 else None
            return {"mae": float(mae), "rmse": float(np.sqrt(mse)), "r2": r2}

        return scores(absolute, squared), scores(self.blind_errors / self.rows, blind_squared)

    def of_classes(self, blind: Predictions) -> tuple[Scores, Scores]:
        """The same, given the baseline's prediction for any one row."""
        assert blind.probabilities is not None
        shares, labels = blind.probabilities.iloc[0].to_dict(), self.labels
        classes = list(shares)
        judged = self.odds[1:] if len(classes) == 2 else self.odds
        areas = [area(*counts) for counts in judged if counts.sum(axis=1).all()]
        if len(classes) > 2:  # A label that the model never saw is ranked at random.
            areas += [0.5 for label in labels if label not in shares and len(labels) > 1]

        def scores(pairs: Counter[tuple[Any, Any]], auc: Any, log_loss: float) -> Scores:
            mentions = labels.copy()
            for (_, chosen), rows in pairs.items():
                mentions[chosen] += rows
            scored = classes[1:] if len(classes) == 2 else mentions
            return {
                "accuracy": sum(pairs[label, label] for label in labels) / self.rows,
                "auc": float(np.mean(auc)) if areas else None,
                "f1": float(np.mean([2 * pairs[c, c] / (mentions[c] or 1) for c in scored])),
                "log_loss": float(log_loss / self.rows),
            }

        guessed = Counter({(label, blind.values[0]): rows for label, rows in labels.items()})
        loss = -sum(rows * np.log(max(shares.get(c, 0), _TINY)) for c, rows in labels.items())
        return scores(self.pairs, areas, self.log_loss), scores(guessed, 0.5, loss)


def _histograms(chances: NDArray[Any], own: NDArray[Any]) -> NDArray[Any]:
    classes = chances.shape[1]
    bins = max(_BINS // classes, _FEWEST_BINS)
    places = ((logit(chances) / _WIDEST_ODDS + 1) * bins / 2).clip(0, bins - 1).astype(int)
    cells = (2 * np.arange(classes) + own) * bins + places
    return np.bincount(cells.ravel(), minlength=classes * 2 * bins).reshape(classes, 2, bins)
