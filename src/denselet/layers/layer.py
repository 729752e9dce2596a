"""The base of every layer and model: weights, and a formula that uses them."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from denselet import initializers
from denselet._catalog import Catalog, Configurable, snake_case, unique_name
from denselet.core import nest, trace
from denselet.core.symbolic import Call
from denselet.core.tensor import Dims, known_size
from denselet.core.variable import Variable

catalog = Catalog("layer")

MAX_WEIGHT_SIZE = 2**30


class Layer(Configurable):
    """Subclass this: make weights in `build(input_shape)`, and write a formula in `call`."""

    def __init__(
        self,
        *,
        name: str | None = None,
        trainable: bool = True,
        dtype: object = None,
        input_shape: Sequence[int] | None = None,
        input_dim: int | None = None,
    ) -> None:
        require_float32(dtype)
        self.name = name or unique_name(snake_case(type(self).__name__))
        self.built = False
        self._trainable = trainable
        self._own_weights: list[Variable] = []
        self._calls: list[Call] = []
        self._declared_shape = input_shape if input_dim is None else (input_dim,)

    def build(self, input_shape: Any) -> None:
        """Make the weights, now that the input's shape is known."""

    def call(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a `call` method.")

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if trace.active():
            return self._trace(inputs, *args, **kwargs)
        if (call := Call(self, (inputs, *args), kwargs)).inputs:
            outputs = call.record()
            self._calls.append(call)
            return outputs
        from denselet.training.eager import call_now

        return call_now(self, inputs, *args, **kwargs)

    def _trace(self, inputs: Any, *args: Any, training: bool | None = None, **kwargs: Any) -> Any:
        if not self.built:
            with trace.paused():
                self.build(nest.map_leaves(lambda x: x.shape, inputs))
            self.built = True
        recording = trace.current()
        outer = recording.training
        recording.training = outer if training is None else training  # Inner layers follow.
        if "training" in inspect.signature(self.call).parameters:
            kwargs["training"] = recording.training
        try:
            return self.call(inputs, *args, **kwargs)
        finally:
            recording.training = outer

    def add_weight(
        self,
        shape: Sequence[int] = (),
        initializer: Any = "glorot_uniform",
        trainable: bool = True,
        name: str | None = None,
    ) -> Variable:
        shape = tuple(map(int, shape))
        if not 0 < known_size(shape) <= MAX_WEIGHT_SIZE:
            raise ValueError(
                f"Expected a weight of 1 to {MAX_WEIGHT_SIZE:,} values, but {self.name} asks for "
                f"shape {shape}."
            )
        with trace.paused():
            values = np.asarray(initializers.get(initializer)(shape, dtype="float32"))
        if values.shape != shape:
            raise ValueError(f"Expected the initializer to give {shape}, but got {values.shape}.")
        weight = Variable(values, name or "variable", trainable)
        weight.path = f"{self.name}/{weight.name}"
        self._own_weights.append(weight)
        return weight

    @property
    def layers(self) -> list["Layer"]:
        """The layers that this one holds in its attributes."""
        found = _within(value for key, value in vars(self).items() if key != "_calls")
        return list(dict.fromkeys(found))

    @property
    def weights(self) -> list[Variable]:
        own = sorted(self._own_weights, key=lambda weight: not weight.trainable)
        return list(dict.fromkeys(own + [w for layer in self.layers for w in layer.weights]))

    @property
    def trainable_weights(self) -> list[Variable]:
        if not self.trainable:
            return []
        own = [weight for weight in self._own_weights if weight.trainable]
        inner = [weight for layer in self.layers for weight in layer.trainable_weights]
        return list(dict.fromkeys(own + inner))

    @property
    def non_trainable_weights(self) -> list[Variable]:
        trainable = set(self.trainable_weights)
        return [weight for weight in self.weights if weight not in trainable]

    @property
    def trainable(self) -> bool:
        return self._trainable

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self._trainable = bool(trainable)
        for layer in self.layers:
            layer.trainable = trainable

    def get_weights(self) -> list[NDArray[np.float32]]:
        return [weight.numpy() for weight in self.weights]

    def set_weights(self, weights: Iterable[ArrayLike]) -> None:
        """Replace all the weights or, if any does not fit, none."""
        arrays = [np.asarray(values, np.float32) for values in weights]
        wanted, given = [w.shape for w in self.weights], [array.shape for array in arrays]
        if wanted != given:
            advice = "" if self.built else " It is not built yet: give it an `Input` first."
            raise ValueError(
                f"{self.name} expected weights of shapes {wanted}, but got {given}.{advice}"
            )
        for weight, array in zip(self.weights, arrays, strict=True):
            weight.assign(array)

    def count_params(self) -> int:
        if not self.built:
            raise ValueError(f"{self.name} has no weights until the shape of its input is known.")
        return sum(known_size(weight.shape) for weight in self.weights)

    @property
    def input(self) -> Any:
        return self._first_call().args[0]

    @property
    def output(self) -> Any:
        return self._first_call().outputs

    @property
    def input_shape(self) -> Dims | Any:
        return nest.map_leaves(lambda x: x.shape, self.input)

    @property
    def output_shape(self) -> Dims | Any:
        return nest.map_leaves(lambda x: x.shape, self.output)

    def _first_call(self) -> Call:
        if not self._calls:
            raise AttributeError(f"{self.name} is not connected to an `Input` yet.")
        return self._calls[0]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}, built={self.built}>"


def require_float32(dtype: object) -> None:
    if dtype is not None and str(getattr(dtype, "__name__", dtype)) != "float32":
        raise ValueError(f"Denselet computes in float32, but dtype={dtype!r} was asked for.")


def positive_integer(name: str, value: Any) -> int:
    if not isinstance(value, int | np.integer) or value < 1:
        raise ValueError(f"Expected `{name}` to be a whole number above 0, but got {value!r}.")
    return int(value)


def _within(values: Iterable[Any]) -> Iterable[Layer]:
    for value in values:
        if isinstance(value, Layer):
            yield value
        elif isinstance(value, list | tuple | dict):
            yield from _within(value.values() if isinstance(value, dict) else value)
