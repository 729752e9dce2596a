"""Ops that combine values along axes."""

import math

import numpy as np

from denselet.core.symbolic import op
from denselet.core.tensor import EPSILON, Operand, Tensor, as_tensor, known_size, require_size
from denselet.engine import graph
from denselet.engine.graph import Op
from denselet.ops.elementwise import (
    equal,
    exp,
    log,
    maximum,
    not_equal,
    sqrt,
    square,
    stop_gradient,
    trunc,
    where,
)
from denselet.ops.shapes import (
    Axes,
    as_axes,
    broadcast_to,
    concatenate,
    expand_dims,
    indices_along,
    moveaxis,
    reshape,
    shape,
    split,
    squeeze,
    take,
    transpose,
)


def _reduce(primitive: Op, operand: Operand, axis: Axes, keepdims: bool) -> Tensor:
    x = as_tensor(operand)
    axes = as_axes(axis, x)
    kept = [i for i in range(x.ndim) if i not in axes]
    dims = tuple(1 if i in axes else s for i, s in enumerate(x.shape) if keepdims or i in kept)

    # The engine reduces down its rows or across its columns: leading axes or trailing ones.
    leading = [i for i in axes if not kept or i < kept[0]][: x.ndim - (x.shape != (None,))]
    trailing = [i for i in axes if i not in leading]
    if trailing and kept and trailing[0] < kept[-1]:
        x = transpose(x, [*leading, *kept, *trailing])
    node = x.node
    if trailing:
        width = known_size(x.shape[-len(trailing) :])
        node = graph.reduce(primitive, reshape(x, (-1, width)).node, axis=1)
    if leading:
        width = known_size(dims)
        rows = node.shape.rows * node.shape.columns // width
        node = graph.reshape(node, graph.Shape(rows, width, node.shape.batched))
        node = graph.reduce(primitive, node, axis=0)
    rows_left = None if node.shape.batched else node.shape.rows
    return reshape(Tensor(node, (rows_left, node.shape.columns)), dims)


@op
def sum(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return _reduce(Op.REDUCE_SUM, x, axis, keepdims)


@op
def max(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return _reduce(Op.REDUCE_MAX, x, axis, keepdims)


@op
def min(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return -max(-as_tensor(x), axis, keepdims)


@op
def mean(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    x = as_tensor(x)
    return sum(x, axis, keepdims) * (1 / math.prod(shape(x)[i] for i in as_axes(axis, x)))


@op
def var(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return mean(square(x - mean(x, axis, keepdims=True)), axis, keepdims)


@op
def std(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return sqrt(var(x, axis, keepdims))


@op
def size(x: Operand) -> Tensor:
    return as_tensor(math.prod(shape(x)))


@op
def logsumexp(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    top = stop_gradient(max(x, axis, keepdims=True))
    total = log(sum(exp(x - top), axis, keepdims=True)) + top
    return total if keepdims else squeeze(total, as_axes(axis, total))


@op
def argmax(x: Operand, axis: int | None = None, keepdims: bool = False) -> Tensor:
    x, axis = (reshape(x, -1), 0) if axis is None else (as_tensor(x), axis)
    positions = indices_along(x, axis, "take argmax")
    positions = positions.reshape([-1] + [1] * (x.ndim - 1 - axis % x.ndim))
    found = where(equal(x, max(x, axis, keepdims=True)), positions, len(positions) - 1)
    return min(found, axis, keepdims).with_dtype("int32")


@op
def argmin(x: Operand, axis: int | None = None, keepdims: bool = False) -> Tensor:
    return argmax(-as_tensor(x), axis, keepdims)


@op
def any(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return max(not_equal(x, 0), axis, keepdims).with_dtype("bool")


@op
def all(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return min(not_equal(x, 0), axis, keepdims).with_dtype("bool")


@op
def count_nonzero(x: Operand, axis: Axes = None) -> Tensor:
    return sum(not_equal(x, 0), axis).with_dtype("int32")


@op
def prod(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    x = as_tensor(x)
    axes = as_axes(axis, x)
    for along in axes:
        while (count := len(indices_along(x, along, "multiply"))) > 1:
            low, high, *odd = split(x, [count // 2, count - 1] if count % 2 else 2, along)
            x = concatenate([low * high, *odd], along)
    return x if keepdims else squeeze(x, axes)


@op
def cumsum(x: Operand, axis: int | None = None) -> Tensor:
    x, axis = (reshape(x, -1), 0) if axis is None else (as_tensor(x), axis)
    count, reach = len(indices_along(x, axis, "take cumsum")), 1
    while reach < count:  # Each round doubles how far back the sums go.
        done, rest = split(x, [reach], axis)
        x = concatenate([done, rest + take(x, np.arange(count - reach), axis)], axis)
        reach *= 2
    return x


@op
def average(x: Operand, axis: Axes = None, weights: Operand | None = None) -> Tensor:
    if weights is None:
        return mean(x, axis)
    x, weights = as_tensor(x), as_tensor(weights)
    if weights.ndim == 1 and isinstance(axis, int):
        weights = reshape(weights, [-1] + [1] * (x.ndim - 1 - axis % x.ndim))
    return sum(x * weights, axis) / sum(broadcast_to(weights, x.shape), axis)


@op
def moments(x: Operand, axes: Axes, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    return mean(x, axes, keepdims), var(x, axes, keepdims)


@op
def norm(
    x: Operand, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False
) -> Tensor:
    x = as_tensor(x)
    if ord is None or ord == "fro":
        return sqrt(sum(square(x), axis, keepdims))
    if isinstance(ord, str) or len(as_axes(axis, x)) > 1:
        raise ValueError(f"Expected one `axis` for a norm of order {ord!r}, but got {axis}.")
    if math.isinf(ord):
        return (max if ord > 0 else min)(abs(x), axis, keepdims)
    if ord == 0:
        return sum(not_equal(x, 0), axis, keepdims)
    total = sum(abs(x) ** ord, axis, keepdims)
    return total if ord == 1 else sqrt(total) if ord == 2 else total ** (1 / ord)


@op
def normalize(x: Operand, axis: int = -1, order: float = 2, epsilon: float = EPSILON) -> Tensor:
    if order == 2:  # Bounded under the root, so that a row of zeros has a finite gradient.
        return x / sqrt(maximum(sum(square(x), axis, keepdims=True), epsilon**2))
    return x / maximum(norm(x, order, axis, keepdims=True), epsilon)


@op
def one_hot(x: Operand, num_classes: int, axis: int = -1, dtype: object = None) -> Tensor:
    require_size((*as_tensor(x).shape, num_classes), "the one-hot tensor")
    marks = equal(expand_dims(trunc(x), -1), np.arange(num_classes))
    return marks if axis == -1 else moveaxis(marks, -1, axis)


@op
def take_along_axis(x: Operand, indices: Operand, axis: int = -1) -> Tensor:
    x, at = moveaxis(x, axis, -1), moveaxis(indices, axis, -1)
    count = len(indices_along(x, -1, "pick"))
    chosen = one_hot(where(at < 0, at + count, at), count)
    return moveaxis(sum(where(chosen, expand_dims(x, -2), 0), axis=-1), -1, axis)


amax, amin = max, min
