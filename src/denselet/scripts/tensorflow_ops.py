"""The functions of TensorFlow that differ from one of Denselet's ops by more than their name."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from denselet import ops
from denselet.core.tensor import Operand, Tensor, as_tensor
from denselet.ops.shapes import Axes


def argmax(input: Operand, axis: int = 0) -> Tensor:
    return ops.argmax(input, axis)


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


def sigmoid_cross_entropy_with_logits(labels: Operand, logits: Operand) -> Tensor:
    return weighted_cross_entropy_with_logits(labels, logits, 1)


def weighted_cross_entropy_with_logits(
    labels: Operand, logits: Operand, pos_weight: Operand
) -> Tensor:
    y, z = as_tensor(labels), as_tensor(logits)
    return y * pos_weight * ops.softplus(-z) + (1 - y) * ops.softplus(z)
