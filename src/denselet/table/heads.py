"""What differs between predicting classes and predicting numbers.

A head encodes the target, gives each network its last layer and its loss, and turns the networks'
outputs into a prediction. Then it is calibrated on the rows that each network did not train on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from denselet import losses, ops
from denselet.core import trace
from denselet.core.tensor import Tensor

Array = NDArray[Any]

MIN_ROWS_TO_CALIBRATE = 50
KEPT_ERRORS = 2000


@dataclass
class Classes:
    task: ClassVar[str] = "classification"
    activation: ClassVar[None] = None

    labels: list[Any]
    temperature: float = 1.0
    threshold: float = 0.5  # On the second class's probability, when there are two.

    @property
    def units(self) -> int:
        return 1 if len(self.labels) == 2 else len(self.labels)

    def encode(self, codes: Array) -> Array:
        return codes.astype(np.float32)

    def loss(self, units: int) -> losses.Loss:
        kind = losses.BinaryCrossentropy if units == 1 else losses.SparseCategoricalCrossentropy
        loss: losses.Loss = kind(from_logits=True)
        return loss

    def score(self, output: Tensor) -> Tensor:
        """One network's logits, a column for each class."""
        logits = trace.current().logits.get(output.node, output)
        return logits * [0, 1] if logits.shape[-1] == 1 else logits

    def combine(self, scores: Sequence[Tensor]) -> Tensor:
        return ops.softmax(
            sum(scores[1:], scores[0]) * np.array(1 / len(scores) / self.temperature)
        )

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
    """Networks see (target - offset) / scale. A skewed, positive target is reached through exp."""

    task: ClassVar[str] = "regression"
    units: ClassVar[int] = 1

    offset: float
    scale: float
    activation: str | None
    errors: list[float] = field(default_factory=list)  # Sorted, in units of `spread`.

    @classmethod
    def fit(cls, y: Array, may_transform: bool) -> Self:
        mean, deviation = float(y.mean()), float(y.std())
        skew = np.mean(((y - mean) / (deviation or 1)) ** 3)
        if may_transform and y.min() >= 0 and skew > 0.9:
            return cls(0.0, mean, "exponential")
        return cls(mean, deviation, None)

    def encode(self, y: Array) -> Array:
        return ((y - self.offset) / (self.scale or 1)).astype(np.float32)

    def decode(self, scores: Any) -> Any:
        return scores * self.scale + self.offset

    def loss(self, units: int) -> losses.Loss:
        """Poisson's loss aims at the mean, which the squared error of a logarithm would miss."""
        loss: losses.Loss = losses.Poisson() if self.activation else losses.MeanSquaredError()
        return loss

    def score(self, output: Tensor) -> Tensor:
        return output

    def combine(self, scores: Sequence[Tensor]) -> Tensor:
        return sum(scores[1:], scores[0]) * (1 / len(scores))

    def spread(self, scores: Array) -> Any:
        """How the size of the errors varies from row to row."""
        return np.sqrt(np.maximum(scores, 0) + 0.01) if self.activation else 1

    def calibrate(self, scores: Array, y: Array, weights: Array, choose_for: str | None) -> None:
        errors = np.sort(abs(scores[:, 0] - self.encode(y)) / self.spread(scores[:, 0]))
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
        reach = self.errors[needed - 1] * self.spread(scores)
        low = np.maximum(scores - reach, 0) if self.activation else scores - reach
        return np.asarray(self.decode(np.column_stack([low, scores + reach])))


Head = Classes | Numbers
THRESHOLD_GOALS = ("f1", "balanced_accuracy")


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
