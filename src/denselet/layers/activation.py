"""Activations that have settings or weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from denselet import constraints, initializers, ops, regularizers
from denselet._arguments import not_negative
from denselet.core.tensor import Dims, Tensor
from denselet.layers.layer import Layer, catalog
from denselet.ops.shapes import Axes


@catalog.register()
class ReLU(Layer):
    """min(x, max_value) above `threshold`, and negative_slope * (x - threshold) below it."""

    def __init__(
        self,
        max_value: float | None = None,
        negative_slope: float = 0.0,
        threshold: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.max_value = None if max_value is None else not_negative("max_value", max_value)
        self.negative_slope = not_negative("negative_slope", negative_slope)
        self.threshold = not_negative("threshold", threshold)

    def call(self, inputs: Tensor) -> Tensor:
        return ops.relu(inputs, self.negative_slope, self.max_value, self.threshold)


@catalog.register()
class LeakyReLU(Layer):
    """x where it is positive, and x * `negative_slope` (float, default 0.3) elsewhere."""

    def __init__(self, negative_slope: float = 0.3, **kwargs: Any) -> None:
        self.negative_slope = not_negative("negative_slope", negative_slope)
        super().__init__(**kwargs)

    def call(self, inputs: Tensor) -> Tensor:
        return ops.leaky_relu(inputs, self.negative_slope)


@catalog.register()
class PReLU(Layer):
    """A leaky relu that learns its slopes."""

    def __init__(
        self,
        alpha_initializer: Any = "zeros",
        alpha_regularizer: Any = None,
        alpha_constraint: Any = None,
        shared_axes: int | Sequence[int] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.alpha_initializer = initializers.get(alpha_initializer)
        self.alpha_regularizer = regularizers.get(alpha_regularizer)
        self.alpha_constraint = constraints.get(alpha_constraint)
        self.shared_axes = None if shared_axes is None else np.atleast_1d(shared_axes).tolist()

    def build(self, input_shape: Dims) -> None:
        shape = list(input_shape[1:])
        for axis in self.shared_axes or ():
            shape[axis - 1] = 1
        self.alpha = self._add_named("alpha", shape)

    def call(self, inputs: Tensor) -> Tensor:
        return ops.relu(inputs) - self.alpha * ops.relu(-inputs)


@catalog.register()
class ELU(Layer):
    """x where it is positive, and (exp(x) - 1) * `alpha` (float, default 1.0) elsewhere."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.alpha = alpha

    def call(self, inputs: Tensor) -> Tensor:
        return ops.elu(inputs, self.alpha)


@catalog.register()
class Softmax(Layer):
    """Probabilities that sum to 1 along `axis` (int or list of int, default -1)."""

    def __init__(self, axis: Axes = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Tensor) -> Tensor:
        return ops.softmax(inputs, self.axis)
