"""How matrices lie in memory, and the kinds of memory that a graph can read and write.

Matrices are row-major and padded so that kernels only ever touch whole vectors. The padding holds
junk: reductions mask it out and products never read it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from denselet.engine import graph
from denselet.engine.graph import SCALAR, Node, Op, Shape

LINE = 16  # Floats in a cache line, and in the widest vector.
PREFETCH_ROWS = 16  # Shuffled rows are far apart, so each is prefetched this many rows early.


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


def padded(count: int) -> int:
    """Round up to a power of two, or to whole lines: narrow rows then share a vector evenly."""
    return 1 << (count - 1).bit_length() if count < LINE else ceil_div(count, LINE) * LINE


class Layout(NamedTuple):
    """A shape's rows and columns in memory, for batches of up to some capacity."""

    rows: int
    columns: int

    @classmethod
    def of(cls, shape: Shape, capacity: int = 1) -> "Layout":
        return cls(shape.rows * capacity if shape.batched else shape.rows, shape.columns)

    @property
    def stride(self) -> int:
        stride = padded(self.columns)
        # Rows a large power of two apart would compete for the same few cache sets.
        return stride + LINE if stride % 128 == 0 else stride

    @property
    def size(self) -> int:
        return padded(self.rows) * self.stride


def aligned_zeros(size: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Zeros that start on a cache line."""
    block = np.zeros(size + LINE, dtype)
    start = -block.ctypes.data % 64 // block.itemsize
    return block[start : start + size]


class Memory:
    """Something outside the graph. Code is compiled for its shape and given its address later."""

    shape: Shape


class State(Memory):
    """Memory that lasts from one step to the next. `values` is a view without the padding."""

    dtype: type[np.generic]

    def __init__(self, values: ArrayLike) -> None:
        matrix = np.atleast_2d(values)
        self.shape = Shape(*matrix.shape)
        layout = Layout.of(self.shape)
        self.storage = aligned_zeros(layout.size, self.dtype)
        self.values = self.storage.reshape(-1, layout.stride)[: layout.rows, : layout.columns]
        self.values[...] = matrix
        self.address: int = self.storage.ctypes.data

    def __reduce__(self) -> tuple[type["State"], tuple[NDArray[Any]]]:
        return type(self), (self.values,)


class Matrix(State):
    """Weights, optimizer state and any number that may change without a new compile."""

    dtype = np.float32

    def read(self) -> Node:
        return Node(Op.READ, (), self.shape, self)

    def assign(self, value: Node) -> Node:
        return Node(Op.ASSIGN, (graph.broadcast(value, self.shape),), self.shape, self)


class Total(State):
    """A running sum, in float64 so that it still counts single rows after sixteen million."""

    dtype = np.float64

    def add(self, value: Node) -> Node:
        return Node(Op.ACCUMULATE, (graph.broadcast(value, self.shape),), self.shape, self)


class Counter(State):
    """A whole number that counts steps, and so also seeds each step's random numbers."""

    dtype = np.int64

    def read(self) -> Node:
        return Node(Op.COUNTER, (), SCALAR, self)

    def advance(self) -> Node:
        return Node(Op.ADVANCE, (), SCALAR, self)

    def uniform(self, shape: Shape, stream: int) -> Node:
        return Node(Op.RANDOM, (self.read(),), shape, stream)


class Port(Memory):
    """A placeholder for a caller's array, from which batches are read or to which they go."""

    def __init__(self, columns: int) -> None:
        self.shape = Shape(1, columns, batched=True)

    def feed(self) -> Node:
        return Node(Op.FEED, (), self.shape, self)

    def output(self, value: Node) -> Node:
        return Node(Op.OUTPUT, (graph.broadcast(value, self.shape),), self.shape, self)
