"""Losses for predicting numbers."""

from denselet import ops
from denselet.core.tensor import Operand, Tensor
from denselet.losses.loss import FormulaLoss, catalog, same_rank


def _errors(y_true: Operand, y_pred: Operand) -> Tensor:
    y_true, y_pred = same_rank(y_true, y_pred)
    return y_pred - y_true


@catalog.register("mse", "MSE")
def mean_squared_error(y_true: Operand, y_pred: Operand) -> Tensor:
    return ops.mean(ops.square(_errors(y_true, y_pred)), axis=-1)


@catalog.register("mae", "MAE")
def mean_absolute_error(y_true: Operand, y_pred: Operand) -> Tensor:
    return ops.mean(abs(_errors(y_true, y_pred)), axis=-1)


@catalog.register()
class MeanSquaredError(FormulaLoss):
    formula = mean_squared_error


@catalog.register()
class MeanAbsoluteError(FormulaLoss):
    formula = mean_absolute_error
