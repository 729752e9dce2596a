"""`keras.backend`: Keras 2's names for the ops, in which many users' losses are written."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import denselet  # For `denselet.Model`, which is loaded on first use.
from denselet import ops, random
from denselet._catalog import forget_names
from denselet.compat.imports import module_getattr
from denselet.core import nest
from denselet.core.tensor import (
    EPSILON,
    Dims,
    Operand,
    Tensor,
    as_tensor,
    known_size,
    require_float32,
)
from denselet.core.variable import FreeVariable
from denselet.ops.shapes import Axes

Variable = FreeVariable

_RENAMED = {
    "pow": "power",
    "flatten": "ravel",
    "permute_dimensions": "transpose",
    "repeat_elements": "repeat",
    "reverse": "flip",
    "eval": "convert_to_numpy",
}


def _op_called(name: str) -> Any:
    """What is not defined below works as the op of the same name does."""
    if (op_name := _RENAMED.get(name, name)) not in ops.__all__:
        raise AttributeError(name)
    return getattr(ops, op_name)


__getattr__ = module_getattr(__name__, _op_called)


def backend() -> str:
    return "denselet"


def epsilon() -> float:
    return EPSILON


def floatx() -> str:
    return "float32"


def set_floatx(value: str) -> None:
    require_float32(value)


def image_data_format() -> str:
    return "channels_last"


def clear_session(free_memory: bool = True) -> None:
    """Number layers from the start again. A model's memory goes with the model in any case."""
    forget_names()


def set_session(session: object) -> None:
    """A session only told TensorFlow how to run."""


def function(inputs: Any, outputs: Any) -> Callable[[Any], Any]:
    """Compute some of a model's tensors from others, as in looking at a hidden layer."""
    model = denselet.Model(inputs, nest.flatten(outputs), name="function")
    return lambda x: nest.pack_like(outputs, nest.flatten(model.predict_on_batch(x)))


def constant(
    value: Operand,
    dtype: object = None,
    shape: Sequence[int] | None = None,
    name: str | None = None,
) -> Tensor:
    x = ops.convert_to_tensor(value, dtype)
    if shape is None:
        return x
    return ops.reshape(x, shape) if x.ndim else ops.broadcast_to(x, shape)


def variable(value: Any, dtype: object = None, name: str | None = None) -> FreeVariable:
    return FreeVariable(value, dtype=dtype, name=name)


def get_value(x: Any) -> Any:
    return x.numpy() if isinstance(x, Tensor) else x


def set_value(x: Any, value: Operand) -> None:
    x.assign(value)


def cast_to_floatx(x: Operand) -> Tensor | NDArray[np.float32]:
    return ops.cast(x, "float32") if isinstance(x, Tensor) else np.asarray(x, np.float32)


def dtype(x: Operand) -> str:
    return as_tensor(x).dtype


def int_shape(x: Operand) -> Dims:
    return as_tensor(x).shape


def count_params(x: Operand) -> int:
    return known_size(int_shape(x))


def sqrt(x: Operand) -> Tensor:
    """Unlike `ops.sqrt`, this takes a negative number for 0."""
    return ops.sqrt(ops.maximum(x, 0))


def clip(x: Operand, min_value: Operand | None, max_value: Operand | None) -> Tensor:
    low = -np.inf if min_value is None else min_value
    return ops.clip(x, low, np.inf if max_value is None else max_value)


def switch(condition: Operand, then_expression: Any, else_expression: Any) -> Tensor:
    """The condition lines up with the first axes, not with the last."""
    yes, no = (x() if callable(x) else x for x in (then_expression, else_expression))
    while 0 < ops.ndim(condition) < max(ops.ndim(yes), ops.ndim(no)):
        condition = ops.expand_dims(condition, -1)
    return ops.where(condition, yes, no)


def concatenate(tensors: Sequence[Operand], axis: int = -1) -> Tensor:
    return ops.concatenate(tensors, axis)


def expand_dims(x: Operand, axis: int = -1) -> Tensor:
    return ops.expand_dims(x, axis)


def argmax(x: Operand, axis: int = -1) -> Tensor:
    return ops.argmax(x, axis)


def argmin(x: Operand, axis: int = -1) -> Tensor:
    return ops.argmin(x, axis)


def cumsum(x: Operand, axis: int = 0) -> Tensor:
    return ops.cumsum(x, axis)


def reshape(x: Operand, shape: Sequence[Any]) -> Tensor:
    return ops.reshape(x, shape)


def batch_flatten(x: Operand) -> Tensor:
    rows, *rest = int_shape(x)
    return ops.reshape(x, (rows, known_size(tuple(rest))))


def repeat(x: Operand, n: int) -> Tensor:
    return ops.repeat(ops.expand_dims(x, 1), n, axis=1)


def gather(reference: Operand, indices: Operand) -> Tensor:
    return ops.take(reference, indices, axis=0)


def l2_normalize(x: Operand, axis: Axes = None) -> Tensor:
    return x * ops.rsqrt(ops.maximum(ops.sum(ops.square(x), axis, keepdims=True), 1e-12))


def relu(
    x: Operand, alpha: float = 0.0, max_value: float | None = None, threshold: float = 0.0
) -> Tensor:
    return ops.relu(x, alpha, max_value, threshold)


def hard_sigmoid(x: Operand) -> Tensor:
    """Keras 2's slope, which is steeper than that of `ops.hard_sigmoid`."""
    return ops.clip(as_tensor(x) * 0.2 + 0.5, 0, 1)


def dropout(
    x: Operand, level: float, noise_shape: Sequence[int] | None = None, seed: int | None = None
) -> Tensor:
    return random.dropout(x, level, noise_shape, random.SeedGenerator(seed))


def random_normal(
    shape: Sequence[Any],
    mean: float = 0.0,
    stddev: float = 1.0,
    dtype: object = None,
    seed: int | None = None,
) -> Tensor:
    return random.normal(shape, mean, stddev, dtype, random.SeedGenerator(seed))


def random_uniform(
    shape: Sequence[Any],
    minval: float = 0.0,
    maxval: float = 1.0,
    dtype: object = None,
    seed: int | None = None,
) -> Tensor:
    return random.uniform(shape, minval, maxval, dtype, random.SeedGenerator(seed))
