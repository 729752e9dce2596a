"""The moving average of each weight, which an optimizer keeps with `use_ema`."""

from collections.abc import Iterable

from denselet import ops
from denselet.core import trace
from denselet.core.tensor import Tensor
from denselet.core.variable import Variable
from denselet.optimizers.schedules import runtime_value


class Averages:
    def __init__(self) -> None:
        self._slots: dict[Variable, Variable] = {}
        self._in_model = False

    def track(self, weight: Variable, slot: Variable) -> None:
        if weight not in self._slots:
            self._slots[weight] = slot
            with trace.paused():
                slot.assign(weight.numpy())

    def update(self, step: Tensor, momentum: float, overwrite_every: int | None) -> None:
        """Trace one step's update. The first step forgets the initial weights."""
        kept = ops.where(step, runtime_value(momentum), 0)
        for weight, average in self._slots.items():
            average.assign(kept * average + (1 - kept) * weight)
            if overwrite_every and weight.trainable:
                weight.assign(ops.where((step + 1) % overwrite_every, weight, average))

    def swap_in(self, in_model: bool) -> None:
        """Put the averages in the weights' place, or the weights back."""
        if in_model != self._in_model:
            self._in_model = in_model
            for weight, average in self._slots.items():
                values = weight.numpy()
                weight.assign(average)
                average.assign(values)

    def finalize(self, weights: Iterable[Variable]) -> None:
        """Give these weights their averages for good."""
        self.swap_in(False)
        for weight in filter(self._slots.__contains__, weights):
            weight.assign(self._slots[weight])

    def restart(self) -> None:
        for weight, average in self._slots.items():
            average.assign(weight)
