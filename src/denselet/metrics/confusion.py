"""Metrics made from the counts of true and false positives and negatives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet import ops
from denselet.core.tensor import Operand
from denselet.losses.loss import same_rank, weights_for
from denselet.metrics.metric import Metric, catalog

Counts = NDArray[np.float64]


class ConfusionMetric(Metric):
    """Counts, at each threshold, over all outputs. Any target but 0 is a positive."""

    def __init__(
        self,
        thresholds: float | Sequence[float] | None = None,
        name: str | None = None,
        dtype: object = None,
    ) -> None:
        super().__init__(name)
        self.thresholds = thresholds
        self._cuts = np.atleast_1d(0.5 if thresholds is None else thresholds)
        self._hits, self._flagged = (self.add_tally(len(self._cuts)) for _ in range(2))
        self._positives, self._all = self.add_tally(), self.add_tally()

    def update_state(
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> None:
        y_true, y_pred = same_rank(y_true, y_pred)
        if y_true.shape != y_pred.shape:
            raise ValueError(
                f"{self.name} expected targets of the output's shape, {y_pred.shape}, but got "
                f"{y_true.shape}. Use one sigmoid output, or one-hot targets."
            )
        weights = weights_for(y_pred, sample_weight) * ops.ones_like(y_pred)
        weights, truth, scores = (ops.reshape(x, (-1, 1)) for x in (weights, y_true, y_pred))
        positives = ops.where(truth, weights, 0)
        flagged = scores > self._cuts
        self._hits.add(ops.sum(flagged * positives, axis=0))
        self._flagged.add(ops.sum(flagged * weights, axis=0))
        self._positives.add(ops.sum(positives))
        self._all.add(ops.sum(weights))

    def score(self, tp: Counts, fp: Counts, fn: Counts, tn: Counts) -> Counts:
        raise NotImplementedError

    def result(self) -> Any:
        tp = self._hits.numpy()
        fp, fn = self._flagged.numpy() - tp, self._positives.item() - tp
        scores = self.score(tp, fp, fn, self._all.item() - tp - fp - fn)
        return scores.item() if scores.size == 1 else scores


def share(part: Counts, rest: Counts) -> Counts:
    return part / np.where(part + rest, part + rest, 1)


@catalog.register()
class Precision(ConfusionMetric):
    direction = "up"

    def score(self, tp: Counts, fp: Counts, fn: Counts, tn: Counts) -> Counts:
        return share(tp, fp)


@catalog.register()
class Recall(ConfusionMetric):
    direction = "up"

    def score(self, tp: Counts, fp: Counts, fn: Counts, tn: Counts) -> Counts:
        return share(tp, fn)
