"""The area under a curve, estimated from the counts at a row of thresholds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from denselet import activations, ops
from denselet._arguments import one_of
from denselet.core.tensor import Operand, Tensor
from denselet.metrics.confusion import Counts, cases, safe_divide
from denselet.metrics.metric import Metric, catalog

MAX_THRESHOLDS = 1_000_000

_HEIGHTS: dict[str, Callable[[Counts, Counts], Counts]] = {
    "interpolation": lambda a, b: (a + b) / 2,
    "minoring": np.minimum,
    "majoring": np.maximum,
}


@catalog.register()
class AUC(Metric):
    """All outputs are pooled or, with `multi_label`, measured apart and then averaged."""

    direction = "up"

    def __init__(
        self,
        num_thresholds: int = 200,
        curve: str = "ROC",
        summation_method: str = "interpolation",
        name: str | None = None,
        dtype: object = None,
        thresholds: Sequence[float] | None = None,
        multi_label: bool = False,
        num_labels: int | None = None,
        label_weights: Sequence[float] | None = None,
        from_logits: bool = False,
    ) -> None:
        super().__init__(name)
        self.curve = one_of("curve", curve.upper(), ("ROC", "PR"))
        method = summation_method.lower()
        self.summation_method = one_of("summation_method", method, tuple(_HEIGHTS))
        inner = even_cuts(num_thresholds)[1:-1] if thresholds is None else thresholds
        self._cuts = np.array([-1, *sorted(inner), 2])  # All scores pass the first, none the last.
        self.num_thresholds, self.thresholds = len(self._cuts), thresholds
        self.multi_label, self.num_labels = multi_label, num_labels
        self.label_weights, self.from_logits = label_weights, from_logits

    def update_state(
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> None:
        truth, scores, weights = cases(self.name, y_true, y_pred, sample_weight)
        scores = activations.sigmoid(scores) if self.from_logits else ops.clip(scores, 0, 1)
        if self.label_weights is not None and not self.multi_label:
            weights *= self.label_weights
        shape = (-1, ops.shape(scores)[-1], 1) if self.multi_label else (-1, 1)
        self.add_sums(weights_above(self._cuts, (truth, scores, weights), shape))

    def read(self) -> float:
        if not self._tallies:
            return 0.0
        tp, fp = (tally.numpy().reshape(-1, len(self._cuts)).T for tally in self._tallies)
        areas = self._slices(tp, fp).sum(axis=0)
        if self.multi_label and self.label_weights is not None:
            return float(np.average(areas, weights=self.label_weights))
        return float(areas.sum()) / len(areas)

    def _slices(self, tp: Counts, fp: Counts) -> Counts:
        if self.curve == "PR" and self.summation_method == "interpolation":
            return safe_divide(_precision_integrals(tp, tp + fp), tp[0])
        recall = safe_divide(tp, tp[0])
        x, y = (
            (safe_divide(fp, fp[0]), recall)
            if self.curve == "ROC"
            else (recall, safe_divide(tp, tp + fp))
        )
        return (x[:-1] - x[1:]) * _HEIGHTS[self.summation_method](y[:-1], y[1:])


def even_cuts(count: int) -> Counts:
    if not 2 <= count <= MAX_THRESHOLDS:
        raise ValueError(
            f"Expected `num_thresholds` from 2 to {MAX_THRESHOLDS:,}, but got {count}."
        )
    return np.linspace(0, 1, count)


def weights_above(
    cuts: Counts, parts: Sequence[Tensor], shape: Sequence[Any] = (-1, 1)
) -> list[Tensor]:
    """From what `cases` returns, the true and the false positives at each threshold."""
    truth, scores, weights = (ops.reshape(x, shape) for x in parts)
    passed = scores > cuts
    return [ops.sum(passed * (weights * x), axis=0) for x in (truth != 0, truth == 0)]


def _precision_integrals(tp: Counts, flagged: Counts) -> Counts:
    """Integrate precision over hits, which grow linearly between thresholds (Davis, Goadrich)."""
    gained = tp[:-1] - tp[1:]
    slope = safe_divide(gained, flagged[:-1] - flagged[1:])
    growth = np.where(flagged[1:] > 0, safe_divide(flagged[:-1], flagged[1:]), 1)
    integrals: Counts = slope * (gained + (tp[1:] - slope * flagged[1:]) * np.log(growth))
    return integrals
