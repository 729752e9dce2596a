"""Ops that make tensors, and turn them back into arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet.core.tensor import Operand, Tensor, as_tensor
from denselet.ops.elementwise import cast, zeros_like
from denselet.ops.shapes import broadcast_to


def convert_to_tensor(x: Operand, dtype: object = None) -> Tensor:
    return as_tensor(x) if dtype is None else cast(x, dtype)


def convert_to_numpy(x: Operand) -> NDArray[Any]:
    return np.array(x)


def is_tensor(x: object) -> bool:
    return isinstance(x, Tensor)


def full(shape: Sequence[Any], fill_value: Operand, dtype: object = None) -> Tensor:
    return convert_to_tensor(broadcast_to(fill_value, shape), dtype)


def full_like(x: Operand, fill_value: Operand, dtype: object = None) -> Tensor:
    return zeros_like(x) + full((), fill_value, dtype)


def zeros(shape: Sequence[Any], dtype: object = None) -> Tensor:
    return full(shape, 0, dtype)


def ones(shape: Sequence[Any], dtype: object = None) -> Tensor:
    return full(shape, 1, dtype)


def eye(N: int, M: int | None = None, k: int = 0, dtype: object = None) -> Tensor:
    return convert_to_tensor(np.eye(N, M, k), dtype)


def arange(
    start: float, stop: float | None = None, step: float = 1, dtype: object = None
) -> Tensor:
    values = np.arange(0, start, step) if stop is None else np.arange(start, stop, step)
    return cast(values, dtype or values.dtype)


def linspace(start: float, stop: float, num: int = 50, endpoint: bool = True) -> Tensor:
    return as_tensor(np.linspace(start, stop, num, endpoint))


array = convert_to_tensor
