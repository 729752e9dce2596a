"""Tensors that last from one step to the next."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import denselet  # For the public ops and initializers, which are found by name.
from denselet.core import trace
from denselet.core.symbolic import KerasTensor
from denselet.core.tensor import Operand, Tensor, as_tensor, matrix_shape, require_float32
from denselet.engine.graph import Node
from denselet.engine.memory import Counter, Matrix, Total


class Variable(Tensor):
    """A weight, or any other number that may change without a new compile.

    In a trace, `assign` joins the step being recorded, and later reads see the new value.
    """

    shape: tuple[int, ...]
    # These multiply the optimizer's learning rate and weight decay, for this weight alone.
    rate_factor = decay_factor = 1.0

    def __init__(
        self,
        value: ArrayLike,
        name: str = "variable",
        trainable: bool = True,
        regularizer: Callable[[Tensor], Tensor] | None = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        array = np.asarray(value)
        self.matrix = Matrix(array.reshape(matrix_shape(array.shape)[:2]))
        super().__init__(self.matrix.read(), array.shape)
        self.name = self.path = name
        self.trainable = trainable
        self.regularizer = regularizer
        self.constraint = constraint

    @property
    def node(self) -> Node:
        if recording := trace.active():
            return recording.assigned.get(self.matrix, self._node)
        return Matrix(self.matrix.values).read()  # What is computed later must not see updates.

    @property
    def value(self) -> Tensor:
        return Tensor(self.node, self.shape)

    def numpy(self) -> NDArray[Any]:
        return self.matrix.values.copy().reshape(self.shape)[()]

    def assign(self, value: Operand) -> None:
        shape = value.shape if isinstance(value, Tensor) else np.shape(value)
        if shape != self.shape:
            raise ValueError(
                f"Expected a value of shape {self.shape} for {self.path}, but got {shape}."
            )
        if recording := trace.active():
            recording.assigned[self.matrix] = as_tensor(value).node
        else:
            self.matrix.values[...] = np.reshape(np.asarray(value), self.matrix.values.shape)

    def assign_add(self, value: Operand) -> None:
        self.assign(self + value)

    def assign_sub(self, value: Operand) -> None:
        self.assign(self - value)

    def __getitem__(self, key: Any) -> Tensor:
        part = super().__getitem__(key)
        return part if isinstance(part, KerasTensor) else VariableSlice(part, self, key)


class VariableSlice(Tensor):
    """`variable[key]`, which can be assigned to as in TensorFlow."""

    def __init__(self, part: Tensor, variable: Variable, key: Any) -> None:
        super().__init__(part.node, part.shape)
        self._variable, self._key = variable, key

    def assign(self, value: Operand) -> Variable:
        whole, value = self._variable, as_tensor(value)
        if value.shape not in (self.shape, ()):
            raise ValueError(
                f"Expected one number or a value of shape {self.shape} for this part of "
                f"{whole.path}, but got {value.shape}."
            )
        sources = np.full(whole.shape, -1)  # Where in `value` each entry comes from, if it does.
        sources[self._key] = np.arange(value.matrix_size).reshape(np.array(value.shape, int))
        values = denselet.ops.take(denselet.ops.ravel(value), np.maximum(sources, 0))
        whole.assign(denselet.ops.where(sources >= 0, values, whole))
        return whole


class Setting:
    """An attribute that compiled code reads as it runs, so that a new value needs no compile.

    With `rate = Setting(...)` in a class, `rate` is a float and formulas use the tensor `_rate`.
    """

    def __init__(self, what: str, low: float = -np.inf, high: float = np.inf) -> None:
        self.what, self.low, self.high = what, low, high

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else getattr(instance, f"_given_{self.name}")

    def __set__(self, instance: object, value: Any) -> None:
        is_number = np.ndim(value) == 0 and np.asarray(value).dtype.kind in "iuf"
        if not (is_number and np.isfinite(value) and self.low <= value <= self.high):
            raise ValueError(f"Expected {self.what}, but got {value!r}.")
        state = vars(instance)
        state[f"_given_{self.name}"] = float(value)
        with trace.paused():
            state.setdefault(f"_{self.name}", Variable(0.0, self.name, False)).assign(value)


class FreeVariable(Variable):
    """`keras.Variable`. A layer that holds one in an attribute counts it among its weights."""

    def __init__(
        self,
        initializer: Any,
        shape: tuple[int, ...] | None = None,
        dtype: object = None,
        trainable: bool = True,
        name: str | None = None,
    ) -> None:
        require_float32(dtype)
        if isinstance(initializer, str | type):
            initializer = denselet.initializers.get(initializer)
        if callable(initializer) and shape is None:
            raise ValueError("Expected a `shape` for the initializer to fill, but got none.")
        with trace.paused():
            values = np.asarray(initializer(shape) if callable(initializer) else initializer)
        super().__init__(values, name or "variable", trainable)


class StepCount(Tensor):
    """How many steps have been taken, counted exactly."""

    dtype = "int64"

    def __init__(self) -> None:
        self.counter = Counter(0)
        super().__init__(self.counter.read(), ())

    def numpy(self) -> NDArray[Any]:
        return self.counter.values.copy().reshape(())[()]

    def assign(self, value: ArrayLike) -> None:
        self.counter.values[...] = value

    def advance(self) -> None:
        trace.perform(self.counter.advance())


class Tally:
    """A sum over all batches since the last `reset`, with one entry for each of `size` things."""

    def __init__(self, size: int = 1) -> None:
        self.total = Total(np.zeros(size))

    def add(self, value: Operand) -> None:
        size = self.total.shape.columns
        trace.perform(self.total.add(denselet.ops.reshape(value, (size,)).node))

    def reset(self) -> None:
        self.total.storage.fill(0)

    def item(self) -> float:
        return float(self.total.storage.item(0))

    def numpy(self) -> NDArray[np.float64]:
        return np.array(self.total.values[0])
