"""What differs between predicting classes and predicting numbers.

A head encodes the target, gives each network its last layer and its loss, and turns the networks'
outputs into a prediction. Then it is calibrated on the rows that each network did not train on.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from denselet import ops
from denselet.core import trace
from denselet.core.tensor import Tensor
from denselet.data.rows import Array
from denselet.losses.crossentropy import BinaryCrossentropy, SparseCategoricalCrossentropy
from denselet.losses.loss import Loss
from denselet.losses.regression import MeanSquaredError, mean_absolute_error
from denselet.metrics.accuracy import BinaryAccuracy, SparseCategoricalAccuracy
from denselet.metrics.metric import MeanMetricWrapper, Metric

MAX_CLASSES = 1000
MIN_ROWS_TO_CALIBRATE = 50
KEPT_ERRORS = 2000
LARGEST_TARGET = 1e100  # Scores need squares, and sums of those.


@dataclass
class Classes:
    task: ClassVar[str] = "classification"

    labels: list[Any]
    temperature: float = 1.0
    threshold: float = 0.5  # On the second class's probability, when there are two.

    @property
    def units(self) -> int:
        return 1 if len(self.labels) == 2 else len(self.labels)

    @property
    def label_array(self) -> Array:
        return np.array(self.labels, object if isinstance(self.labels[0], str) else None)

    def encode(self, codes: Array) -> Array:
        return codes.astype(np.float32)

    def loss(self, units: int) -> Loss:
        kind = BinaryCrossentropy if units == 1 else SparseCategoricalCrossentropy
        return kind(from_logits=True)

    def metric(self) -> Metric:
        if self.units == 1:
            return BinaryAccuracy("accuracy", threshold=0)  # On logits.
        return SparseCategoricalAccuracy("accuracy")

    def best_constant(self, codes: Array, weights: Array | None) -> Array:
        """Where a network's output starts, so that a rare class need not be learned to be rare."""
        logs = np.log(np.bincount(codes.astype(np.intp), weights, len(self.labels)) + 1)
        return np.asarray(np.diff(logs) if self.units == 1 else logs - logs.mean())

    def score(self, output: Tensor) -> Tensor:
        """One network's logits, a column for each class."""
        logits = trace.current().logits.get(output.node, output)
        return logits * [0, 1] if logits.shape[-1] == 1 else logits

    def combine(self, scores: Sequence[Tensor]) -> Tensor:
        """Average the roots of the probabilities, and square that.

        A mean of logits lets one overconfident network outvote the rest, and a mean of
        probabilities is too timid.
        """
        chances = (ops.softmax(logits * np.array(1 / self.temperature)) for logits in scores)
        pooled = _mean(list(map(ops.sqrt, chances))) ** 2
        return pooled / ops.sum(pooled, -1, keepdims=True)

    def calibrate(
        self, scores: Array, codes: Array, weights: Array, choose_for: str | None
    ) -> None:
        from scipy.optimize import minimize_scalar
        from scipy.special import log_softmax

        def cost(log_temperature: float) -> float:
            logs = log_softmax(scores / np.exp(log_temperature), axis=1)
            misfit = -np.dot(logs[np.arange(len(codes)), codes], weights) / weights.mean()
            return float(misfit + 10 * log_temperature**2)  # A few rows should not move it far.

        if len(codes) >= MIN_ROWS_TO_CALIBRATE:
            found = minimize_scalar(cost, bounds=(-1, 1), options={"xatol": 0.01})
            self.temperature = round(float(np.exp(found.x)), 2)
        if choose_for:
            chances = np.exp(log_softmax(scores / self.temperature, axis=1)[:, 1])
            self.threshold = _best_threshold(chances, codes, weights, choose_for)

    def decide(self, probabilities: Array) -> Array:
        """Each row's class, as a place in `labels`."""
        if len(self.labels) == 2:
            return (probabilities[:, 1] > self.threshold).astype(np.intp)
        return np.asarray(probabilities.argmax(axis=1))


