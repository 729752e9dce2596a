"""Layers that hold back overfitting. Those that add noise do so only in training."""

from collections.abc import Sequence
from typing import Any

from denselet import ops, random, regularizers
from denselet.core.tensor import Tensor
from denselet.core.variable import Setting
from denselet.layers.input_spec import InputSpec
from denselet.layers.layer import Layer, catalog

_SELU_FLOOR = -1.7580993408473766  # What selu gives for very negative input.


class _Noise(Layer):
    def __init__(self, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.seed, self.seed_generator = seed, random.SeedGenerator(seed)

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        return self._add_noise(inputs) if training else inputs

    def _add_noise(self, x: Tensor) -> Tensor:
        raise NotImplementedError


@catalog.register()
class Dropout(_Noise):
    """In training, set some values to 0 and scale up the rest.

    Args:
        rate (float): The fraction to drop, from 0 to 1.
        noise_shape (tuple, default None): The mask's shape. Along a 1, values share a draw.
        seed (int, default None): None draws one from `set_random_seed`'s stream.
    """

    rate = Setting("a dropout rate from 0 to 1", 0, 1)
    _rate: Tensor

    def __init__(
        self,
        rate: float,
        noise_shape: Sequence[int | None] | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(seed, **kwargs)
        self.rate, self.noise_shape = rate, noise_shape

    def _add_noise(self, x: Tensor) -> Tensor:
        return random.dropout(x, self._rate, self.noise_shape, self.seed_generator)


@catalog.register()
class SpatialDropout1D(Dropout):
    """Drop a feature from all the embeddings of a row at once."""

    input_spec = InputSpec(ndim=3)
    _not_in_config = (*Layer._not_in_config, "noise_shape", "trainable")  # Keras's takes neither.

    def __init__(self, rate: float, seed: int | None = None, **kwargs: Any) -> None:
        kwargs["noise_shape"] = (None, 1, None)  # Keras 2's files have it too, as None.
        super().__init__(rate, seed=seed, **kwargs)


@catalog.register()
class AlphaDropout(Dropout):
    """Dropout for selu networks, which keeps a mean of 0 and a variance of 1."""

    def _add_noise(self, x: Tensor) -> Tensor:
        kept, rate = super()._add_noise(ops.ones_like(x)), self._rate
        scale = ops.rsqrt((1 - rate) * (1 + rate * _SELU_FLOOR**2))
        return scale * (ops.where(kept, x, _SELU_FLOOR) - _SELU_FLOOR * rate)


@catalog.register()
class GaussianDropout(_Noise):
    """Multiply by normal noise with the mean and variance of dropout's."""

    rate = Setting("a dropout rate from 0 to 1", 0, 1)
    _rate: Tensor

    def __init__(self, rate: float, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(seed, **kwargs)
        self.rate = rate

    def _add_noise(self, x: Tensor) -> Tensor:
        stddev = ops.sqrt(self._rate / (1 - self._rate))
        return x * random.normal(x.shape, 1, stddev, seed=self.seed_generator)


@catalog.register()
class GaussianNoise(_Noise):
    """Add normal noise."""

    stddev = Setting("`stddev` as a number, 0 or more", 0)
    _stddev: Tensor

    def __init__(self, stddev: float, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(seed, **kwargs)
        self.stddev = stddev

    def _add_noise(self, x: Tensor) -> Tensor:
        return random.normal(x.shape, x, self._stddev, seed=self.seed_generator)


@catalog.register()
class ActivityRegularization(Layer):
    """Pass the input on, and add a penalty on its size to the loss."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0, **kwargs: Any) -> None:
        kwargs.setdefault("activity_regularizer", regularizers.L1L2(l1, l2))
        super().__init__(**kwargs)
        self.l1, self.l2 = l1, l2

    def call(self, inputs: Tensor) -> Tensor:
        return inputs
