"""Classification: calibrated probabilities, and the class that they choose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from denselet.table.heads.thresholds import Curve, Goal, parse_goal, positive_index
from denselet.table.names import some
from denselet.table.options import ModelOptions, Threshold

MAX_CLASSES = 1000
MIN_ROWS_TO_CALIBRATE = 50
_SELDOM = 0.05  # Predictions of a class, for each row that is in it.


@dataclass
class Classes(Head):
    """`y` is each row's index in `labels`, or -1."""

    task: ClassVar[str] = "classification"
    scores: ClassVar[dict[str, Score]] = class_scores.SCORES
    error: ClassVar[str] = "log_loss"
    blind_guess: ClassVar[str] = "Always the commonest class"

    labels: list[Any]
    temperature: float = 1.0
    # With two classes:
    threshold: float = 0.5  # On the positive class's probability.
    positive: int = 1  # Its index in `labels`.
    goal: Goal | None = None  # What the threshold was chosen for.
    curve: Curve | None = None  # Of held-out rows, to choose another threshold by.

    def __post_init__(self) -> None:
        self.curve = self.curve and Curve(*self.curve)  # JSON has a list.

    @classmethod
    def fit(cls, target: pd.Series, options: ModelOptions) -> Self:
        labels = np.unique(np.array(target.unique().tolist())).tolist()
        if not 2 <= len(labels) <= MAX_CLASSES:
            raise ValueError(
                f"Expected 2 to {MAX_CLASSES:,} classes in y, but got {len(labels):,} class(es)."
            )
        head = cls(labels)
        head.goal = head._goal(options.threshold)
        if len(labels) == 2 or options.positive is not None:
            counts = head._counts(target).tolist()
            head.positive = positive_index(labels, counts, options.positive)
        return head

    def with_threshold(self, asked: Threshold) -> Self:
        goal = self._goal(asked)
        if goal and "cut" not in goal and not self.curve:
            raise ValueError(
                f"Expected a number for `threshold`, but got {asked!r}, and this model keeps no "
                "held-out scores to choose by. Give a number, or train a new model."
            )
        return replace(self, goal=goal, threshold=self._cut(goal))

    def _goal(self, asked: Threshold) -> Goal | None:
        if asked is not None and len(self.labels) > 2:
            raise ValueError(
                f"A `threshold` needs two classes, but there are {len(self.labels)}. Leave it out."
            )
        return None if asked is None else parse_goal(asked)

    def _cut(self, goal: Goal | None) -> float:
        if goal and "cut" in goal:
            return goal["cut"]
        return self.curve.cuts[self.curve.best(goal)] if goal and self.curve else 0.5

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
        if len(self.labels) > 2:
            return
        classes = self.classes_of(encoded)
        if options.class_weight:  # A precision should hold for the classes as they come.
            means = (np.bincount(classes, weights) / np.bincount(classes).clip(1))[classes]
            weights = np.divide(weights, means, out=np.ones(len(means)), where=means > 0)
        chances = np.exp(_log_softmax(members / self.temperature)[:, self.positive])
        self.curve = Curve.of(chances, classes == self.positive, weights / weights.mean())
        self.goal = self._goal(options.threshold)
        self.threshold = self._cut(self.goal)

    def decode(self, outputs: Array) -> Array:
        return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))

    def decide(self, probabilities: Any, argmax: Any = np.argmax) -> Any:
        """Each row's index in `labels`, from an array or a tensor."""
        if len(self.labels) == 2:
            above = (probabilities[:, self.positive] > self.threshold) * 1
            return above if self.positive else 1 - above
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
        """The positive one of two classes, or else the class that is predicted."""
        return np.full(len(decoded), self.positive) if self.units == 1 else decoded.argmax(axis=1)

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
        judged = [self.positive] if self.units == 1 else list(range(size))
        return class_scores.Outcomes(actual, chosen, padded, judged, binned=sample is not None)

    def totals(
        self, truth: pd.Series, predictions: Predictions, sample: pd.Series | None = None
    ) -> dict[str, Array]:
        """With the rows that are truly and supposedly in each class, for `missed_classes`."""
        counts = [self._counts(each) for each in (truth, predictions.values)]
        return super().totals(truth, predictions, sample) | {"counts": np.array(counts)}

    def missed_goal(self) -> list[str]:
        """A warning if the threshold does not give what was asked of it."""
        if not self.goal or "cut" in self.goal:
            return []
        if not self.curve:
            return ["The threshold stays at 0.5, as no held-out row is in one of the classes."]
        reached = self.curve.rates()[0][self.curve.best(self.goal)]
        if reached >= (asked := self.goal.get("precision", 0)):
            return []
        return [
            f"No threshold gives a precision of {asked:g} for the class "
            f"{self.labels[self.positive]!r} on held-out training rows. The nearest is "
            f"{reached:.3g}, at {self.threshold:.3g}, which is used."
        ]

    def missed_classes(
        self, totals: dict[str, Array], truth: pd.Series, predictions: Predictions
    ) -> list[str]:
        """A warning if rows of a class were tested, and it was all but never predicted."""
        actual, chosen = totals["counts"]
        if not len(missed := np.flatnonzero(chosen < _SELDOM * actual)):
            return []
        said = (
            f"The model {'almost ' * bool(chosen[missed].any())}never predicts "
            f"{some([self.labels[i] for i in missed])}, the class of {actual[missed].sum():,} of "
            "these rows."
        )
        if len(self.labels) > 2:
            return [f"{said} Training with --class-weight balanced favours rare classes."]
        assert predictions.probabilities is not None
        chances = predictions.probabilities.to_numpy()[:, self.positive]
        tested = Curve.of(chances, self.y(truth) == self.positive, np.ones(len(truth)))
        for curve in filter(None, (self.curve, tested)):  # Test rows are the last resort.
            for goal in ("f1", "balanced_accuracy"):
                cut = float(f"{curve.cuts[curve.best({goal: 1})]:.3g}")
                share = np.mean((chances > cut) == (missed[0] == self.positive))
                if _SELDOM * actual[missed[0]] / actual.sum() < share < 1:
                    return [f"{said} With --threshold {cut:g} it would, in {share:.1%} of all."]
        return [said]

    def _counts(self, labels: Any) -> Array:
        return np.bincount(self.y(labels) + 1, minlength=len(self.labels) + 1)[1:]

    def guess(self, known: pd.Series, rows: int) -> Predictions:
        counts = self._counts(known)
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
        return type(self)(self.labels, positive=self.positive)

    def summary(self) -> dict[str, Any]:
        if self.units > 1:
            return {"task": "multiclass", "classes": self.labels}
        cut = {"positive": self.labels[self.positive], "threshold": self.threshold}
        return {"task": "binary", "classes": self.labels, **cut}


def indices_among(classes: Any, labels: Any) -> Array:
    """Each label's index in `classes`, or -1. True counts as 1, as it does in Python."""
    codes, distinct = pd.factorize(labels)
    indices = {label: index for index, label in enumerate(classes)}
    return np.asarray(np.array([*(indices.get(label, -1) for label in distinct), -1])[codes])


def _log_softmax(logits: Array) -> Array:
    from scipy.special import log_softmax  # Not at the top, as `predict` starts faster without it.

    return np.asarray(log_softmax(logits, axis=1))
