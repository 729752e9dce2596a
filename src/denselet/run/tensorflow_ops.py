"""TensorFlow's arithmetic, in Denselet's ops. Those written out differ by more than a name."""

import inspect
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from denselet import activations, backend, ops
from denselet._arguments import one_of
from denselet.core.tensor import Operand, Tensor, as_tensor, dtype_name
from denselet.ops.shapes import Axes
from denselet.ops.sorting import TopK

_SAME_IN_OPS = """abs add broadcast_to cast ceil convert_to_tensor cos cosh count_nonzero divide
    divide_no_nan einsum equal erf exp expand_dims expm1 eye floor greater greater_equal less
    less_equal linspace log log1p log_sigmoid logical_and logical_not logical_or maximum minimum mod
    multiply negative not_equal one_hot ones ones_like reciprocal repeat reshape round rsqrt shape
    sigmoid sign sin sinh size softplus sqrt square squeeze stack stop_gradient subtract tan tanh
    tensordot tile transpose unstack where zeros zeros_like"""
_REDUCTIONS = "all any logsumexp max mean min prod std sum"

_RENAMED = {
    "concat": "concatenate",
    "fill": "full",
    "identity": "convert_to_tensor",
    "is_finite": "isfinite",
    "is_inf": "isinf",
    "is_nan": "isnan",
    "pow": "power",
    "range": "arange",
    "rank": "ndim",
    "reduce_variance": "var",
    **{f"reduce_{name}": name for name in _REDUCTIONS.split()},
}

_ACTIVATIONS = """elu gelu leaky_relu log_softmax relu relu6 selu sigmoid silu softmax softplus
    softsign swish tanh"""

# TensorFlow's keywords, and those that the ops have in their place.
_KEYWORDS = {
    **dict.fromkeys(("a", "indices", "input", "input_tensor", "tensor", "value"), "x"),
    "delta": "step",
    "depth": "num_classes",
    "keep_dims": "keepdims",
    "limit": "stop",
    "multiples": "repeats",
    "perm": "axes",
    "shape": "newshape",
    "values": "xs",
    "x": "x1",
    "y": "x2",
}


def add_n(inputs: Sequence[Operand]) -> Tensor:
    return sum(map(as_tensor, inputs), start=as_tensor(0))


def argmax(input: Operand, axis: int = 0, output_type: object = "int64") -> Tensor:
    return ops.argmax(input, axis).with_dtype(dtype_name(output_type))


def argmin(input: Operand, axis: int = 0, output_type: object = "int64") -> Tensor:
    return argmax(ops.negative(input), axis, output_type)


def argsort(values: Operand, axis: int = -1, direction: str = "ASCENDING") -> Tensor:
    return ops.argsort(_sign(direction) * as_tensor(values), axis)


def sort(values: Operand, axis: int = -1, direction: str = "ASCENDING") -> Tensor:
    return _sign(direction) * ops.sort(_sign(direction) * as_tensor(values), axis)


def _sign(direction: str) -> int:
    return 1 if one_of("direction", direction, ("ASCENDING", "DESCENDING")) == "ASCENDING" else -1


def top_k(input: Operand, k: int = 1, sorted: bool = True) -> TopK:
    return TopK(*ops.top_k(input, k))


def clip_by_value(t: Operand, clip_value_min: Operand, clip_value_max: Operand) -> Tensor:
    return ops.clip(t, clip_value_min, clip_value_max)


def confusion_matrix(labels: Any, predictions: Any, num_classes: int | None = None) -> Tensor:
    pairs = np.stack([np.ravel(labels), np.ravel(predictions)]).astype(int)
    if pairs.min() < 0:
        raise ValueError(f"Expected classes numbered from 0, but found {pairs.min()}.")
    counts = np.zeros((num_classes or pairs.max() + 1,) * 2)
    np.add.at(counts, tuple(pairs), 1)
    return ops.cast(counts, "int32")


def gather(params: Operand, indices: Operand, *, axis: int = 0) -> Tensor:
    return ops.take(params, indices, axis)