@dataclass
class Numbers:
    """Networks see the target as (target - offset) / scale, and all else here is in those units."""

    task: ClassVar[str] = "regression"
    units: ClassVar[int] = 1

    offset: float
    scale: float
    floor: float | None  # A target that was never negative is not predicted to be.
    # The typical error at a few sizes of prediction, and the sorted errors in units of that.
    levels: list[float] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)

    @classmethod
    def fit(cls, y: Array) -> Self:
        y = np.sort(y)  # So that not even rounding depends on the order of the rows.
        if (size := max(-y[0], y[-1])) and not 1 / LARGEST_TARGET <= size <= LARGEST_TARGET:
            raise ValueError(
                f"Expected a target whose largest value is between {1 / LARGEST_TARGET:g} and "
                f"{LARGEST_TARGET:g} in size, but it is {size:.3g}. Rescale it, or take logarithms."
            )
        return cls(float(y.mean()), float(y.std()), 0.0 if y[0] >= 0 else None)

    def encode(self, y: Array) -> Array:
        return ((y - self.offset) / (self.scale or 1)).astype(np.float32)

    def decode(self, scores: Any, maximum: Callable[[Any, float], Any] = np.maximum) -> Any:
        """Back to the target's own units: in NumPy's float64, or in a formula for export."""
        y = scores * self.scale + self.offset
        return y if self.floor is None else maximum(y, self.floor)

    def loss(self, units: int) -> Loss:
        return MeanSquaredError()

    def metric(self) -> Metric:
        return MeanMetricWrapper(mean_absolute_error, "scaled_mae")

    def best_constant(self, y: Array, weights: Array | None) -> Array:
        return np.array([np.average(y, weights=weights)])

    def score(self, output: Tensor) -> Tensor:
        return output

    def combine(self, scores: Sequence[Tensor]) -> Tensor:
        return _mean(scores)

    def calibrate(self, scores: Array, y: Array, weights: Array, choose_for: str | None) -> None:
        predicted = scores[:, 0]
        errors = abs(predicted - self.encode(y))
        bands = np.array_split(predicted.argsort(), np.clip(len(y) // 150, 1, 10))
        self.levels = [float(predicted[band].mean()) for band in bands]
        self.spreads = [float(errors[band].mean() + 0.01 * errors.mean() + 1e-9) for band in bands]
        errors = np.sort(errors / np.interp(predicted, self.levels, self.spreads))
        kept = np.linspace(0, len(errors) - 1, min(len(errors), KEPT_ERRORS)).round().astype(int)
        self.errors = errors[kept].tolist()

    def interval(self, scores: Array, coverage: float) -> Array:
        """Conformal bounds: as far out as that share of the held-out errors reached."""
        needed = int(np.ceil(coverage * (len(self.errors) + 1)))
        if not 0 < coverage < 1 or needed > len(self.errors):
            most = len(self.errors) / (len(self.errors) + 1)
            raise ValueError(
                f"Expected a coverage above 0 and up to {most:.4g}, which is all that the "
                f"training rows can vouch for, but got {coverage}."
            )
        reach = self.errors[needed - 1] * np.interp(scores, self.levels, self.spreads)
        return np.asarray(self.decode(np.column_stack([scores - reach, scores + reach])))


Head = Classes | Numbers
THRESHOLD_GOALS = ("f1", "balanced_accuracy")


def _mean(tensors: Sequence[Tensor]) -> Tensor:
    return sum(tensors[1:], tensors[0]) * (1 / len(tensors))


def _best_threshold(chances: Array, truths: Array, weights: Array, goal: str) -> float:
    order = np.argsort(-chances)
    chances, truths, weights = chances[order], truths[order], weights[order]
    hits, alarms = np.cumsum(weights * truths), np.cumsum(weights * (1 - truths))
    if goal == "f1":
        scores = hits / (hits + alarms + hits[-1])
    else:
        scores = hits * alarms[-1] - alarms * hits[-1]
    below = np.append(chances[1:], 0)
    best = np.where(chances > below, scores, -np.inf).argmax()  # Equal chances stay together.
    return float(chances[best] + below[best]) / 2
