"""Losses that ask for a margin between the classes."""

from denselet import ops
from denselet.core.tensor import Operand, Tensor
from denselet.losses.loss import FormulaLoss, catalog, same_rank


def _shortfalls(y_true: Operand, y_pred: Operand) -> Tensor:
    """How far each score is from a margin of 1. A batch of only 0 and 1 means -1 and 1."""
    y_true, y_pred = same_rank(y_true, y_pred)
    signs = ops.where(ops.max(abs(y_true * (y_true - 1))), y_true, 2 * y_true - 1)
    return ops.maximum(1 - signs * y_pred, 0)


@catalog.register()
def hinge(y_true: Operand, y_pred: Operand) -> Tensor:
    return ops.mean(_shortfalls(y_true, y_pred), axis=-1)


@catalog.register()
def squared_hinge(y_true: Operand, y_pred: Operand) -> Tensor:
    return ops.mean(_shortfalls(y_true, y_pred) ** 2, axis=-1)


@catalog.register()
def categorical_hinge(y_true: Operand, y_pred: Operand) -> Tensor:
    y_true, y_pred = same_rank(y_true, y_pred)
    right, best_wrong = ops.sum(y_true * y_pred, axis=-1), ops.max((1 - y_true) * y_pred, axis=-1)
    return ops.maximum(best_wrong - right + 1, 0)


@catalog.register()
class Hinge(FormulaLoss):
    formula = hinge


@catalog.register()
class SquaredHinge(FormulaLoss):
    formula = squared_hinge


@catalog.register()
class CategoricalHinge(FormulaLoss):
    formula = categorical_hinge
