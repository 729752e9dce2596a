"""Predictions, and how good they are by scikit-learn's measures."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import metrics

# A score is None where the rows do not define it, as with the AUC of a single class.
Scores = dict[str, float | None]


@dataclass(frozen=True)
class Predictions:
    values: NDArray[Any]
    probabilities: pd.DataFrame | None = None  # A column for each class, named by its label.

    @classmethod
    def of(cls, estimator: Any, features: pd.DataFrame) -> "Predictions":
        if not hasattr(estimator, "classes_"):
            return cls(estimator.predict(features))
        chances = estimator.predict_proba(features)
        return cls(estimator.decide(chances), pd.DataFrame(chances, columns=estimator.classes_))

    def trivial(self, known: pd.Series) -> "Predictions":
        """Guess the same rows blind: the mean of `known`, or its classes at their frequencies."""
        rows = len(self.values)
        if self.probabilities is None:
            return Predictions(np.full(rows, known.mean()))
        classes = self.probabilities.columns
        # A file to evaluate may hold none of the model's classes.
        counts = known.value_counts().reindex(classes, fill_value=0)
        counts = counts if counts.any() else counts + 1
        chances = pd.DataFrame(np.tile(counts / counts.sum(), (rows, 1)), columns=classes)
        return Predictions(np.full(rows, counts.idxmax()), chances)


def score(truth: pd.Series, predictions: Predictions) -> Scores:
    if predictions.probabilities is None:
        scores = _of_numbers(truth.to_numpy(float), predictions.values)
    else:
        scores = _of_classes(truth, predictions.values, predictions.probabilities)
    return {name: float(value) if np.isfinite(value) else None for name, value in scores.items()}


def auc_of(positive: NDArray[Any], chances: NDArray[Any]) -> Callable[[Any], float]:
    """The AUC as a function of the rows' counts, or of None for one each.

    scikit-learn's checks cost more than its sums, which tells with hundreds of classes.
    """
    levels, ranks = np.unique(chances, return_inverse=True)
    cells = 2 * ranks + positive
    return lambda counts: area(*np.bincount(cells, counts, 2 * len(levels)).reshape(-1, 2).T)


def area(others: NDArray[Any], own: NDArray[Any]) -> float:
    """The AUC, from the rows out of a class and in it at each rising level of chance."""
    return float((own * (others.cumsum() - others / 2)).sum() / own.sum() / others.sum())


def _of_numbers(truth: NDArray[Any], values: NDArray[Any]) -> dict[str, float]:
    return {
        "mae": metrics.mean_absolute_error(truth, values),
        "rmse": metrics.root_mean_squared_error(truth, values),
        "r2": metrics.r2_score(truth, values) if len(truth) > 1 else np.nan,
    }


def _of_classes(truth: pd.Series, values: NDArray[Any], table: pd.DataFrame) -> dict[str, float]:
    known = pd.Index(table.columns, dtype=object)
    # A label that the model never saw is one more class, to which it gives no chance.
    labels = known.append(pd.Index(truth.unique(), dtype=object)).unique()
    actual, chosen = (labels.get_indexer(pd.Index(x, dtype=object)) for x in (truth, values))
    chances = np.pad(table.to_numpy(float), ((0, 0), (0, len(labels) - len(known))))
    chances /= chances.sum(axis=1, keepdims=True)

    judged = [1] if len(known) == 2 else np.union1d(actual, chosen)
    areas = [
        auc_of(actual == label, chances[:, label])(None)
        for label in judged
        if 0 < np.mean(actual == label) < 1
    ]
    return {
        "accuracy": metrics.accuracy_score(actual, chosen),
        "auc": float(np.mean(areas)) if areas else np.nan,
        "f1": metrics.f1_score(actual, chosen, labels=judged, average="macro", zero_division=0),
        "log_loss": metrics.log_loss(actual, chances, labels=np.arange(len(labels))),
    }
