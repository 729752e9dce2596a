"""What all optimizers share. Each adds only its state and its rule for one weight."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from denselet._catalog import Catalog, Configurable, snake_case
from denselet.core.tensor import Tensor
from denselet.core.variable import StepCount, Variable

catalog = Catalog("optimizer")


class Optimizer(Configurable):
    def __init__(
        self, learning_rate: float, name: str | None = None, lr: float | None = None
    ) -> None:
        self.name = name or snake_case(type(self).__name__)
        self.iterations = StepCount()
        self._rate = Variable(0.0, "learning_rate", trainable=False)
        self._slots: dict[Variable, dict[str, Variable]] = {}
        self.learning_rate = learning_rate if lr is None else lr

    @property
    def learning_rate(self) -> Tensor:
        return self._rate

    @learning_rate.setter
    def learning_rate(self, rate: Any) -> None:
        if not 0 <= float(rate) < np.inf:
            raise ValueError(f"Expected a learning rate of 0 or more, but got {rate}.")
        self._rate.assign(float(rate))

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        """Assign the new values of one weight and of its slots."""
        raise NotImplementedError(f"{type(self).__name__} needs an `update_step` method.")

    def slot(self, weight: Variable, name: str, initial: float = 0.0) -> Variable:
        """State of `weight`'s shape that this optimizer keeps, made when first asked for."""
        slots = self._slots.setdefault(weight, {})
        if name not in slots:
            values = np.broadcast_to(initial, weight.shape)
            slots[name] = Variable(values, f"{weight.path}/{name}", trainable=False)
        return slots[name]

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Tensor, Variable]]) -> None:
        rate = self.learning_rate
        for gradient, weight in grads_and_vars:
            self.update_step(gradient, weight, rate)
        self.iterations.advance()


def fraction(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"Expected `{name}` from 0 to 1, but got {value}.")
    return value
