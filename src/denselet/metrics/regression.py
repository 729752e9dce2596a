"""How far predicted numbers are from the true ones."""

import math
from typing import Any

import numpy as np

from denselet import ops
from denselet._arguments import one_of
from denselet.core.tensor import Operand, Tensor
from denselet.losses.loss import same_rank, weights_for
from denselet.metrics.metric import FormulaMetric, Metric, catalog


def squared_errors(y_true: Operand, y_pred: Operand) -> Tensor:
    return ops.square(ops.subtract(*same_rank(y_true, y_pred)))


@catalog.register()
class RootMeanSquaredError(FormulaMetric):
    formula, direction = squared_errors, "down"

    def __init__(self, name: str | None = "root_mean_squared_error", dtype: object = None) -> None:
        super().__init__(name)

    def read(self) -> float:
        return math.sqrt(super().read())

    def running_result(self) -> Tensor:
        return ops.sqrt(super().running_result())


@catalog.register()
class R2Score(Metric):
    """The share of the targets' variance that is explained.

    The variance is that within batches plus that between their means. The second is a small
    difference of large sums, so these are tallied in pieces that float32 holds exactly.
    """

    direction = "up"

    def __init__(
        self,
        class_aggregation: str | None = "uniform_average",
        num_regressors: int = 0,
        name: str | None = "r2_score",
        dtype: object = None,
    ) -> None:
        super().__init__(name)
        choices = (None, "uniform_average", "variance_weighted_average")
        self.class_aggregation = one_of("class_aggregation", class_aggregation, choices)
        self.num_regressors = num_regressors

    def update_state(
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> None:
        y, p = (ops.expand_dims(x, -1) if x.ndim == 1 else x for x in same_rank(y_true, y_pred))
        weights = weights_for(y, sample_weight) * ops.ones_like(y)

        def total(values: Operand) -> Tensor:
            return ops.sum(weights * values, axis=0)

        count = total(1)
        mean = ops.divide_no_nan(total(y), count)
        mean += ops.divide_no_nan(total(y - mean), count)  # What rounding lost the first time.
        firsts = _exact_products([count], mean)
        seconds = _exact_products(firsts, mean)
        groups = [[count], [total((y - p) ** 2)], [total((y - mean) ** 2)], firsts, seconds]
        rows = ops.sum(ops.max(weights != 0, axis=-1))
        self.add_sums([rows, *map(ops.concatenate, groups)])

    def read(self) -> Any:
        if not self._tallies or not (rows := self._tallies[0].item()):
            return 0.0
        count, *rest = (tally.numpy() for tally in self._tallies[1:])
        error, within, first, second = (x.reshape(-1, len(count)).sum(axis=0) for x in rest)
        spread = within + second - first**2 / count
        varies = spread > 1e-15 * second
        scores = np.where(varies, 1 - error / np.where(varies, spread, 1), error == 0)
        if 0 < self.num_regressors < rows - 1:
            scores = 1 - (1 - scores) * (rows - 1) / (rows - self.num_regressors - 1)
        if self.class_aggregation is None:
            return scores
        by_variance = self.class_aggregation == "variance_weighted_average" and varies.any()
        return float(np.average(scores, weights=spread if by_variance else None))


def _exact_products(pieces: list[Tensor], factor: Tensor) -> list[Tensor]:
    """Terms whose sum is `sum(pieces) * factor`, with nothing lost to rounding."""
    return [a * b for piece in pieces for a in _halves(piece) for b in _halves(factor)]


def _halves(x: Tensor) -> tuple[Tensor, Tensor]:
    """The upper and lower 12 bits."""
    upper = (4096 * x + x) - 4096 * x
    return upper, x - upper
