"""The layers that nearly every network has."""

from collections.abc import Sequence
from typing import Any

from denselet import activations, initializers, random
from denselet.core.tensor import Dims, Tensor
from denselet.core.variable import Variable
from denselet.layers.layer import Layer, catalog, positive_integer


@catalog.register()
class Dense(Layer):
    """activation(inputs @ kernel + bias), along the last axis."""

    def __init__(
        self,
        units: int,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units = positive_integer("units", units)
        self.activation = activations.get(activation)
        self.use_bias = use_bias
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.bias_initializer = initializers.get(bias_initializer)
        self.bias: Variable | None = None

    def build(self, input_shape: Dims) -> None:
        width = input_shape[-1]
        if len(input_shape) < 2 or not isinstance(width, int):
            raise ValueError(
                f"{self.name} expected one input of shape (rows, features), but got {input_shape}."
            )
        self.kernel = self.add_weight((width, self.units), self.kernel_initializer, name="kernel")
        if self.use_bias:
            self.bias = self.add_weight((self.units,), self.bias_initializer, name="bias")

    def call(self, inputs: Tensor) -> Tensor:
        if inputs.shape[-1] != self.kernel.shape[0]:
            raise ValueError(
                f"{self.name} was built for {self.kernel.shape[0]} features, "
                f"but got an input of shape {inputs.shape}."
            )
        outputs = inputs @ self.kernel
        return self.activation(outputs if self.bias is None else outputs + self.bias)


@catalog.register()
class Activation(Layer):
    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: Tensor) -> Tensor:
        return self.activation(inputs)


@catalog.register()
class Dropout(Layer):
    """In training, zero a share `rate` of the values and scale up the rest."""

    def __init__(
        self,
        rate: float,
        noise_shape: Sequence[int | None] | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._rate = Variable(0.0, "rate", trainable=False)
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed
        self.seed_generator = random.SeedGenerator(seed)

    @property
    def rate(self) -> float:
        return float(str(self._rate.numpy()))  # 0.1 as it was given, not 0.10000000149.

    @rate.setter
    def rate(self, rate: float) -> None:
        if not 0 <= rate <= 1:
            raise ValueError(f"Expected a dropout rate from 0 to 1, but got {rate}.")
        self._rate.assign(rate)

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not training:
            return inputs
        return random.dropout(inputs, self._rate, self.noise_shape, self.seed_generator)
