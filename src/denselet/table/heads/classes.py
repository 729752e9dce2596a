"""Classification: calibrated probabilities, and the class that they choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from denselet import ops
from denselet.core import trace
from denselet.core.tensor import Tensor
from denselet.data.rows import Array
from denselet.losses.crossentropy import BinaryCrossentropy, SparseCategoricalCrossentropy
from denselet.losses.loss import Loss
from denselet.metrics.accuracy import BinaryAccuracy, SparseCategoricalAccuracy
from denselet.metrics.metric import Metric
from denselet.table.heads import class_scores
from denselet.table.heads.head import BaselineModel, Head, Predictions
from denselet.table.heads.scores import Score
from denselet.table.options import ModelOptions

MAX_CLASSES = 1000
MIN_ROWS_TO_CALIBRATE = 50
THRESHOLD_GOALS = ("f1", "balanced_accuracy")


@dataclass
class Classes(Head):
    """`y` is each row's index in `labels`, or -1."""

    task: ClassVar[str] = "classification"
    scores: ClassVar[dict[str, Score]] = class_scores.SCORES
    error: ClassVar[str] = "log_loss"
    blind_guess: ClassVar[str] = "Always the commonest class"

    labels: list[Any]
    temperature: float = 1.0
    threshold: float = 0.5  # On the second class's probability, when there are two.

    @classmethod
    def fit(cls, target: pd.Series, options: ModelOptions) -> Self:
        labels = np.unique(np.array(target.unique().tolist())).tolist()
        if not 2 <= len(labels) <= MAX_CLASSES:
            raise ValueError(
                f"Expected 2 to {MAX_CLASSES:,} classes in y, but got {len(labels):,} class(es)."
            )
        if (goal := options.threshold) is not None and (
            goal not in THRESHOLD_GOALS or len(labels) > 2
        ):
            raise ValueError(
                f"Expected a `threshold` among {THRESHOLD_GOALS}, and two classes, but got "
                f"{goal!r} and {len(labels)} classes."
            )
        return cls(labels)

    def strata(self, y: Array) -> Array:
        return y

    @property
    def label_array(self) -> Array:
        return np.array(self.labels, object if isinstance(self.labels[0], str) else None)

    def y(self, target: pd.Series) -> Array:
        return indices_among(self.labels, target)

    def encode(self, y: Array) -> Array:
        return y.astype(np.float32)

    def observe(self, y: Array) -> Array:
        return y >= 0

    def classes_of(self, y: Array) -> Array:
        return y.astype(np.intp)

    def class_weights(self, totals: Array, options: ModelOptions) -> Array:
        if (asked := options.class_weight or {}) == "balanced":
            return np.asarray(1 / totals)
        if isinstance(asked, str) or any(k not in self.labels or w < 0 for k, w in asked.items()):
            raise ValueError(
                f"Expected `class_weight` to be 'balanced', or a weight of 0 or more for some of "
                f"{self.labels}, but got {asked!r}."
            )
        return np.array([asked.get(label, 1) for label in self.labels], float)

    @property
    def units(self) -> int:
        return 1 if len(self.labels) == 2 else len(self.labels)

    def loss(self, units: int, own: Any = None) -> Loss:
        if units not in (self.units, len(self.labels)):
            raise ValueError(f"Expected `network` to end in {self.units} units, not {units}.")
        kind = BinaryCrossentropy if units == 1 else SparseCategoricalCrossentropy
        return kind(from_logits=True)

    def metric(self) -> Metric:
        if self.units == 1:
            return BinaryAccuracy("accuracy", threshold=0)  # On logits.
        return SparseCategoricalAccuracy("accuracy")

    def best_constant(self, encoded: Array, weights: Array | None) -> Array:
        logs = np.log(np.bincount(self.classes_of(encoded), weights, len(self.labels)) + 1)
        return np.asarray(np.diff(logs) if self.units == 1 else logs - logs.mean())

    def member_output(self, output: Tensor) -> Tensor:
        """Logits, a column for each class."""
        logits = trace.current().logits.get(output.node, output)
        return logits * [0, 1] if logits.shape[-1] == 1 else logits

    def combine(self, members: Sequence[Tensor]) -> Tensor:
        """Average the roots of the probabilities, and square that.

        A mean of logits lets one overconfident network outvote the rest, and a mean of
        probabilities is too timid.
        """
        roots = [ops.sqrt(ops.softmax(x * np.array(1 / self.temperature))) for x in members]
        pooled = super().combine(roots) ** 2
        return pooled / ops.sum(pooled, -1, keepdims=True)

    def row_losses(self, member: Array, encoded: Array) -> Array:
        return np.asarray(-_log_softmax(member)[np.arange(len(member)), self.classes_of(encoded)])

    def calibrate(
        self, members: Array, encoded: Array, weights: Array, options: ModelOptions
    ) -> None:
        from scipy.optimize import minimize_scalar

        def cost(log_temperature: float) -> float:
            losses = self.row_losses(members / np.exp(log_temperature), encoded)
            prior = 10 * log_temperature**2  # A few rows should not move it far.
            return float(np.dot(losses, weights) / weights.mean() + prior)

        if len(encoded) >= MIN_ROWS_TO_CALIBRATE:
            found = minimize_scalar(cost, bounds=(-1, 1), options={"xatol": 0.01})
            self.temperature = round(float(np.exp(found.x)), 2)
        if options.threshold:
            second = np.exp(_log_softmax(members / self.temperature)[:, 1])
            self.threshold = _best_threshold(second, encoded, weights, options.threshold)

    def decode(self, outputs: Array) -> Array:
        return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))

    def decide(self, probabilities: Any, argmax: Any = np.argmax) -> Any:
        """Each row's index in `labels`, from an array or a tensor."""
        if len(self.labels) == 2:
            return (probabilities[:, 1] > self.threshold) * 1
        return argmax(probabilities, axis=1)

    def predictions(self, decoded: Array) -> Predictions:
        labels = self.label_array
        return Predictions(labels[self.decide(decoded)], pd.DataFrame(decoded, columns=labels))

    def columns(self, outputs: Array, interval: float | None, explain: bool) -> pd.DataFrame:
        if interval is not None:
            raise ValueError("--interval is for models of numbers. This one gives probabilities.")
        decoded, labels = self.decode(outputs), self.label_array
        results = pd.DataFrame(decoded, columns=labels).add_prefix("probability_")
        results.insert(0, "prediction", labels[self.decide(decoded)])
        return results.assign(explained=labels[self.explained(decoded)]) if explain else results

    def explained(self, decoded: Array) -> Array:
        """The second of two classes, or else the class that is predicted."""
        return np.ones(len(decoded), np.intp) if self.units == 1 else decoded.argmax(axis=1)

    def export_outputs(self, outputs: Tensor) -> dict[str, Tensor]:
        return {"probabilities": outputs, "label": self.decide(outputs, ops.argmax)}

    def outcomes(
        self, truth: pd.Series, predictions: Predictions, sample: pd.Series | None
    ) -> class_scores.Outcomes:
        assert predictions.probabilities is not None
        met = (truth if sample is None else sample).unique().tolist()
        labels = list(dict.fromkeys([*self.labels, *met]))
        size = len(labels) + (sample is not None)  # One more, for labels that the sample lacks.
        actual, chosen = (indices_among(labels, x) % size for x in (truth, predictions.values))
        known = self.decode(predictions.probabilities.to_numpy(float))
        padded = np.pad(known, ((0, 0), (0, size - len(self.labels))))
        judged = [1] if self.units == 1 else list(range(size))
        return class_scores.Outcomes(actual, chosen, padded, judged, binned=sample is not None)

    def guess(self, known: pd.Series, rows: int) -> Predictions:
        counts = np.bincount(self.y(known) + 1, minlength=len(self.labels) + 1)[1:]
        counts += not counts.any()  # A file to evaluate may hold none of the model's classes.
        return self.uncalibrated().predictions(np.tile(counts / counts.sum(), (rows, 1)))

    def baseline_models(self, seed: int) -> list[BaselineModel]:
        from sklearn import ensemble, linear_model, naive_bayes, svm, tree

        forest = ensemble.RandomForestClassifier(n_jobs=-1, random_state=seed)
        boosting = ensemble.HistGradientBoostingClassifier(early_stopping=False, random_state=seed)
        return [
            BaselineModel("Logistic regression", linear_model.LogisticRegression(), 30_000),
            BaselineModel("Decision tree", tree.DecisionTreeClassifier(random_state=seed), 200_000),
            BaselineModel("Random forest", forest, 50_000),
            BaselineModel("Gradient boosting", boosting, 200_000),
            BaselineModel("Naive Bayes", naive_bayes.GaussianNB(), 200_000),
            BaselineModel("Support vector machine", svm.SVC(), 5_000),
        ]

    def baseline_predictions(self, model: Any, x: Array) -> Array:
        if hasattr(model, "predict_proba"):
            # Naive Bayes divides by zero if no column varies.
            return np.asarray(np.nan_to_num(model.predict_proba(x), nan=1.0))
        margins = model.decision_function(x)  # They rank the rows, which is all that an AUC needs.
        return np.exp(_log_softmax(np.outer(margins, [0, 1]) if margins.ndim == 1 else margins))

    def uncalibrated(self) -> Self:
        return type(self)(self.labels)

    def summary(self) -> dict[str, Any]:
        return {"task": "binary" if self.units == 1 else "multiclass", "classes": self.labels}


def indices_among(classes: Any, labels: Any) -> Array:
    """Each label's index in `classes`, or -1. True counts as 1, as it does in Python."""
    codes, distinct = pd.factorize(labels)
    indices = {label: index for index, label in enumerate(classes)}
    return np.asarray(np.array([*(indices.get(label, -1) for label in distinct), -1])[codes])


def _log_softmax(logits: Array) -> Array:
    from scipy.special import log_softmax  # Not at the top, as `predict` starts faster without it.

    return np.asarray(log_softmax(logits, axis=1))


def _best_threshold(probabilities: Array, truths: Array, weights: Array, goal: str) -> float:
    order = np.argsort(-probabilities)
    ranked, truths, weights = probabilities[order], truths[order], weights[order]
    hits, alarms = np.cumsum(weights * truths), np.cumsum(weights * (1 - truths))
    if goal == "f1":
        scores = hits / (hits + alarms + hits[-1])
    else:
        scores = hits * alarms[-1] - alarms * hits[-1]
    below = np.append(ranked[1:], 0)
    best = np.where(ranked > below, scores, -np.inf).argmax()  # Equal probabilities stay together.
    return float(ranked[best] + below[best]) / 2
