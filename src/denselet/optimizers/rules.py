"""The update rules, with Keras's defaults and Keras's place for each epsilon."""

from typing import Any

from denselet import ops
from denselet.core.tensor import Tensor
from denselet.core.variable import Variable
from denselet.optimizers.optimizer import Optimizer, catalog, fraction


@catalog.register()
class SGD(Optimizer):
    def __init__(
        self,
        learning_rate: Any = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.momentum, self.nesterov = fraction("momentum", momentum), nesterov

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        step = gradient * -rate
        if self.momentum:
            velocity = self.slot(weight, "momentum")
            velocity.assign(self.momentum * velocity + step)
            step = self.momentum * velocity + step if self.nesterov else velocity
        weight.assign_add(step)


@catalog.register()
class Adagrad(Optimizer):
    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float = 1e-7,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.initial_accumulator_value, self.epsilon = initial_accumulator_value, epsilon

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        squares = self.slot(weight, "accumulator", self.initial_accumulator_value)
        squares.assign_add(gradient**2)
        weight.assign_sub(rate * gradient / ops.sqrt(squares + self.epsilon))


@catalog.register("rmsprop")
class RMSprop(Optimizer):
    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-7,
        centered: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.rho, self.momentum = fraction("rho", rho), fraction("momentum", momentum)
        self.epsilon, self.centered = epsilon, centered

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        spread: Tensor = _follow(self.slot(weight, "velocity"), gradient**2, self.rho)
        if self.centered:
            spread -= _follow(self.slot(weight, "average_gradient"), gradient, self.rho) ** 2
        step = rate * gradient / ops.sqrt(spread + self.epsilon)
        if self.momentum:
            velocity = self.slot(weight, "momentum")
            velocity.assign(step := self.momentum * velocity + step)
        weight.assign_sub(step)


@catalog.register()
class Adam(Optimizer):
    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        amsgrad: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.beta_1, self.beta_2 = fraction("beta_1", beta_1), fraction("beta_2", beta_2)
        self.epsilon, self.amsgrad = epsilon, amsgrad

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        t = self.iterations + 1
        rate = rate * ops.sqrt(1 - self.beta_2**t) / (1 - self.beta_1**t)
        m = _follow(self.slot(weight, "momentum"), gradient, self.beta_1)
        v = _follow(self.slot(weight, "velocity"), gradient**2, self.beta_2)
        if self.amsgrad:
            peak = self.slot(weight, "velocity_hat")
            peak.assign(v := ops.maximum(peak, v))
        weight.assign_sub(rate * m / (ops.sqrt(v) + self.epsilon))


def _follow(average: Variable, value: Tensor, decay: float) -> Tensor:
    """Move a running average towards `value`, and return it."""
    average.assign_add((value - average) * (1 - decay))
    return average.value
