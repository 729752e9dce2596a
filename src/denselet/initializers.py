"""Initializers: how a layer's weights are filled before training."""

from __future__ import annotations  # Naming np.random in a signature would import it.

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from denselet._arguments import one_of
from denselet._catalog import Catalog, Configurable
from denselet._random import next_seed
from denselet.compat.imports import module_getattr

Shape = tuple[int, ...]
Axes = Sequence[int] | None

catalog = Catalog("initializer")
serialize, deserialize = catalog.serialize, catalog.deserialize

# What is left of a unit normal's standard deviation once it is cut off at two sigma.
_TRUNCATED_STDDEV = 0.87962566103423978


def get(identifier: Any) -> Any:
    """Return the initializer for a name, a class, a config or a callable. None stays None."""
    return None if identifier is None else catalog.get(identifier)


class Initializer(Configurable):
    """Base class. Your own initializer overrides `__call__(shape, dtype=None)`."""

    def __call__(self, shape: Sequence[int], dtype: DTypeLike | None = None) -> np.ndarray:
        """Return a new array of `shape`, in float32 unless `dtype` says otherwise."""
        dtype = np.float32 if dtype is None else dtype
        return np.array(self._values(tuple(shape)), dtype, order="C")

    def _values(self, shape: Shape) -> np.ndarray:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(shape, dtype).")


@catalog.register("zero")
class Zeros(Initializer):
    """Every weight is 0."""

    def _values(self, shape: Shape) -> np.ndarray:
        return np.zeros(shape)


@catalog.register("one")
class Ones(Initializer):
    """Every weight is 1."""

    def _values(self, shape: Shape) -> np.ndarray:
        return np.ones(shape)


@catalog.register()
class Constant(Initializer):
    """The weights are `value`: a number, or an array that broadcasts to their shape."""

    def __init__(self, value: ArrayLike = 0.0) -> None:
        self.value = value

    def _values(self, shape: Shape) -> np.ndarray:
        try:
            return np.broadcast_to(self.value, shape)
        except ValueError:
            raise ValueError(
                f"Constant expected a number or an array that fits weights of shape {shape}, "
                f"but got one of shape {np.shape(self.value)}."
            ) from None


@catalog.register("IdentityInitializer")
class Identity(Initializer):
    """A matrix with `gain` on its diagonal and 0 elsewhere."""

    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain

    def _values(self, shape: Shape) -> np.ndarray:
        if len(shape) != 2:
            raise ValueError(f"Identity expected the shape of a matrix, but got {shape}.")
        return self.gain * np.eye(shape[0], shape[1])


class _RandomInitializer(Initializer):
    """As in Keras, one object repeats its draw on equal shapes, even without a `seed`."""

    def __init__(self, seed: int | None = None) -> None:
        if seed is not None and not isinstance(seed, int | np.integer):
            raise ValueError(f"Expected `seed` as an integer or None, but got {seed!r}.")
        self.seed = seed
        self._entropy = next_seed() if seed is None else int(seed) % 2**64

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self._entropy)

    def _truncated_normal(self, mean: float, stddev: float, shape: Shape) -> np.ndarray:
        """Draw from a normal, and draw again whatever lies beyond two sigma."""
        generator = self._generator()
        values = generator.standard_normal(shape)
        while (outliers := np.abs(values) > 2).any():
            values[outliers] = generator.standard_normal(np.count_nonzero(outliers))
        return np.asarray(mean + stddev * values)


@catalog.register("normal")
class RandomNormal(_RandomInitializer):
    """A normal distribution."""

    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None) -> None:
        super().__init__(seed)
        self.mean = mean
        self.stddev = stddev

    def _values(self, shape: Shape) -> np.ndarray:
        return self._generator().normal(self.mean, self.stddev, shape)


@catalog.register()
class TruncatedNormal(RandomNormal):
    """A normal distribution cut off two standard deviations from its mean."""

    def _values(self, shape: Shape) -> np.ndarray:
        return self._truncated_normal(self.mean, self.stddev, shape)


@catalog.register("uniform")
class RandomUniform(_RandomInitializer):
    """A uniform distribution from `minval` to `maxval`."""

    def __init__(
        self, minval: float = -0.05, maxval: float = 0.05, seed: int | None = None
    ) -> None:
        super().__init__(seed)
        self.minval = minval
        self.maxval = maxval

    def _values(self, shape: Shape) -> np.ndarray:
        return self._generator().uniform(self.minval, self.maxval, shape)


