"""Ops that move values about. NumPy works out where each goes, once, while tracing."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import NDArray

from denselet.core import budget
from denselet.core.symbolic import op
from denselet.core.tensor import (
    Dims,
    Operand,
    Tensor,
    as_tensor,
    known_size,
    matrix_shape,
    require_size,
)
from denselet.engine import graph

Axes = int | Sequence[int] | None


def shape(x: Operand) -> tuple[Any, ...]:
    """The sizes of the axes. That of the batch axis is a tensor."""
    x = as_tensor(x)
    batch = Tensor(graph.batch_size() * (x.matrix_size // known_size(x.shape)), ())
    return tuple(batch if size is None else size for size in x.shape)


@op
def reshape(x: Operand, newshape: int | Sequence[Any]) -> Tensor:
    x = as_tensor(x)
    asked = as_dims(newshape)
    batched, size = None in x.shape, x.matrix_size
    dims = (None, *asked[1:]) if batched and asked[:1] == (-1,) else asked
    if -1 in dims:
        dims = tuple(size // -known_size(dims) if side == -1 else side for side in dims)
    positive = all(side is None or side > 0 for side in dims)
    fits = positive and (size % known_size(dims) == 0 if batched else size == known_size(dims))
    if not fits or (None in dims) != batched or None in dims[1:]:
        raise ValueError(f"Cannot reshape a tensor of shape {x.shape} to {asked}.")
    return Tensor(graph.reshape(x.node, matrix_shape(dims, size)), dims).with_dtype(x.dtype)


@op
def expand_dims(x: Operand, axis: int) -> Tensor:
    x = as_tensor(x)
    axis = normalize_axis_index(axis, x.ndim + 1)
    return reshape(x, (*x.shape[:axis], 1, *x.shape[axis:]))


@op
def squeeze(x: Operand, axis: Axes = None) -> Tensor:
    x = as_tensor(x)
    ones = [i for i, size in enumerate(x.shape) if size == 1]
    axes = ones if axis is None else as_axes(axis, x)
    if not set(axes) <= set(ones):
        raise ValueError(f"Cannot squeeze axis {axis} of shape {x.shape}: its size is not 1.")
    return reshape(x, [size for i, size in enumerate(x.shape) if i not in axes])


@op
def transpose(x: Operand, axes: Sequence[int] | None = None) -> Tensor:
    x = as_tensor(x)
    if x.ndim == 2 and None not in x.shape and (axes is None or tuple(axes) == (1, 0)):
        return Tensor(graph.transpose(x.node), x.shape[::-1])
    return rearrange(x, lambda positions: positions.transpose(axes))


@op
def get_item(x: Operand, key: Any) -> Tensor:
    if isinstance(key, Tensor):
        if key.is_symbolic:
            raise TypeError(
                "Cannot index with a tensor that depends on the batch. Use `keras.ops.where` for "
                "a mask, and `keras.ops.take` or `keras.ops.take_along_axis` for positions."
            )
        key = key.numpy()
    x, parts = as_tensor(x), key if isinstance(key, tuple) else [key]
    if picks := [np.size(part) for part in parts if isinstance(part, list | tuple | np.ndarray)]:
        narrowest = min((size for size in x.shape if size), default=1)
        budget.require_row("indexing", known_size(x.shape) // narrowest * math.prod(picks))
    return rearrange(x, lambda positions: positions[key])


@op
def broadcast_to(x: Operand, shape: Sequence[Any]) -> Tensor:
    dims = as_dims(shape)
    x = as_tensor(x)
    if common_dims([x.shape, dims]) != dims:
        raise ValueError(f"Cannot broadcast a tensor of shape {x.shape} to {dims}.")
    node = aligned(x, dims)
    whole = matrix_shape(dims)
    whole = node.shape.with_columns(whole.columns) if node.shape.batched else whole
    return Tensor(graph.broadcast(node, whole), dims)


@op
def concatenate(xs: Sequence[Operand], axis: int = 0) -> Tensor:
    parts = [as_tensor(x) for x in xs]
    axis = normalize_axis_index(axis, parts[0].ndim)
    before, after = parts[0].shape[:axis], parts[0].shape[axis + 1 :]
    for part in parts:
        if part.ndim <= axis or part.shape != (*before, part.shape[axis] or 0, *after):
            raise ValueError(
                f"Expected shapes that differ only in axis {axis}, which cannot be the batch "
                f"axis, but got {[part.shape for part in parts]}."
            )
    joined = graph.concatenate([reshape(part, (*before, -1)).node for part in parts])
    return reshape(Tensor(joined, (*before, joined.shape.columns)), (*before, -1, *after))


@op
def stack(xs: Sequence[Operand], axis: int = 0) -> Tensor:
    return concatenate([expand_dims(x, axis) for x in xs], axis)


@op
def take(x: Operand, indices: Operand, axis: int | None = None) -> Tensor:
    x = as_tensor(x)
    if not isinstance(indices, Tensor):
        fixed = np.asarray(indices)
        budget.require_row("take", fixed.size * _slice_size(x, axis))
        return rearrange(x, lambda positions: positions.take(fixed, axis))
    if axis is None:
        x = reshape(x, -1)
    if axis not in (None, 0) or None in x.shape:
        raise ValueError("Indices that are a tensor can only pick along axis 0 of a fixed table.")
    return look_up(x, indices + (indices < 0) * len(x))


def look_up(x: Tensor, indices: Tensor) -> Tensor:
    """The rows of a fixed table. An index out of range gets the nearest row."""
    rows = graph.gather(reshape(x, (x.shape[0], -1)).node, reshape(indices, (-1, 1)).node)
    found = Tensor(rows, (None if rows.shape.batched else rows.shape.rows, rows.shape.columns))
    return reshape(found, (*indices.shape, *x.shape[1:]))


def ndim(x: Operand) -> int:
    return as_tensor(x).ndim


@op
def ravel(x: Operand) -> Tensor:
    return reshape(x, -1)


@op
def swapaxes(x: Operand, axis1: int, axis2: int) -> Tensor:
    return rearrange(as_tensor(x), lambda positions: positions.swapaxes(axis1, axis2))


@op
def moveaxis(x: Operand, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    return rearrange(as_tensor(x), lambda positions: np.moveaxis(positions, source, destination))


@op
def flip(x: Operand, axis: int | None = None) -> Tensor:
    return rearrange(as_tensor(x), lambda positions: np.flip(positions, axis))


@op
def tile(x: Operand, repeats: int | Sequence[Any]) -> Tensor:
    x, counts = as_tensor(x), as_dims(repeats)
    if counts[0] is None:  # Once for each row of the batch.
        row = tile(x, (1, *counts[1:]))
        return broadcast_to(row, (None, *row.shape[1:]))
    require_size((*x.shape, *counts), "the tiled tensor")
    return rearrange(x, lambda positions: np.tile(positions, np.array(counts)))


@op
def repeat(x: Operand, repeats: int | Sequence[int], axis: int | None = None) -> Tensor:
    x = as_tensor(x)
    if isinstance(repeats, int):
        require_size((*x.shape, repeats), "the repeated tensor")
    else:
        budget.require_row("repeat", known_size(x.shape) * float(np.max(repeats, initial=0)))
    return rearrange(x, lambda positions: positions.repeat(repeats, axis))


@op
def split(x: Operand, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    x, cuts = as_tensor(x), indices_or_sections
    count = cuts if isinstance(cuts, int | float) else np.size(cuts)
    budget.require_row("split", known_size(x.shape) * count)  # Each part indexes all of `x`.
    parts = np.split(indices_along(x, axis, "split"), cuts)
    return [take(x, part, axis) for part in parts]


@op
def unstack(x: Operand, num: int | None = None, axis: int = 0) -> list[Tensor]:
    positions = indices_along(x := as_tensor(x), axis, "unstack")
    budget.require_row("unstack", known_size(x.shape) * len(positions))
    return [take(x, position, axis) for position in positions]


def _slice_size(x: Tensor, axis: int | None) -> int:
    """The values that one index along `axis` picks."""
    if axis is None:
        return 1
    return known_size(x.shape) // (x.shape[normalize_axis_index(axis, x.ndim)] or 1)


def indices_along(x: Tensor, axis: int, verb: str) -> NDArray[np.intp]:
    count = x.shape[normalize_axis_index(axis, x.ndim)]
    if count is None:
        raise ValueError(f"Cannot {verb} along the batch axis. Pass axis=-1.")
    return np.arange(count)


def rearrange(x: Tensor, move: Callable[[NDArray[np.intp]], Any]) -> Tensor:
    """Apply any NumPy function that only moves, drops or repeats values within each row."""
    if None not in x.shape:
        positions = np.asarray(move(np.arange(x.matrix_size).reshape(np.array(x.shape, int))))
        require_size(positions.shape, "the selection")
        taken = graph.take(reshape(x, (1, -1)).node, positions.ravel().tolist())
        return reshape(Tensor(taken, (1, positions.size)), positions.shape).with_dtype(x.dtype)

    # Try it on two heights of batch, to see that it treats every row alike.
    width = known_size(x.shape)
    rows = graph.reshape(x.node, graph.Shape(x.matrix_size // width, width, batched=True))
    for height in (2, 3):
        numbers = np.arange(height * width).reshape(np.array([height, *x.shape[1:]]))
        positions = np.asarray(move(numbers))
        require_size(positions.shape[1:], "each row of the selection")
        if (
            positions.shape[:1] != (height,)
            or np.ptp(positions.T - width * np.arange(height), -1).any()
        ):
            raise ValueError(
                f"Cannot select or reorder along the batch axis of a tensor of shape {x.shape}."
            )
    taken = graph.take(rows, positions[0].ravel().tolist())
    return reshape(Tensor(taken, (None, positions[0].size)), (None, *positions.shape[1:]))


def common_dims(shapes: Sequence[Dims]) -> Dims:
    """NumPy's broadcasting, with None as one more size."""
    rank = max(map(len, shapes))
    axes = zip(*((1,) * (rank - len(dims)) + dims for dims in shapes), strict=True)
    sizes = [set(axis) - {1} or {1} for axis in axes]
    dims = tuple(next(iter(choices)) for choices in sizes)
    if any(len(choices) > 1 for choices in sizes) or None in dims[1:]:
        listed = " and ".join(map(str, shapes))
        advice = " Give both the same number of axes." if None in dims[1:] else ""
        raise ValueError(f"Shapes {listed} cannot be broadcast together.{advice}")
    budget.require_row("broadcasting", known_size(dims))
    return dims


def aligned(x: Tensor, dims: Dims) -> graph.Node:
    """The matrix of `x`, repeated only along the axes that the engine cannot repeat for free."""
    node = x.node
    own = (1,) * (len(dims) - x.ndim) + x.shape
    if node.shape.one_row or own[:-1] == dims[:-1]:
        return node
    wanted = (*dims[:-1], own[-1])
    inner = np.array([size or 1 for size in wanted])

    def repeat(positions: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.broadcast_to(positions, (max(len(positions), inner[0]), *inner[1:]))

    x = rearrange(reshape(x, own), repeat)
    if x.shape != wanted:
        row = reshape(x, (1, -1)).node
        flat = graph.broadcast(row, graph.Shape(1, row.shape.columns, batched=True))
        return graph.reshape(flat, matrix_shape(wanted))
    return x.node


def as_dims(sizes: int | Sequence[Any]) -> Dims:
    """Read a shape, in which a tensor stands for the size of the batch."""
    sizes = [sizes] if isinstance(sizes, int | np.integer) else sizes
    return tuple(None if size is None or isinstance(size, Tensor) else int(size) for size in sizes)


def as_axes(axis: Axes, x: Tensor) -> list[int]:
    return sorted(normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim))
