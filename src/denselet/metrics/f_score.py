"""The harmonic mean of precision and recall, class by class."""

from typing import Any

import numpy as np

from denselet import ops
from denselet._arguments import one_of
from denselet.core.tensor import Operand
from denselet.metrics.confusion import cases, safe_divide
from denselet.metrics.metric import Metric, catalog


@catalog.register("fbeta_score")
class FBetaScore(Metric):
    """Without a `threshold`, each row predicts its highest-scoring class."""

    direction = "up"

    def __init__(
        self,
        average: str | None = None,
        beta: float = 1.0,
        threshold: float | None = None,
        name: str | None = "fbeta_score",
        dtype: object = None,
    ) -> None:
        super().__init__(name)
        self.average = one_of("average", average, (None, "micro", "macro", "weighted"))
        self.beta, self.threshold = beta, threshold

    def update_state(
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> None:
        truth, scores, weights = cases(self.name, y_true, y_pred, sample_weight)
        if self.threshold is None:
            predicted = (scores == ops.max(scores, axis=-1, keepdims=True)) * (abs(scores) > 1e-9)
        else:
            predicted = scores > self.threshold
        axis = None if self.average == "micro" else 0
        self.add_sums([ops.sum(x * weights, axis) for x in (truth * predicted, truth, predicted)])

    def read(self) -> Any:
        if not self._tallies:
            return 0.0
        hits, actual, predicted = (tally.numpy() for tally in self._tallies)
        scores = safe_divide((1 + self.beta**2) * hits, self.beta**2 * actual + predicted)
        if self.average is None:
            return scores
        by_support = self.average == "weighted" and actual.any()
        return float(np.average(scores, weights=actual if by_support else None))


@catalog.register()
class F1Score(FBetaScore):
    def __init__(
        self,
        average: str | None = None,
        threshold: float | None = None,
        name: str | None = "f1_score",
        dtype: object = None,
    ) -> None:
        super().__init__(average, 1.0, threshold, name)
