"""scikit-learn's usual models, fitted on a run's training rows and scored on its test rows."""

import time
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import ensemble, linear_model, naive_bayes, svm, tree
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from denselet.data.rows import Array
from denselet.table.encoding import Encoder
from denselet.table.precision import LARGEST
from denselet.table.scores import Predictions, Scores, score
from denselet.table.workflow import Training

_MOST_CATEGORIES = 50
_MOST_CELLS = 30_000_000  # Of an encoded matrix in memory.


@dataclass(frozen=True)
class Baseline:
    name: str
    predictions: Predictions
    scores: Scores
    rows: int  # How many of the training rows it was fitted on.
    seconds: float

    def summary(self) -> dict[str, Any]:
        return {"test": self.scores, "rows": self.rows, "seconds": round(self.seconds, 2)}


class _Rival(NamedTuple):
    name: str
    model: Any
    most_rows: int


def fit_baselines(training: Training, compare: bool = False) -> list[Baseline]:
    """The blind guess and a linear model, and with `compare` the slower ones too."""
    test, seed = training.test, training.settings.seed
    classify = test.predictions.probabilities is not None
    started = time.perf_counter()
    guess, name = test.predictions.trivial(training.target), blind_guess(classify)
    blind = Baseline(name, guess, test.baseline, len(training.target), _since(started))
    rivals = _classifiers(seed) if classify else _regressors(seed)
    # Spinning BLAS and OpenMP threads make these fits up to 100 times slower on a busy machine.
    with threadpool_limits(1):
        return [blind, *(_fit(rival, training) for rival in rivals[: None if compare else 1])]


def blind_guess(classify: bool) -> str:
    return "Always the commonest class" if classify else "Always the mean"


def _classifiers(seed: int) -> list[_Rival]:
    forest = ensemble.RandomForestClassifier(n_jobs=-1, random_state=seed)
    boosting = ensemble.HistGradientBoostingClassifier(early_stopping=False, random_state=seed)
    return [
        _Rival("Logistic regression", linear_model.LogisticRegression(), 30_000),
        _Rival("Decision tree", tree.DecisionTreeClassifier(random_state=seed), 200_000),
        _Rival("Random forest", forest, 50_000),
        _Rival("Gradient boosting", boosting, 200_000),
        _Rival("Naive Bayes", naive_bayes.GaussianNB(), 200_000),
        _Rival("Support vector machine", svm.SVC(), 5_000),
    ]


def _regressors(seed: int) -> list[_Rival]:
    forest = ensemble.RandomForestRegressor(n_jobs=-1, random_state=seed)
    boosting = ensemble.HistGradientBoostingRegressor(random_state=seed)
    vectors = TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler())
    return [
        # With no penalty at all, one-hot columns make the fit unstable.
        _Rival("Linear regression (ridge)", linear_model.Ridge(), 200_000),
        _Rival("Decision tree", tree.DecisionTreeRegressor(random_state=seed), 200_000),
        _Rival("Random forest", forest, 20_000),
        _Rival("Gradient boosting", boosting, 200_000),
        _Rival("Support vector machine", vectors, 5_000),
    ]


def _fit(rival: _Rival, training: Training) -> Baseline:
    started = time.perf_counter()
    encoder, test = training.estimator.model_.encoder, training.test
    width = 2 * len(encoder.columns) + sum(min(size, _MOST_CATEGORIES) for size in encoder.sizes)
    room = max(_MOST_CELLS // width, 1)
    chances = test.predictions.probabilities
    y = (
        training.target.to_numpy()
        if chances is None
        else chances.columns.get_indexer(pd.Index(training.target))
    )
    rows = np.random.default_rng(training.settings.seed).permutation(len(y))
    kept = rows[: min(rival.most_rows, room)]
    if chances is not None:  # A sample must not lose a class.
        kept = np.union1d(kept, rows[np.unique(y[rows], return_index=True)[1]])
        kept = kept[y[kept] >= 0]  # The model knows no class whose rows all had a weight of 0.

    model = make_pipeline(_preparation(encoder), rival.model)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(_finite(encoder.raw(training.features.iloc[kept])), y[kept])
    raw = _finite(encoder.raw(test.features))
    chunks = np.split(raw, range(room, len(raw), room))
    if chances is None:
        predictions = Predictions(np.concatenate([model.predict(chunk) for chunk in chunks]))
    else:
        found = np.concatenate([_probabilities(model, chunk) for chunk in chunks])
        labels = chances.columns
        predictions = Predictions(
            labels.to_numpy()[found.argmax(axis=1)], pd.DataFrame(found, columns=labels)
        )
    seconds, scores = _since(started), score(test.target, predictions)
    if chances is not None and not hasattr(model, "predict_proba"):
        scores["log_loss"] = None
    return Baseline(rival.name, predictions, scores, len(kept), seconds)


def _finite(raw: Array) -> Array:
    return raw.clip(-LARGEST, LARGEST)


def _preparation(encoder: Encoder) -> Any:
    filled = SimpleImputer(strategy="mean", add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_MOST_CATEGORIES, sparse_output=False
    )
    return make_column_transformer(
        (make_pipeline(filled, StandardScaler()), encoder.places(numeric=True)),
        (one_hot, encoder.places(numeric=False)),
    )


def _probabilities(model: Any, raw: Array) -> Array:
    """Margins stand in where a model gives none: they rank the rows, which is all an AUC needs."""
    if hasattr(model, "predict_proba"):
        # Naive Bayes divides by zero if no column varies.
        return np.asarray(np.nan_to_num(model.predict_proba(raw), nan=1.0))
    margins = model.decision_function(raw)
    return np.asarray(softmax(np.outer(margins, [0, 1]) if margins.ndim == 1 else margins, axis=1))


def _since(started: float) -> float:
    return time.perf_counter() - started
