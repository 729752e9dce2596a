"""Score a run's whole pipeline on each of several folds of its training rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from denselet.table import folds
from denselet.table.cluster import spread
from denselet.table.estimators import TableEstimator
from denselet.table.scores import Predictions, Scores, score
from denselet.table.workflow import Training


@dataclass(frozen=True)
class CrossValidation:
    split: str
    rows: int
    folds: list[Scores]

    def summary(self) -> dict[str, Any]:
        """Each score's mean and standard deviation, over the folds that define it."""
        table = pd.DataFrame(self.folds, dtype=float)
        spreads = {
            label: {name: None if np.isnan(value) else value for name, value in row.items()}
            for label, row in (("mean", table.mean()), ("std", table.std()))
        }
        return vars(self) | spreads

    def description(self) -> str:
        return f"{len(self.folds)} folds of {self.rows:,} training rows ({self.split})"


class _Problem(NamedTuple):
    estimator: TableEstimator
    features: pd.DataFrame
    target: pd.Series
    roles: dict[str, Any]


def cross_validate(run: Training, count: int) -> CrossValidation:
    roles = {name: np.asarray(values) for name, values in run.roles.items() if values is not None}
    problem = _Problem(clone(run.estimator), run.features, run.target, roles)
    parts, split = _folds(run, count)
    if len(parts) < count:
        raise ValueError(f"The training rows are too few for --cv {count} ({split}). Try fewer.")
    return CrossValidation(split, len(run.target), spread(_score_fold, problem, parts))


def _folds(run: Training, count: int) -> tuple[list[folds.Fold], str]:
    settings, target = run.settings, run.target
    if settings.time:
        return _forwards(run.roles["times"], count), f"forwards by {settings.time}"
    if is_classifier(run.estimator):
        strata = pd.factorize(target)[0]
    else:
        strata = np.asarray(target.rank(method="first") * 20 // len(target), int)
    groups, split = np.arange(len(target)), "stratified"
    if settings.group:
        groups, split = pd.factorize(run.roles["groups"])[0], f"whole groups of {settings.group}"
    return folds.by_group(strata, groups, count, settings.seed), split


def _forwards(times: pd.Series, count: int) -> list[folds.Fold]:
    """Cut time into stretches, and judge each but the first after training on all before it."""
    earlier = times.rank(method="min").to_numpy() - 1
    stretch = earlier * (count + 1) // len(times)
    return [
        folds.Fold(np.flatnonzero(stretch < i), np.flatnonzero(stretch == i))
        for i in np.unique(stretch)[1:]
    ]


def _score_fold(problem: _Problem, fold: folds.Fold) -> Scores:
    estimator, features, target, roles = problem
    seen, held = map(np.asarray, fold)
    fitted = clone(estimator).fit(
        features.iloc[seen], target.iloc[seen], **{name: x[seen] for name, x in roles.items()}
    )
    return score(target.iloc[held], Predictions.of(fitted, features.iloc[held]))
