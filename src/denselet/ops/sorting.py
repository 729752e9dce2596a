"""Ops that put values in order, or find their position in an order. None needs a branch."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from denselet.core import trace
from denselet.core.symbolic import op
from denselet.core.tensor import Operand, Tensor, as_tensor
from denselet.ops.elementwise import isnan, where, zeros_like
from denselet.ops.shapes import indices_along, look_up, moveaxis, ravel, take


class TopK(NamedTuple):
    values: Tensor
    indices: Tensor


@op
def sort(x: Operand, axis: int | None = -1) -> Tensor:
    return _ordered(x, axis)[0]


@op
def argsort(x: Operand, axis: int | None = -1) -> Tensor:
    return _ordered(x, axis)[1].with_dtype("int32")


@op
def top_k(x: Operand, k: int, sorted: bool = True) -> TopK:
    """The largest come first, even if `sorted` would allow any order."""
    x = as_tensor(x)
    if not 0 < k <= len(indices_along(x, -1, "rank")):
        raise ValueError(f"Expected `k` from 1 to {x.shape[-1]}, but got {k}.")
    values, indices = _ordered(-x, -1)
    return TopK(-values[..., :k], indices[..., :k].with_dtype("int32"))


@op
def digitize(x: Operand, bins: ArrayLike) -> Tensor:
    """How many of the ascending `bins` are at or below each value, by binary search."""
    edges = np.asarray(bins, np.float32)
    if edges.ndim != 1 or not edges.size or (np.diff(edges) < 0).any():
        raise ValueError(f"Expected a list of boundaries in ascending order, but got {edges}.")
    table = as_tensor(np.append(edges, np.nan))  # A look past the end finds this, and fails.
    count = zeros_like(x)
    for bit in reversed(range(len(edges).bit_length())):
        count += 2**bit * (look_up(table, count + (2**bit - 1)) <= x)
    return count.with_dtype("int32")


def _ordered(x: Operand, axis: int | None) -> tuple[Tensor, Tensor]:
    """The values in ascending order, and where each was. Ties keep their order; NaN goes last."""
    x, axis = (ravel(x), 0) if axis is None else (as_tensor(x), axis)
    positions = indices_along(x, axis, "sort")
    if not trace.active() and not x.is_symbolic:  # A whole data set would be slow to compile.
        values = np.asarray(x)
        return as_tensor(np.sort(values, axis)), as_tensor(np.argsort(values, axis, kind="stable"))
    x = moveaxis(x, axis, -1)
    origins = zeros_like(x) + positions
    for flips in _bitonic_rounds(len(positions)):
        partners = np.where(positions ^ flips < len(positions), positions ^ flips, positions)
        y, others = take(x, partners, -1), take(origins, partners, -1)
        goes_first = _below(x, y) | (~_below(y, x) & (origins < others))
        stays = goes_first == (positions < partners)
        x, origins = where(stays, x, y), where(stays, origins, others)
    return moveaxis(x, -1, axis), moveaxis(origins, -1, axis)


def _bitonic_rounds(count: int) -> Iterator[int]:
    """Batcher's network: for each round, the bits in which the two positions of a pair differ."""
    for level in range((count - 1).bit_length()):
        yield (2 << level) - 1
        yield from (1 << bit for bit in reversed(range(level)))


def _below(a: Tensor, b: Tensor) -> Tensor:
    return (a < b) | (isnan(a) < isnan(b))
