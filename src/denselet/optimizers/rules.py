"""The update rules, with Keras's defaults and Keras's place for each epsilon."""

from collections.abc import Sequence
from typing import Any

from denselet import ops
from denselet._arguments import fraction, not_negative
from denselet.core.tensor import EPSILON, Tensor
from denselet.core.variable import Variable
from denselet.optimizers.optimizer import Optimizer, catalog


@catalog.register()
class SGD(Optimizer):
    """Gradient descent with `momentum` (float, default 0), Nesterov's if `nesterov` (False)."""

    def __init__(
        self,
        learning_rate: Any = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        **kwargs: Any,
    ) -> None:
        kwargs.setdefault("name", "SGD")
        super().__init__(learning_rate, **kwargs)
        self.momentum, self.nesterov = float(fraction("momentum", momentum)), nesterov

    def slot_groups(self) -> list[dict[str, float]]:
        return [{"momentum": 0}] if self.momentum else []

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        step = gradient * -rate
        if self.momentum:
            velocity = self.slot(weight, "momentum")
            velocity.assign(self.momentum * velocity + step)
            step = self.momentum * velocity + step if self.nesterov else velocity
        weight.assign_add(step)


@catalog.register()
class Adagrad(Optimizer):
    """Divide each step by the root of the sum of all squared gradients so far."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float | None = EPSILON,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.initial_accumulator_value = initial_accumulator_value
        self.epsilon = _or_default(epsilon)

    def slot_groups(self) -> list[dict[str, float]]:
        return [{"accumulator": self.initial_accumulator_value}]

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        squares = self.slot(weight, "accumulator")
        squares.assign_add(gradient**2)
        weight.assign_sub(rate * gradient / ops.sqrt(squares + self.epsilon))


@catalog.register("rmsprop")
class RMSprop(Optimizer):
    """Divide each step by the root of a moving average of the squared gradients.

    Args:
        rho (float, default 0.9), momentum (float, default 0): Decay of that average, and of steps.
        centered (bool, default False): Subtract the squared mean, which gives the variance.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float | None = EPSILON,
        centered: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.rho, self.momentum = fraction("rho", rho), fraction("momentum", momentum)
        self.epsilon, self.centered = _or_default(epsilon), centered

    def slot_groups(self) -> list[dict[str, float]]:
        used = {"velocity": True, "momentum": self.momentum, "average_gradient": self.centered}
        return [{name: 0} for name in used if used[name]]

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        variance: Tensor = _update_average(self.slot(weight, "velocity"), gradient**2, self.rho)
        if self.centered:
            variance -= (
                _update_average(self.slot(weight, "average_gradient"), gradient, self.rho) ** 2
            )
        step = rate * gradient / ops.sqrt(variance + self.epsilon)
        if self.momentum:
            velocity = self.slot(weight, "momentum")
            velocity.assign(step := self.momentum * velocity + step)
        weight.assign_sub(step)


@catalog.register()
class Adadelta(Optimizer):
    """Scale by the ratio of past steps to past gradients, both decaying by `rho` (float, 0.95)."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: float = 0.95,
        epsilon: float | None = EPSILON,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.rho, self.epsilon = fraction("rho", rho), _or_default(epsilon)

    def slot_groups(self) -> list[dict[str, float]]:
        return [{"accumulated_grad": 0, "accumulated_delta_var": 0}]

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        variance = _update_average(self.slot(weight, "accumulated_grad"), gradient**2, self.rho)
        moves = self.slot(weight, "accumulated_delta_var")
        move = gradient * ops.sqrt((moves + self.epsilon) / (variance + self.epsilon))
        _update_average(moves, move**2, self.rho)
        weight.assign_sub(rate * move)


class _TwoMoments(Optimizer):
    """Adam's family, which keeps moving averages of the gradient and of its square.

    Args:
        beta_1 (float, default 0.9), beta_2 (float, default 0.999): The decay of each average.
        epsilon (float, default 1e-7): Added to the divisor.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float | None = EPSILON,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.beta_1, self.beta_2 = fraction("beta_1", beta_1), fraction("beta_2", beta_2)
        self.epsilon = _or_default(epsilon)

    def slot_groups(self) -> list[dict[str, float]]:
        return [{"momentum": 0, "velocity": 0}]

    def _moments(self, gradient: Tensor, weight: Variable) -> tuple[Tensor, Tensor]:
        return (
            _update_average(self.slot(weight, "momentum"), gradient, self.beta_1),
            _update_average(self.slot(weight, "velocity"), gradient**2, self.beta_2),
        )


