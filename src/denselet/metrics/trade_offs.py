"""The best that one rate can be, over the thresholds at which another is high enough."""

from typing import Any, ClassVar

import numpy as np

from denselet._arguments import fraction
from denselet.core.tensor import Operand
from denselet.metrics.auc import even_cuts, weights_above
from denselet.metrics.confusion import cases, safe_divide
from denselet.metrics.metric import Metric, catalog


class _TradeOff(Metric):
    """The constructor's first argument, the least allowed, is named after the rate it binds."""

    direction = "up"
    measured: ClassVar[str]
    bound: ClassVar[str]

    def __init__(
        self,
        least: float,
        num_thresholds: int = 200,
        class_id: int | None = None,
        name: str | None = None,
        dtype: object = None,
    ) -> None:
        super().__init__(name)
        self.least, self.class_id = fraction(self.bound, least), class_id
        self.num_thresholds = num_thresholds
        inner = [0.5] if num_thresholds == 1 else even_cuts(num_thresholds)
        self._cuts = np.array([-np.inf, *inner])  # The first counts every case.

    def update_state(
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> None:
        parts = cases(self.name, y_true, y_pred, sample_weight)
        chosen = parts if self.class_id is None else [x[..., self.class_id] for x in parts]
        self.add_sums(weights_above(self._cuts, chosen))

    def read(self) -> float:
        if not self._tallies:
            return 0.0
        tp, fp = (tally.numpy() for tally in self._tallies)
        rates = {"precision": safe_divide(tp, tp + fp)}
        rates["specificity"] = safe_divide(fp[0] - fp, fp[0])
        rates["recall"] = rates["sensitivity"] = safe_divide(tp, tp[0])
        allowed = rates[self.bound][1:] >= self.least
        return float(rates[self.measured][1:].max(initial=0, where=allowed))

    def get_config(self) -> dict[str, Any]:
        names = ("name", "num_thresholds", "class_id")
        return {self.bound: self.least} | {name: getattr(self, name) for name in names}


@catalog.register()
class PrecisionAtRecall(_TradeOff):
    measured, bound = "precision", "recall"

    def __init__(self, recall: float, *args: Any, **kwargs: Any) -> None:
        super().__init__(recall, *args, **kwargs)


@catalog.register()
class RecallAtPrecision(_TradeOff):
    measured, bound = "recall", "precision"

    def __init__(self, precision: float, *args: Any, **kwargs: Any) -> None:
        super().__init__(precision, *args, **kwargs)


@catalog.register()
class SensitivityAtSpecificity(_TradeOff):
    measured, bound = "sensitivity", "specificity"

    def __init__(self, specificity: float, *args: Any, **kwargs: Any) -> None:
        super().__init__(specificity, *args, **kwargs)


@catalog.register()
class SpecificityAtSensitivity(_TradeOff):
    measured, bound = "specificity", "sensitivity"

    def __init__(self, sensitivity: float, *args: Any, **kwargs: Any) -> None:
        super().__init__(sensitivity, *args, **kwargs)
