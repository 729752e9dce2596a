"""The losses as metrics."""

from denselet.core.tensor import Operand, Tensor
from denselet.losses import hinges, regression
from denselet.losses.crossentropy import (
    binary_crossentropy,
    categorical_crossentropy,
    counted_labels,
    kl_divergence,
    sparse_categorical_crossentropy,
)
from denselet.losses.loss import weights_for
from denselet.metrics.metric import FormulaMetric, catalog


@catalog.register("mse", "MSE")
class MeanSquaredError(FormulaMetric):
    formula = regression.mean_squared_error


@catalog.register("mae", "MAE")
class MeanAbsoluteError(FormulaMetric):
    formula = regression.mean_absolute_error


@catalog.register("mape", "MAPE")
class MeanAbsolutePercentageError(FormulaMetric):
    formula = regression.mean_absolute_percentage_error


@catalog.register("msle", "MSLE")
class MeanSquaredLogarithmicError(FormulaMetric):
    formula = regression.mean_squared_logarithmic_error


@catalog.register()
class Poisson(FormulaMetric):
    formula = regression.poisson


@catalog.register()
class LogCoshError(FormulaMetric):
    formula = regression.log_cosh

    def __init__(self, name: str | None = "logcosh", dtype: object = None) -> None:
        super().__init__(name)


@catalog.register()
class Hinge(FormulaMetric):
    formula = hinges.hinge


@catalog.register()
class SquaredHinge(FormulaMetric):
    formula = hinges.squared_hinge


@catalog.register()
class CategoricalHinge(FormulaMetric):
    formula = hinges.categorical_hinge


@catalog.register()
class KLDivergence(FormulaMetric):
    formula = kl_divergence


@catalog.register("bce", "BCE")
class BinaryCrossentropy(FormulaMetric):
    formula = binary_crossentropy


@catalog.register()
class CategoricalCrossentropy(FormulaMetric):
    formula = categorical_crossentropy


@catalog.register()
class SparseCategoricalCrossentropy(FormulaMetric):
    formula = sparse_categorical_crossentropy

    def update_state(  # type: ignore[override]
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> None:
        counted = counted_labels(y_true, y_pred, self.options["ignore_class"])
        if counted is not None:
            sample_weight = counted * weights_for(counted, sample_weight)
        super().update_state(y_true, y_pred, sample_weight)


@catalog.register("cosine_proximity")
def cosine_similarity(y_true: Operand, y_pred: Operand, axis: int = -1) -> Tensor:
    return -regression.cosine_similarity(y_true, y_pred, axis)


@catalog.register()
class CosineSimilarity(FormulaMetric):
    formula = cosine_similarity