def matmul(a: Operand, b: Operand, transpose_a: bool = False, transpose_b: bool = False) -> Tensor:
    a = ops.swapaxes(a, -1, -2) if transpose_a else a
    return ops.matmul(a, ops.swapaxes(b, -1, -2) if transpose_b else b)


def norm(
    tensor: Operand, ord: float | str = "euclidean", axis: Axes = None, keepdims: bool = False
) -> Tensor:
    return ops.norm(tensor, None if ord == "euclidean" else ord, axis, keepdims)


def split(value: Operand, num_or_size_splits: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    if isinstance(num_or_size_splits, int):
        return ops.split(value, num_or_size_splits, axis)
    rest = ops.shape(value)[axis] - sum(num_or_size_splits) - 1  # What a size of -1 stands for.
    sizes = [rest if size == -1 else size for size in num_or_size_splits]
    return ops.split(value, list(accumulate(sizes[:-1])), axis)


def squared_difference(x: Operand, y: Operand) -> Tensor:
    return ops.square(ops.subtract(x, y))


def xlogy(x: Operand, y: Operand) -> Tensor:
    return x * ops.log(ops.where(x, y, 1))


def bias_add(value: Operand, bias: Operand) -> Tensor:
    return ops.add(value, bias)


def dropout(
    x: Operand, rate: float, noise_shape: Sequence[int] | None = None, seed: int | None = None
) -> Tensor:
    return backend.dropout(x, rate, noise_shape, seed)


def l2_loss(t: Operand) -> Tensor:
    return ops.sum(ops.square(t)) / 2


def softmax_cross_entropy_with_logits(labels: Operand, logits: Operand, axis: int = -1) -> Tensor:
    return -ops.sum(labels * ops.log_softmax(logits, axis), axis)


def sparse_softmax_cross_entropy_with_logits(labels: Operand, logits: Operand) -> Tensor:
    return softmax_cross_entropy_with_logits(ops.one_hot(labels, ops.shape(logits)[-1]), logits)


def sigmoid_cross_entropy_with_logits(labels: Operand, logits: Operand) -> Tensor:
    return weighted_cross_entropy_with_logits(labels, logits, 1)


def weighted_cross_entropy_with_logits(
    labels: Operand, logits: Operand, pos_weight: Operand
) -> Tensor:
    y, z = as_tensor(labels), as_tensor(logits)
    return y * pos_weight * ops.softplus(-z) + (1 - y) * ops.softplus(z)


def _adapted(function: Callable[..., Any]) -> Callable[..., Any]:
    """Take TensorFlow's keywords, and drop the label that it gives a node in its graph."""

    def call(*args: Any, name: object = None, **kwargs: Any) -> Any:
        own = inspect.signature(function).parameters if kwargs else ()
        ours = {key: _KEYWORDS[key] for key in kwargs if _KEYWORDS.get(key) in own}
        return function(*args, **{ours.get(key, key): kwargs[key] for key in kwargs})

    return call


def _by_name(*functions: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {function.__name__: _adapted(function) for function in functions}


MATH = {
    **{name: _adapted(getattr(ops, name)) for name in _SAME_IN_OPS.split()},
    **{theirs: _adapted(getattr(ops, ours)) for theirs, ours in _RENAMED.items()},
    **_by_name(add_n, argmax, argmin, argsort, clip_by_value, confusion_matrix, gather, matmul),
    **_by_name(norm, sort, split, squared_difference, top_k, xlogy),
    **_by_name(backend.constant, backend.cumsum, backend.l2_normalize),
}

NN = {
    # As they are, so that a layer that has one as its activation is saved with its name.
    **{name: activations.get(name) for name in _ACTIVATIONS.split()},
    **_by_name(bias_add, dropout, l2_loss, top_k, backend.l2_normalize, ops.moments),
    **_by_name(sigmoid_cross_entropy_with_logits, weighted_cross_entropy_with_logits),
    **_by_name(softmax_cross_entropy_with_logits, sparse_softmax_cross_entropy_with_logits),
}
