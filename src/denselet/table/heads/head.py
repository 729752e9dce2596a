"""All that depends on the task: the loss, the scores, the baselines and the outputs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from denselet.core.tensor import Tensor
from denselet.data.rows import Array
from denselet.losses.loss import Loss
from denselet.metrics.metric import Metric
from denselet.table.heads.scores import Score, Scores, finished
from denselet.table.options import ModelOptions


@dataclass(frozen=True)
class Predictions:
    values: Array
    probabilities: pd.DataFrame | None = None  # A column for each class, named by its label.


class BaselineModel(NamedTuple):
    """A scikit-learn model to compare with."""

    name: str
    model: Any
    most_rows: int


class Head(ABC):
    """A dataclass whose fields are saved in the model file.

    `y` is the target as an array of numbers, and `outputs` is what the ensemble gives for some
    rows, shaped (rows, units).
    """

    task: ClassVar[str]
    scores: ClassVar[dict[str, Score]]
    error: ClassVar[str]  # The score by which the model must beat a blind guess.
    blind_guess: ClassVar[str]

    # The target.

    @classmethod
    @abstractmethod
    def fit(cls, target: pd.Series, options: ModelOptions) -> Self: ...

    @abstractmethod
    def strata(self, y: Array) -> Array:
        """Whole numbers, of which each fold should have a fair share."""

    @abstractmethod
    def y(self, target: pd.Series) -> Array: ...

    @abstractmethod
    def encode(self, y: Array) -> Array:
        """The float32 values that the networks learn."""

    def observe(self, y: Array) -> Array:
        """Take in rows that `fit` may not have seen, and say which of them can be learned."""
        return np.ones(len(y), bool)

    def classes_of(self, y: Array) -> Array:
        """Each row's index in `class_weights`."""
        return np.zeros(len(y), np.intp)

    def class_weights(self, totals: Array, options: ModelOptions) -> Array:
        return np.ones(1)

    # The networks.

    @property
    @abstractmethod
    def units(self) -> int: ...

    @abstractmethod
    def loss(self, units: int, own: Any = None) -> Loss:
        """For a network of that many outputs, which may have come with its `own` loss."""

    @abstractmethod
    def metric(self) -> Metric: ...

    @abstractmethod
    def best_constant(self, encoded: Array, weights: Array | None) -> Array:
        """Where a network's output starts, so that it need not learn the average first."""

    def member_output(self, output: Tensor) -> Tensor:
        return output

    def combine(self, members: Sequence[Tensor]) -> Tensor:
        return sum(members[1:], members[0]) * (1 / len(members))

    @abstractmethod
    def row_losses(self, member: Array, encoded: Array) -> Array: ...

    @abstractmethod
    def calibrate(
        self, members: Array, encoded: Array, weights: Array, options: ModelOptions
    ) -> None:
        """Learn from each network's outputs for rows that it did not train on."""

    # Predictions.

    @abstractmethod
    def decode(self, outputs: Array) -> Array:
        """A probability for each class, or a column in the target's own units."""

    @abstractmethod
    def predictions(self, decoded: Array) -> Predictions: ...

    @abstractmethod
    def columns(self, outputs: Array, interval: float | None, explain: bool) -> pd.DataFrame:
        """What `denselet predict` writes."""

    def explained(self, decoded: Array) -> Array:
        """For each row, the column of `decoded` that an explanation is about."""
        return np.zeros(len(decoded), np.intp)

    @abstractmethod
    def export_outputs(self, outputs: Tensor) -> dict[str, Tensor]: ...

    # Testing.

    @abstractmethod
    def outcomes(self, truth: pd.Series, predictions: Predictions, sample: pd.Series | None) -> Any:
        """What `scores` are functions of. A chunk of a large table comes with its `sample`."""

    @abstractmethod
    def guess(self, known: pd.Series, rows: int) -> Predictions:
        """The best prediction from the `known` targets alone."""

    @abstractmethod
    def baseline_models(self, seed: int) -> list[BaselineModel]:
        """A linear model, and then the others of `--compare`."""

    @abstractmethod
    def baseline_predictions(self, model: Any, x: Array) -> Array:
        """A fitted rival's counterpart of `decode`."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """For `metrics.json`."""

    def uncalibrated(self) -> Self:
        """A head that takes another model's predictions as they are."""
        return self

    def totals(
        self, truth: pd.Series, predictions: Predictions, sample: pd.Series | None = None
    ) -> dict[str, Array]:
        outcomes, once = self.outcomes(truth, predictions, sample), np.ones(len(truth))
        return {name: score.sums(outcomes)(once) for name, score in self.scores.items()}

    def score(self, truth: pd.Series, predictions: Predictions) -> Scores:
        return finished(self.scores, self.totals(truth, predictions))
