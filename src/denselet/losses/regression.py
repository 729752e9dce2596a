"""Losses for predicting numbers."""

import math

from denselet import activations, ops
from denselet.core.tensor import EPSILON, Operand, Tensor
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


@catalog.register("mape", "MAPE")
def mean_absolute_percentage_error(y_true: Operand, y_pred: Operand) -> Tensor:
    y_true, y_pred = same_rank(y_true, y_pred)
    return 100 * ops.mean(abs(y_pred - y_true) / ops.maximum(abs(y_true), EPSILON), axis=-1)


@catalog.register("msle", "MSLE")
def mean_squared_logarithmic_error(y_true: Operand, y_pred: Operand) -> Tensor:
    return mean_squared_error(*(ops.log(ops.maximum(y, EPSILON) + 1) for y in (y_true, y_pred)))


@catalog.register("huber_loss")
def huber(y_true: Operand, y_pred: Operand, delta: float = 1.0) -> Tensor:
    errors = _errors(y_true, y_pred)
    slope = ops.clip(errors, -delta, delta)
    return ops.mean(ops.with_slope(slope * (errors - slope / 2), errors, slope), axis=-1)


@catalog.register("logcosh")
def log_cosh(y_true: Operand, y_pred: Operand) -> Tensor:
    errors = _errors(y_true, y_pred)
    return ops.mean(errors + activations.softplus(-2 * errors) - math.log(2), axis=-1)


@catalog.register()
def poisson(y_true: Operand, y_pred: Operand) -> Tensor:
    y_true, y_pred = same_rank(y_true, y_pred)
    return ops.mean(y_pred - y_true * ops.log(y_pred + EPSILON), axis=-1)


@catalog.register()
def cosine_similarity(y_true: Operand, y_pred: Operand, axis: int = -1) -> Tensor:
    """Minus the cosine, so that less is better."""
    a, b = (ops.normalize(y, axis) for y in same_rank(y_true, y_pred))
    return -ops.sum(a * b, axis)


@catalog.register()
class MeanSquaredError(FormulaLoss):
    formula = mean_squared_error


@catalog.register()
class MeanAbsoluteError(FormulaLoss):
    formula = mean_absolute_error


@catalog.register()
class MeanAbsolutePercentageError(FormulaLoss):
    formula = mean_absolute_percentage_error


@catalog.register()
class MeanSquaredLogarithmicError(FormulaLoss):
    formula = mean_squared_logarithmic_error


@catalog.register()
class Huber(FormulaLoss):
    formula = huber
    default_name = "huber_loss"


@catalog.register()
class LogCosh(FormulaLoss):
    formula = log_cosh


@catalog.register()
class Poisson(FormulaLoss):
    formula = poisson


@catalog.register()
class CosineSimilarity(FormulaLoss):
    formula = cosine_similarity