@catalog.register()
class Adam(_TwoMoments):
    """Adam. With `amsgrad` (bool, default False), the divisor never shrinks."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float | None = EPSILON,
        amsgrad: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, beta_1, beta_2, epsilon, **kwargs)
        self.amsgrad = amsgrad

    def slot_groups(self) -> list[dict[str, float]]:
        return super().slot_groups() + ([{"velocity_hat": 0}] if self.amsgrad else [])

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        t = self.iterations + 1
        rate = rate * ops.sqrt(1 - self.beta_2**t) / (1 - self.beta_1**t)
        m, v = self._moments(gradient, weight)
        if self.amsgrad:
            peak = self.slot(weight, "velocity_hat")
            peak.assign(v := ops.maximum(peak, v))
        weight.assign_sub(rate * m / (ops.sqrt(v) + self.epsilon))


@catalog.register("adamw")
class AdamW(Adam):
    """Adam with a `weight_decay` (float) that defaults to 0.004."""

    def __init__(
        self, learning_rate: Any = 0.001, weight_decay: float = 0.004, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, *args, weight_decay=weight_decay, **kwargs)


@catalog.register()
class Adamax(_TwoMoments):
    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        rate = rate / (1 - self.beta_1 ** (self.iterations + 1))
        m = _update_average(self.slot(weight, "momentum"), gradient, self.beta_1)
        peak = self.slot(weight, "velocity")
        peak.assign(ops.maximum(self.beta_2 * peak, abs(gradient)))
        weight.assign_sub(rate * m / (peak + self.epsilon))


@catalog.register()
class Nadam(_TwoMoments):
    def build(self, weights: Sequence[Variable]) -> None:
        super().build(weights)
        self._product = self.slot(None, "momentum_product", 1)

    def begin_step(self) -> None:
        self._product.assign(self._product * self._momentum(self.iterations + 1))

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        t = self.iterations + 1
        now, then = self._momentum(t), self._momentum(t + 1)
        m, v = self._moments(gradient, weight)
        m = m * (then / (1 - self._product * then)) + gradient * ((1 - now) / (1 - self._product))
        weight.assign_sub(rate * m / (ops.sqrt(v * (1 / (1 - self.beta_2**t))) + self.epsilon))

    def _momentum(self, t: Tensor) -> Tensor:
        return self.beta_1 * (1 - 0.5 * 0.96**t)


@catalog.register()
class Lamb(_TwoMoments):
    """Adam's direction, in a step whose length is in proportion to that of the weight."""

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        t = self.iterations + 1
        m, v = self._moments(gradient, weight)
        move = m / (1 - self.beta_1**t) / (ops.sqrt(v / (1 - self.beta_2**t)) + self.epsilon)
        size, length = ops.norm(weight), ops.norm(move)
        weight.assign_sub(rate * ops.where(size & length, size / length, 1) * move)


@catalog.register()
class Lion(Optimizer):
    """Steps of one size, in the direction of the momentum."""

    def __init__(
        self, learning_rate: Any = 0.001, beta_1: float = 0.9, beta_2: float = 0.99, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.beta_1, self.beta_2 = fraction("beta_1", beta_1), fraction("beta_2", beta_2)

    def slot_groups(self) -> list[dict[str, float]]:
        return [{"momentum": 0}]

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        m = self.slot(weight, "momentum")
        weight.assign_sub(rate * ops.sign(m * self.beta_1 + gradient * (1 - self.beta_1)))
        _update_average(m, gradient, self.beta_2)


@catalog.register()
class Ftrl(Optimizer):
    """Follow the regularized leader, whose L1 term sets weights to exactly 0."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        l2_shrinkage_regularization_strength: float = 0.0,
        beta: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        if learning_rate_power > 0:
            raise ValueError(
                f"Expected `learning_rate_power` to be 0 or less, but got {learning_rate_power}."
            )
        self.learning_rate_power, self.beta = learning_rate_power, beta
        self.initial_accumulator_value = initial_accumulator_value
        self.l1_regularization_strength = l1_regularization_strength
        self.l2_regularization_strength = l2_regularization_strength
        self.l2_shrinkage_regularization_strength = l2_shrinkage_regularization_strength
        for name, value in vars(self).items():
            if name.endswith(("_strength", "_accumulator_value")):
                not_negative(name, value)

    def slot_groups(self) -> list[dict[str, float]]:
        return [{"accumulator": self.initial_accumulator_value, "linear": 0}]

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        squares, linear = self.slot(weight, "accumulator"), self.slot(weight, "linear")
        before = self._inverse_rate(squares)
        squares.assign_add(gradient**2)
        after = self._inverse_rate(squares)
        shrinkage = 2 * self.l2_shrinkage_regularization_strength
        linear.assign_add(gradient + (shrinkage - (after - before) / rate) * weight)
        l1, l2 = self.l1_regularization_strength, self.l2_regularization_strength
        weight.assign(-ops.soft_shrink(linear, l1) / ((after + self.beta) / rate + 2 * l2))

    def _inverse_rate(self, squares: Tensor) -> Tensor:
        """Two of these are subtracted, so the usual case takes the exact root."""
        power = -self.learning_rate_power
        return ops.sqrt(squares) if power == 0.5 else squares**power


def _or_default(epsilon: float | None) -> float:
    return EPSILON if epsilon is None else epsilon


def _update_average(average: Variable, value: Tensor, decay: float) -> Tensor:
    """Move a running average towards `value`, and return it."""
    average.assign_add((value - average) * (1 - decay))
    return average.value
