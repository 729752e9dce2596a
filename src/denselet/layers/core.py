"""The layers that nearly every network has."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from denselet import activations, constraints, initializers, ops, regularizers
from denselet._arguments import positive_integer
from denselet.compat.imports import module_getattr
from denselet.core import trace
from denselet.core.tensor import Dims, Tensor
from denselet.core.variable import Variable
from denselet.layers.layer import Layer, catalog
from denselet.ops.shapes import look_up


@catalog.register()
class Dense(Layer):
    """activation(inputs @ kernel + bias), from shape (rows, ..., features) to (rows, ..., units).

    Args:
        units (int): The number of outputs.
        activation (str, function or Layer, default None): None is linear.
        use_bias (bool, default True): The bias starts as zeros, and the kernel Glorot-uniform.
    """

    def __init__(
        self,
        units: int,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self.units = positive_integer("units", units)
        self.activation = activations.get(activation)
        self.use_bias = use_bias
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.bias_initializer = initializers.get(bias_initializer)
        self.kernel_regularizer = regularizers.get(kernel_regularizer)
        self.bias_regularizer = regularizers.get(bias_regularizer)
        self.kernel_constraint = constraints.get(kernel_constraint)
        self.bias_constraint = constraints.get(bias_constraint)
        self.bias: Variable | None = None

    def build(self, input_shape: Dims) -> None:
        width = input_shape[-1]
        if len(input_shape) < 2 or not isinstance(width, int):
            raise ValueError(
                f"{self.name} expected one input of shape (rows, features), but got {input_shape}."
            )
        self.kernel = self._add_named("kernel", (width, self.units))
        if self.use_bias:
            self.bias = self._add_named("bias", (self.units,))

    def call(self, inputs: Tensor) -> Tensor:
        if inputs.shape[-1] != self.kernel.shape[0]:
            raise ValueError(
                f"{self.name} was built for {self.kernel.shape[0]} features, "
                f"but got an input of shape {inputs.shape}."
            )
        allow_bfloat16 = self.dtype_policy.compute_dtype == "bfloat16"
        outputs = ops.matmul(inputs, self.kernel, allow_bfloat16=allow_bfloat16)
        return self.activation(outputs if self.bias is None else outputs + self.bias)


@catalog.register()
class Activation(Layer):
    """Apply `activation` (str, function or Layer) to an input of any shape."""

    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: Tensor) -> Tensor:
        return self.activation(inputs)


@catalog.register()
class Embedding(Layer):
    """A learned vector for each category: shape (rows, ...) becomes (rows, ..., output_dim).

    Args:
        input_dim (int): The number of categories, which are numbered from 0.
        output_dim (int): The length of each vector.
        weights (array of shape (input_dim, output_dim), default None): Initial vectors.
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        embeddings_constraint: Any = None,
        mask_zero: bool = False,
        weights: Any = None,
        input_length: int | None = None,
        **kwargs: Any,
    ) -> None:
        if mask_zero:
            raise ValueError("Denselet has no masking, which is for sequences. Drop `mask_zero`.")
        if input_length is not None:
            kwargs.setdefault("input_shape", (input_length,))
        super().__init__(weights=[weights] if hasattr(weights, "shape") else weights, **kwargs)
        self.input_dim = positive_integer("input_dim", input_dim)
        self.output_dim = positive_integer("output_dim", output_dim)
        self.embeddings_initializer = initializers.get(embeddings_initializer)
        self.embeddings_regularizer = regularizers.get(embeddings_regularizer)
        self.embeddings_constraint = constraints.get(embeddings_constraint)
        self.mask_zero = mask_zero
        if weights is not None:
            self.build()

    def build(self, input_shape: Dims | None = None) -> None:
        if not self.built:
            self.embeddings = self._add_named("embeddings", (self.input_dim, self.output_dim))

    def call(self, inputs: Tensor) -> Tensor:
        advice = "Number the categories from 0, and make `input_dim` the largest number plus 1."
        check = trace.IndexCheck(inputs, self.input_dim, f"indices for {self.name}", advice)
        trace.current().checks.append(check)
        return look_up(self.embeddings, inputs)


@catalog.register()
class Identity(Layer):
    def call(self, inputs: Any) -> Any:
        return inputs


@catalog.register()
class Lambda(Layer):
    """Compute `function(inputs, **arguments)` with operators and `keras.ops`, as a layer."""

    def __init__(
        self,
        function: Callable[..., Any],
        output_shape: Any = None,
        arguments: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not callable(function):
            raise TypeError(f"Expected a function, but got {function!r}.")
        self.function, self.arguments = function, dict(arguments or {})

    def call(self, inputs: Any, training: bool = False) -> Any:
        asks = "training" in inspect.signature(self.function).parameters
        return self.function(inputs, **self.arguments | ({"training": training} if asks else {}))


__getattr__ = module_getattr(__name__)
