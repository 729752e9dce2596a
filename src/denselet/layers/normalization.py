"""Layers that shift and scale their input."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike

from denselet import constraints, initializers, ops, regularizers
from denselet.compat.imports import module_getattr
from denselet.core.tensor import EPSILON, Dims, Operand, Tensor
from denselet.core.variable import Variable
from denselet.data.rows import checked
from denselet.layers.layer import Layer, catalog


class _AlongAxes(Layer):
    """A layer with one number of each kind for every position along `axis`."""

    axis: Any

    def _axes(self, rank: int) -> list[int]:
        return sorted(normalize_axis_tuple(() if self.axis is None else self.axis, rank))

    def _other_axes(self, rank: int) -> list[int]:
        return [axis for axis in range(rank) if axis not in self._axes(rank)]

    def _weight_shape(self, input_shape: Dims) -> Dims:
        shape = tuple(input_shape[axis] for axis in self._axes(len(input_shape)))
        if None in shape:
            raise ValueError(
                f"{self.name} expected axis={self.axis} to be an axis of features, but it is the "
                f"batch axis of shape {input_shape}."
            )
        return shape

    def _broadcast(self, weight: Tensor, x: Tensor) -> Tensor:
        """Line a weight up with the axes of `x` that it belongs to."""
        if weight.shape != self._weight_shape(x.shape):
            raise ValueError(
                f"{self.name} was built for {weight.shape} features along axis {self.axis}, "
                f"but got an input of shape {x.shape}."
            )
        axes = self._axes(x.ndim)
        return ops.reshape(weight, [size if i in axes else 1 for i, size in enumerate(x.shape)])


class _Standardizing(_AlongAxes):
    """gamma * (x - mean) / sqrt(variance + epsilon) + beta, in the shape of the input.

    Args:
        axis (int or list of int, default -1): Where the features are.
        epsilon (float, default 1e-3): Keeps a variance of 0 from dividing by zero.
        center, scale (bool, default True): Whether to learn beta, and gamma.
        momentum (float, default 0.99): The decay of `BatchNormalization`'s moving averages.
    """

    def __init__(
        self,
        axis: int | Sequence[int],
        epsilon: float,
        center: bool,
        scale: bool,
        beta_initializer: Any,
        gamma_initializer: Any,
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.axis, self.epsilon, self.center, self.scale = axis, epsilon, center, scale
        self.beta_initializer = initializers.get(beta_initializer)
        self.gamma_initializer = initializers.get(gamma_initializer)
        self.beta_regularizer = regularizers.get(beta_regularizer)
        self.gamma_regularizer = regularizers.get(gamma_regularizer)
        self.beta_constraint = constraints.get(beta_constraint)
        self.gamma_constraint = constraints.get(gamma_constraint)

    def build(self, input_shape: Dims) -> None:
        shape = self._weight_shape(input_shape)
        self.gamma = self._add_named("gamma", shape) if self.scale else None
        self.beta = self._add_named("beta", shape) if self.center else None

    def _standardize(self, x: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
        y = (x - mean) * ops.rsqrt(variance + self.epsilon)
        y = y if self.gamma is None else y * self._broadcast(self.gamma, x)
        return y if self.beta is None else y + self._broadcast(self.beta, x)


@catalog.register()
class BatchNormalization(_Standardizing):
    """Standardize by the batch in training, and by moving averages otherwise or when frozen."""

    def __init__(
        self,
        axis: int = -1,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        moving_mean_initializer: Any = "zeros",
        moving_variance_initializer: Any = "ones",
        synchronized: bool = False,  # Across devices, of which there is one.
        **kwargs: Any,
    ) -> None:
        super().__init__(
            axis, epsilon, center, scale, beta_initializer, gamma_initializer, **kwargs
        )
        self.momentum, self.synchronized = momentum, synchronized
        self.moving_mean_initializer = initializers.get(moving_mean_initializer)
        self.moving_variance_initializer = initializers.get(moving_variance_initializer)

    def build(self, input_shape: Dims) -> None:
        super().build(input_shape)
        shape = self._weight_shape(input_shape)
        self.moving_mean = self._add_named("moving_mean", shape, trainable=False)
        self.moving_variance = self._add_named("moving_variance", shape, trainable=False)

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        mean: Tensor = self.moving_mean
        variance: Tensor = self.moving_variance
        if training and self.trainable:
            mean, variance = ops.moments(inputs, self._other_axes(inputs.ndim))
            self._update_average(self.moving_mean, mean)
            self._update_average(self.moving_variance, variance)
        return self._standardize(
            inputs, self._broadcast(mean, inputs), self._broadcast(variance, inputs)
        )

    def _update_average(self, moving: Variable, latest: Tensor) -> None:
        moving.assign(moving * self.momentum + latest * (1 - self.momentum))


@catalog.register()
class LayerNormalization(_Standardizing):
    """Standardize each row by its own mean and variance."""

    def __init__(
        self,
        axis: int | Sequence[int] = -1,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        **kwargs: Any,
    ) -> None:
        super().__init__(
            axis, epsilon, center, scale, beta_initializer, gamma_initializer, **kwargs
        )

    def call(self, inputs: Tensor) -> Tensor:
        return self._standardize(inputs, *ops.moments(inputs, self.axis, keepdims=True))


@catalog.register()
class Normalization(_AlongAxes):
    """Standardize by a fixed mean and variance: given here, or learned from data by `adapt`."""

    def __init__(
        self,
        axis: int | Sequence[int] | None = -1,
        mean: ArrayLike | None = None,
        variance: ArrayLike | None = None,
        invert: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if (mean is None) != (variance is None):
            raise ValueError("Expected both `mean` and `variance`, but got only one.")
        self.axis, self.invert = axis, invert
        self.input_mean, self.input_variance = (
            None if given is None else np.asarray(given).tolist() for given in (mean, variance)
        )

    def build(self, input_shape: Dims) -> None:
        shape: Any = self._weight_shape(input_shape)
        axes = self._axes(len(input_shape))
        self._lined_up = [size if i in axes else 1 for i, size in enumerate(input_shape)]
        if self.input_mean is None:
            self.adapt_mean = self.add_weight(shape, "zeros", trainable=False, name="mean")
            self.adapt_variance = self.add_weight(shape, "ones", trainable=False, name="variance")
            self.count = self.add_weight((), "zeros", trainable=False, name="count")
        else:  # Keras keeps given numbers in the config, and not among the weights.
            squeezed = [size for size in shape if size != 1]
            self.adapt_mean, self.adapt_variance = (
                Variable(np.broadcast_to(np.array(given).squeeze(), squeezed).reshape(shape))
                for given in (self.input_mean, self.input_variance)
            )

    def adapt(self, data: Any) -> None:
        if self.input_mean is not None:
            raise ValueError(f"{self.name} was given its mean and variance, so it cannot adapt.")
        array = checked(data, f"the data for {self.name}")
        if array.ndim == 1 and self.built and len(self._lined_up) == 2:
            array = array[:, None]
        if not self.built:
            self.build((None, *array.shape[1:]))
        others = tuple(self._other_axes(array.ndim))
        self.adapt_mean.assign(array.mean(others, np.float64))
        self.adapt_variance.assign(array.var(others, np.float64))

    @property
    def mean(self) -> Tensor:
        return ops.reshape(self.adapt_mean, self._lined_up)

    @property
    def variance(self) -> Tensor:
        return ops.reshape(self.adapt_variance, self._lined_up)

    def call(self, inputs: Tensor) -> Tensor:
        if inputs.ndim == 1 and self.adapt_mean.shape == (1,):
            inputs = ops.expand_dims(inputs, -1)
        mean = self._broadcast(self.adapt_mean, inputs)
        stddev = ops.maximum(ops.sqrt(self._broadcast(self.adapt_variance, inputs)), EPSILON)
        return inputs * stddev + mean if self.invert else (inputs - mean) / stddev

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"mean": self.input_mean, "variance": self.input_variance}


@catalog.register()
class Rescaling(Layer):
    """inputs * scale + offset."""

    def __init__(self, scale: Operand, offset: Operand = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale, self.offset = np.asarray(scale).tolist(), np.asarray(offset).tolist()

    def call(self, inputs: Tensor) -> Tensor:
        return ops.add(ops.multiply(inputs, self.scale), self.offset)


@catalog.register()
class UnitNormalization(Layer):
    """Scale each row to a length of 1."""

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Tensor) -> Tensor:
        return ops.normalize(inputs, self.axis, epsilon=1e-12)


__getattr__ = module_getattr(__name__)
