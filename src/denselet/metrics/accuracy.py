"""How often the predicted class is the right one."""

from typing import Any

from denselet import ops
from denselet.core.tensor import Operand, Tensor, as_tensor
from denselet.losses.crossentropy import sparse_labels
from denselet.losses.loss import same_rank
from denselet.metrics.metric import FormulaMetric, catalog


def accuracy(y_true: Operand, y_pred: Operand) -> Tensor:
    return ops.equal(*same_rank(y_true, y_pred))


@catalog.register()
def binary_accuracy(y_true: Operand, y_pred: Operand, threshold: float = 0.5) -> Tensor:
    return accuracy(y_true, ops.greater(y_pred, threshold))


@catalog.register()
def categorical_accuracy(y_true: Operand, y_pred: Operand) -> Tensor:
    return ops.equal(ops.argmax(y_true, axis=-1), ops.argmax(y_pred, axis=-1))


@catalog.register()
def sparse_categorical_accuracy(y_true: Operand, y_pred: Operand) -> Tensor:
    y_pred = as_tensor(y_pred)
    return ops.equal(sparse_labels(y_true, y_pred), ops.argmax(y_pred, axis=-1))


@catalog.register()
def top_k_categorical_accuracy(y_true: Operand, y_pred: Operand, k: int = 5) -> Tensor:
    return sparse_top_k_categorical_accuracy(ops.argmax(y_true, axis=-1), y_pred, k)


@catalog.register()
def sparse_top_k_categorical_accuracy(y_true: Operand, y_pred: Operand, k: int = 5) -> Tensor:
    """Whether fewer than `k` classes score higher than the right one."""
    y_pred = as_tensor(y_pred)
    right = ops.one_hot(sparse_labels(y_true, y_pred), ops.shape(y_pred)[-1])
    score = ops.sum(y_pred * right, axis=-1, keepdims=True)
    return ops.sum(1 - (y_pred <= score), axis=-1) < k * ops.sum(right, axis=-1)


@catalog.register()
class Accuracy(FormulaMetric):
    """Exact equality. The string 'accuracy' is not this, but one of the three below."""

    formula, direction = accuracy, "up"


@catalog.register()
class BinaryAccuracy(FormulaMetric):
    formula = binary_accuracy


@catalog.register()
class CategoricalAccuracy(FormulaMetric):
    formula = categorical_accuracy


@catalog.register()
class SparseCategoricalAccuracy(FormulaMetric):
    formula = sparse_categorical_accuracy


class _TopK(FormulaMetric):
    def __init__(self, k: int = 5, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, k=k, **kwargs)


@catalog.register()
class TopKCategoricalAccuracy(_TopK):
    formula = top_k_categorical_accuracy


@catalog.register()
class SparseTopKCategoricalAccuracy(_TopK):
    formula = sparse_top_k_categorical_accuracy


def accuracy_for(y_true: Tensor, y_pred: Tensor, name: str) -> FormulaMetric:
    """Choose what 'accuracy' means. As in Keras, the shapes decide and not the loss."""
    if y_pred.ndim == 1 or y_pred.shape[-1] == 1:
        return BinaryAccuracy(name)
    if y_true.ndim < y_pred.ndim or y_true.shape[-1] == 1:
        return SparseCategoricalAccuracy(name)
    return CategoricalAccuracy(name)
