"""How far predicted numbers are from the true ones."""

from denselet.losses import regression as losses
from denselet.metrics.metric import FormulaMetric, catalog


@catalog.register("mse", "MSE")
class MeanSquaredError(FormulaMetric):
    formula, direction = losses.mean_squared_error, "down"


@catalog.register("mae", "MAE")
class MeanAbsoluteError(FormulaMetric):
    formula, direction = losses.mean_absolute_error, "down"
