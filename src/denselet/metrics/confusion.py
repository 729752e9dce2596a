"""Metrics made from the counts of true and false positives and negatives."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from denselet import ops
from denselet.core.tensor import Operand, Tensor
from denselet.losses.loss import same_rank, weights_for
from denselet.metrics.metric import Metric, Ratio, catalog

Counts = NDArray[np.float64]
Thresholds = float | Sequence[float] | None


def cases(
    name: str, y_true: Operand, y_pred: Operand, sample_weight: Operand | None
) -> tuple[Tensor, Tensor, Tensor]:
    """Targets, scores and weights, all of one shape."""
    y_true, y_pred = same_rank(y_true, y_pred)
    if y_true.shape != y_pred.shape:
        raise ValueError(
            f"{name} expected targets of the output's shape, {y_pred.shape}, but got "
            f"{y_true.shape}. Use one sigmoid output, or one-hot targets."
        )
    return y_true, y_pred, weights_for(y_pred, sample_weight) * ops.ones_like(y_pred)


def safe_divide(part: Counts, whole: Counts) -> Counts:
    return part / np.where(whole, whole, 1)


def _cuts(thresholds: Thresholds, default: float = 0.5) -> Counts:
    return np.array(default if thresholds is None else thresholds, float, ndmin=1)


def _columns(*tensors: Tensor) -> list[Tensor]:
    return [ops.reshape(x, (-1, 1)) for x in tensors]


class _Count(Metric):
    """One cell of the confusion matrix, at each threshold. Any target but 0 is a positive."""

    actual: ClassVar[bool]
    predicted: ClassVar[bool]

    def __init__(
        self, thresholds: Thresholds = None, name: str | None = None, dtype: object = None
    ) -> None:
        super().__init__(name)
        self.thresholds, self._cuts = thresholds, _cuts(thresholds)
        self.direction = "up" if self.actual == self.predicted else "down"
        self.total = self.add_tally(len(self._cuts))

    def update_state(
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> None:
        truth, scores, weights = _columns(*cases(self.name, y_true, y_pred, sample_weight))
        inside = ((truth != 0) == self.actual) * ((scores > self._cuts) == self.predicted)
        self.total.add(ops.sum(inside * weights, axis=0))

    def read(self) -> Any:
        return self.total.item() if len(self._cuts) == 1 else self.total.numpy()


@catalog.register()
class TruePositives(_Count):
    actual, predicted = True, True


@catalog.register()
class FalsePositives(_Count):
    actual, predicted = False, True


@catalog.register()
class TrueNegatives(_Count):
    actual, predicted = False, False


@catalog.register()
class FalseNegatives(_Count):
    actual, predicted = True, False


class _HitRate(Ratio):
    """The true positives, as a share of the cases that `among` picks."""

    direction = "up"

    def __init__(
        self,
        thresholds: Thresholds = None,
        top_k: int | None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: object = None,
    ) -> None:
        super().__init__(name)
        self.thresholds, self.top_k, self.class_id = thresholds, top_k, class_id
        self._cuts = _cuts(thresholds, -math.inf if top_k else 0.5)
        self.total, self.count = (self.add_tally(len(self._cuts)) for _ in range(2))

    def among(self, actual: Tensor, predicted: Tensor) -> Tensor:
        raise NotImplementedError

    def update_state(
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> None:
        truth, scores, weights = cases(self.name, y_true, y_pred, sample_weight)
        if self.top_k:
            scores = _keep_highest(scores, self.top_k)
        if self.class_id is not None:
            truth, scores, weights = (x[..., self.class_id] for x in (truth, scores, weights))
        truth, scores, weights = _columns(truth, scores, weights)
        actual, predicted = truth != 0, scores > self._cuts
        self.total.add(ops.sum(actual * predicted * weights, axis=0))
        count = ops.sum(self.among(actual, predicted) * weights, axis=0)
        self.count.add(ops.broadcast_to(count, self._cuts.shape))

    def read(self) -> Any:
        if len(self._cuts) == 1:
            return super().read()
        return safe_divide(self.total.numpy(), self.count.numpy())


def _keep_highest(scores: Tensor, k: int) -> Tensor:
    """Put all but each row's `k` highest scores at minus infinity. The first of a tie wins."""
    rest, classes = scores, ops.shape(scores)[-1]
    for _ in range(min(k, classes)):
        rest = ops.where(ops.one_hot(ops.argmax(rest, axis=-1), classes), -math.inf, rest)
    return ops.where(rest == scores, -math.inf, scores)


@catalog.register()
class Precision(_HitRate):
    def among(self, actual: Tensor, predicted: Tensor) -> Tensor:
        return predicted


@catalog.register()
class Recall(_HitRate):
    def among(self, actual: Tensor, predicted: Tensor) -> Tensor:
        return actual
