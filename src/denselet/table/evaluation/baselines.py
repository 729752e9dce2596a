"""scikit-learn's usual models, fitted on the training rows and scored on the test rows."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from denselet.table.data import Rows
from denselet.table.encoding import Encoder
from denselet.table.encoding.precision import LARGEST
from denselet.table.evaluation.testing import Evaluation
from denselet.table.heads import Predictions
from denselet.table.heads.head import BaselineModel
from denselet.table.heads.scores import Scores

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


def blind_guess(test: Evaluation, known: pd.Series) -> Baseline:
    guess = test.head.guess(known, len(test.target))
    return Baseline(test.head.blind_guess, guess, test.baseline, len(known), 0)


def fit_baselines(
    encoder: Encoder, rows: Rows, test: Evaluation, seed: int, compare: bool = False
) -> list[Baseline]:
    """The blind guess and a linear model, and with `compare` the slower ones too."""
    from sklearn.exceptions import ConvergenceWarning  # A run without a report never imports it.
    from threadpoolctl import threadpool_limits

    baseline_models = test.head.baseline_models(seed)[: None if compare else 1]
    # Spinning BLAS and OpenMP threads make these fits up to 100 times slower on a busy machine.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        fitted = [_fit(rival, encoder, rows, test, seed) for rival in baseline_models]
    return [blind_guess(test, rows.target), *fitted]


def _fit(
    rival: BaselineModel, encoder: Encoder, rows: Rows, test: Evaluation, seed: int
) -> Baseline:
    from sklearn.pipeline import make_pipeline

    started, head = time.perf_counter(), test.head
    one_hot = sum(min(size, _MOST_CATEGORIES) for size in encoder.sizes.get("codes", ()))
    room = max(_MOST_CELLS // (2 * len(encoder.columns) + one_hot), 1)
    y = head.y(rows.target)
    order, classes = np.random.default_rng(seed).permutation(len(y)), head.classes_of(y)
    firsts = order[np.unique(classes[order], return_index=True)[1]]  # A sample must lose no class.
    kept = np.union1d(order[: min(rival.most_rows, room)], firsts)
    kept = kept[classes[kept] >= 0]  # The model knows no class whose rows all had a weight of 0.

    seen, raw = (
        encoder.raw(x).clip(-LARGEST, LARGEST) for x in (rows[kept].features, test.features)
    )
    model = make_pipeline(_preparation(encoder), rival.model).fit(seen, y[kept])
    chunks = np.split(raw, range(room, len(raw), room))
    decoded = np.concatenate([head.baseline_predictions(model, chunk) for chunk in chunks])
    predictions, seconds = head.uncalibrated().predictions(decoded), time.perf_counter() - started
    scores = head.score(test.target, predictions)
    if "log_loss" in scores and not hasattr(model, "predict_proba"):
        scores["log_loss"] = None
    return Baseline(rival.name, predictions, scores, len(kept), seconds)


def _preparation(encoder: Encoder) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    filled = SimpleImputer(strategy="mean", add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_MOST_CATEGORIES, sparse_output=False
    )
    return make_column_transformer(
        (make_pipeline(filled, StandardScaler()), encoder.indices("numbers")),
        (one_hot, encoder.indices("codes")),
    )
