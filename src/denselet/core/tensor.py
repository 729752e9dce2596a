"""Tensors of any rank, laid over the engine's matrices.

The last axis is the matrix's columns and the others are its rows. `None` marks the batch axis.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

import denselet  # Operators are the public ops by another spelling, so they find them by name.
from denselet.core import budget
from denselet.engine import graph
from denselet.engine.graph import Node, Op, Shape
from denselet.engine.memory import Matrix
from denselet.engine.program import run_once

Dims: TypeAlias = tuple[int | None, ...]
Operand: TypeAlias = Union["Tensor", ArrayLike]


EPSILON = 1e-7  # Keras's guard against dividing by zero.
MAX_SIZE = 2**30  # Values in a tensor or, if it is batched, in each of its rows.


def dtype_name(dtype: object) -> str:
    """Read a type given as a string, as a NumPy type or as a Python one."""
    name = str(getattr(dtype, "__name__", None) or getattr(dtype, "name", dtype or "float32"))
    return {"float": "float32", "int": "int32"}.get(name, name)


def require_float32(dtype: object) -> None:
    if dtype_name(dtype) != "float32":
        raise ValueError(f"Denselet computes in float32, but dtype={dtype!r} was asked for.")


def known_size(dims: Dims) -> int:
    return math.prod(size for size in dims if size is not None)


def require_size(dims: Dims, what: str = "a tensor", by_row: bool = True) -> None:
    """Weights are not `by_row`: what a file holds limits them, and not the size of a row."""
    values = known_size(dims)
    if by_row:
        budget.require_row(what, values)
    if values > MAX_SIZE or any(size is not None and size < 1 for size in dims):
        raise ValueError(f"Expected {what} to hold 1 to {MAX_SIZE:,} values, but got shape {dims}.")


def matrix_shape(dims: Dims, size: int | None = None) -> Shape:
    """The matrix behind a tensor that has `size` values (for each row, if it is batched)."""
    columns = (dims[-1] if dims else 1) or 1
    return Shape((size or known_size(dims)) // columns, columns, None in dims)


class TensorShape(tuple[Any, ...]):
    """A tuple of sizes that also answers to TensorFlow's words, as Keras 2's layers expect."""

    __slots__ = ()

    def as_list(self) -> list[int | None]:
        return list(self)

    @property
    def rank(self) -> int:
        return len(self)

    ndims = rank


def _unary(name: str) -> Callable[["Tensor"], "Tensor"]:
    return lambda x: getattr(denselet.ops, name)(x)


def _binary(name: str) -> Callable[["Tensor", Operand], "Tensor"]:
    return lambda x, other: getattr(denselet.ops, name)(x, other)


def _reflected(name: str) -> Callable[["Tensor", Operand], "Tensor"]:
    return lambda x, other: getattr(denselet.ops, name)(other, x)


class Tensor:
    """A float32 value in a formula. One that does not depend on a batch has `numpy()`."""

    __array_priority__ = 100  # So that `array * tensor` comes here and not to NumPy.
    dtype = "float32"

    def __init__(self, node: Node, shape: Dims) -> None:
        require_size(shape, by_row=None in shape)
        self._node = node
        self.shape: Dims = TensorShape(shape)

    def get_shape(self) -> Dims:
        return self.shape

    @property
    def node(self) -> Node:
        return self._node

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def matrix_size(self) -> int:
        """The number of values: in all or, in a batched tensor, for each row of the batch."""
        return self._node.shape.rows * self._node.shape.columns

    @property
    def T(self) -> "Tensor":
        return denselet.ops.transpose(self)

    @property
    def is_symbolic(self) -> bool:
        return any(node.op in (Op.FEED, Op.BATCH_SIZE) for node in graph.toposort([self.node]))

    def numpy(self) -> NDArray[Any]:
        if self.is_symbolic:
            raise TypeError(
                f"This tensor of shape {self.shape} stands for a batch that is yet to come, so it "
                "has no value for Python or NumPy. Use operators and `keras.ops` on it, with "
                "`keras.ops.where` in place of `if`."
            )
        result = Matrix(np.zeros(self.node.shape[:2]))
        run_once([result.assign(self.node)])
        return result.values.reshape(np.array(self.shape, int)).astype(self.dtype)[()]

    def with_dtype(self, dtype: str) -> "Tensor":
        """The same float32 values, which `numpy()` will hand over as `dtype`."""
        shown = Tensor(self.node, self.shape)
        shown.dtype = dtype
        return shown

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        value = "" if self.is_symbolic else f", value={self.numpy()}"
        return f"<{type(self).__name__} shape={self.shape}{value}>"

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec) if spec else repr(self)

    def __float__(self) -> float:
        return float(self.numpy().item())

    def __int__(self) -> int:
        return int(self.numpy().item())

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __len__(self) -> int:
        if not self.shape or self.shape[0] is None:
            raise TypeError(
                f"A tensor of shape {self.shape} has no fixed length to count or loop over. "
                "For the size of the batch, use `keras.ops.shape(x)[0]`."
            )
        return self.shape[0]

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> "Tensor":
        return denselet.ops.get_item(self, key)

    def __hash__(self) -> int:
        return id(self)

    __neg__, __abs__, __invert__ = _unary("negative"), _unary("absolute"), _unary("logical_not")
    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _binary("multiply"), _reflected("multiply")
    __truediv__, __rtruediv__ = _binary("divide"), _reflected("divide")
    __pow__, __rpow__ = _binary("power"), _reflected("power")
    __matmul__, __rmatmul__ = _binary("matmul"), _reflected("matmul")
    __floordiv__, __mod__ = _binary("floor_divide"), _binary("mod")
    __and__, __or__ = _binary("logical_and"), _binary("logical_or")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]


class Result(np.ndarray[Any, np.dtype[np.float32]]):
    """An array that also answers to `.numpy()`, as scripts expect of a tensor."""

    def numpy(self) -> Any:
        return np.asarray(self)[()]

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        return _Entry(item) if type(item) is np.float32 else item


class _Entry(np.float32):
    """One number out of a `Result`."""

    def numpy(self) -> np.float32:
        return np.float32(float(self))


def as_tensor(value: Operand) -> Tensor:
    if isinstance(value, Tensor):
        return value
    if isinstance(value, int | float):
        return Tensor(graph.constant(value), ())
    if isinstance(value, list | tuple) and any(isinstance(item, Tensor) for item in value):
        return denselet.ops.stack(value)
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or not array.size:
        raise TypeError(f"Expected a tensor or some numbers, but got {value!r}.")
    rows, columns, _ = matrix_shape(array.shape)
    return Tensor(Matrix(array.reshape(rows, columns)).read(), array.shape)