@catalog.register("OrthogonalInitializer")
class Orthogonal(_RandomInitializer):
    """A random matrix with orthonormal rows or columns, whichever are fewer, times `gain`."""

    def __init__(self, gain: float = 1.0, seed: int | None = None) -> None:
        super().__init__(seed)
        self.gain = gain

    def _values(self, shape: Shape) -> np.ndarray:
        if len(shape) < 2:
            raise ValueError(f"Orthogonal expected a shape of two or more axes, but got {shape}.")
        rows, columns = math.prod(shape[:-1]), shape[-1]
        tall = self._generator().standard_normal((max(rows, columns), min(rows, columns)))
        q, r = np.linalg.qr(tall)
        signs = np.sign(np.diag(r))  # Left to QR, they would bias the draw.
        basis: np.ndarray = self.gain * signs * q
        return (basis if rows >= columns else basis.T).reshape(shape)


@catalog.register()
class VarianceScaling(_RandomInitializer):
    """Weights of mean 0 and variance `scale / fan`.

    `mode` makes the fan the number of inputs, the number of outputs or their average.
    `input_axes` and `output_axes`, given together, say which axes count as which.
    """

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        input_axes: Axes = None,
        output_axes: Axes = None,
    ) -> None:
        super().__init__(seed)
        distribution = distribution.lower()
        if distribution == "normal":
            distribution = "truncated_normal"
        one_of("mode", mode, ("fan_in", "fan_out", "fan_avg"))
        one_of("distribution", distribution, ("uniform", "truncated_normal", "untruncated_normal"))
        if not scale > 0:
            raise ValueError(f"Expected `scale` above 0, but got {scale}.")
        if (input_axes is None) != (output_axes is None):
            raise ValueError("Expected both `input_axes` and `output_axes`, but got only one.")
        self.scale = scale
        self.mode = mode
        self.distribution = distribution
        self.input_axes = input_axes
        self.output_axes = output_axes

    def _values(self, shape: Shape) -> np.ndarray:
        fan_in, fan_out = self._fans(shape)
        fan = {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}[self.mode]
        stddev = math.sqrt(self.scale / max(fan, 1))
        if self.distribution == "uniform":
            limit = math.sqrt(3) * stddev
            return self._generator().uniform(-limit, limit, shape)
        if self.distribution == "truncated_normal":
            return self._truncated_normal(0, stddev / _TRUNCATED_STDDEV, shape)
        return self._generator().normal(0, stddev, shape)

    def _fans(self, shape: Shape) -> tuple[int, int]:
        if self.input_axes is not None and self.output_axes is not None:
            return (
                math.prod(shape[axis] for axis in self.input_axes),
                math.prod(shape[axis] for axis in self.output_axes),
            )
        if len(shape) < 2:  # A bias: its length serves as both.
            return math.prod(shape), math.prod(shape)
        *window, inputs, outputs = shape
        return math.prod(window) * inputs, math.prod(window) * outputs


class _Preset(VarianceScaling):
    """Variance scaling with a published scale, mode and distribution."""

    _recipe: tuple[float, str, str]

    def __init__(
        self, seed: int | None = None, input_axes: Axes = None, output_axes: Axes = None
    ) -> None:
        super().__init__(*self._recipe, seed, input_axes, output_axes)


@catalog.register()
class GlorotUniform(_Preset):
    """Uniform, with variance 2 / (inputs + outputs) (Glorot and Bengio, 2010)."""

    _recipe = (1.0, "fan_avg", "uniform")


@catalog.register()
class GlorotNormal(_Preset):
    """Truncated normal, with variance 2 / (inputs + outputs) (Glorot and Bengio, 2010)."""

    _recipe = (1.0, "fan_avg", "truncated_normal")


@catalog.register()
class HeUniform(_Preset):
    """Uniform, with variance 2 / inputs (He et al., 2015)."""

    _recipe = (2.0, "fan_in", "uniform")


@catalog.register()
class HeNormal(_Preset):
    """Truncated normal, with variance 2 / inputs (He et al., 2015)."""

    _recipe = (2.0, "fan_in", "truncated_normal")


@catalog.register()
class LecunUniform(_Preset):
    """Uniform, with variance 1 / inputs (LeCun et al., 1998)."""

    _recipe = (1.0, "fan_in", "uniform")


@catalog.register()
class LecunNormal(_Preset):
    """Truncated normal, with variance 1 / inputs (LeCun et al., 1998)."""

    _recipe = (1.0, "fan_in", "truncated_normal")


# Keras offers each class under its lower-case name too.
zeros = Zeros
ones = Ones
constant = Constant
identity = Identity
random_normal = RandomNormal
truncated_normal = TruncatedNormal
random_uniform = RandomUniform
orthogonal = Orthogonal
variance_scaling = VarianceScaling
glorot_uniform = GlorotUniform
glorot_normal = GlorotNormal
he_uniform = HeUniform
he_normal = HeNormal
lecun_uniform = LecunUniform
lecun_normal = LecunNormal

__getattr__ = module_getattr(__name__)
