"""Ops that combine values along axes, and products."""

import math

import numpy as np

from denselet.core.symbolic import op
from denselet.core.tensor import Operand, Tensor, as_tensor, known_size
from denselet.engine import graph
from denselet.engine.graph import Op
from denselet.ops.elementwise import equal, exp, log, sqrt, square, stop_gradient, trunc, where
from denselet.ops.shapes import Axes, as_axes, expand_dims, reshape, shape, squeeze, transpose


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
    return _reduce(Op.SUM, x, axis, keepdims)


@op
def max(x: Operand, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return _reduce(Op.LARGEST, x, axis, keepdims)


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
    count = x.shape[axis]
    if count is None:
        raise ValueError("Cannot take argmax along the batch axis. Pass axis=-1.")
    places = np.arange(count).reshape([count] + [1] * (x.ndim - 1 - axis % x.ndim))
    return min(where(equal(x, max(x, axis, keepdims=True)), places, count - 1), axis, keepdims)


@op
def one_hot(x: Operand, num_classes: int) -> Tensor:
    return equal(expand_dims(trunc(x), -1), np.arange(num_classes))


@op
def matmul(x1: Operand, x2: Operand) -> Tensor:
    a, b = as_tensor(x1), as_tensor(x2)
    if not a.shape or not b.shape or a.shape[-1] != b.shape[-2:][0] or a.shape[-1] is None:
        raise ValueError(f"Cannot multiply matrices of shapes {a.shape} and {b.shape}.")
    if b.ndim == 1:
        return sum(a * b, axis=-1)
    if b.ndim == 2:
        return Tensor(graph.matmul(a.node, b.node), (*a.shape[:-1], b.shape[1]))
    flipped = transpose(b, [*range(b.ndim - 2), -1, -2])
    return sum(expand_dims(a, -2) * expand_dims(flipped, -3), axis=-1)
