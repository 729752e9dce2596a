"""Regression: a number, with conformal prediction intervals."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from denselet import ops
from denselet.core.tensor import Tensor
from denselet.data.rows import Array
from denselet.losses.loss import Loss
from denselet.losses.regression import MeanSquaredError, mean_absolute_error
from denselet.metrics.metric import MeanMetricWrapper, Metric
from denselet.table.heads.head import BaselineModel, Head, Predictions
from denselet.table.heads.scores import Score, of_means
from denselet.table.options import ModelOptions

KEPT_ERRORS = 2000
LARGEST_TARGET = 1e100  # Scores need squares, and sums of those.
_STRATA = 20


class Outcomes(NamedTuple):
    errors: Array
    deviations: Array  # Of the truth from a value near it, so that their squares keep their digits.


def _r2(squared_error: float, mean: float, mean_square: float) -> float:
    return 1 - squared_error / (mean_square - mean**2)


@dataclass
class Numbers(Head):
    """Networks see the target as (target - offset) / scale, and all else here is in those units."""

    task: ClassVar[str] = "regression"
    scores: ClassVar[dict[str, Score]] = {
        "mae": of_means(lambda rows: [abs(rows.errors)]),
        "rmse": of_means(lambda rows: [rows.errors**2], np.sqrt),
        "r2": of_means(lambda rows: [rows.errors**2, rows.deviations, rows.deviations**2], _r2),
    }
    error: ClassVar[str] = "rmse"
    blind_guess: ClassVar[str] = "Always the mean"
    units: ClassVar[int] = 1

    offset: float
    scale: float
    floor: float | None  # A target that was never negative is not predicted to be.
    # The typical error at a few sizes of prediction, and the sorted errors in units of that.
    levels: list[float] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)

    @classmethod
    def fit(cls, target: pd.Series, options: ModelOptions) -> Self:
        if options.class_weight:
            raise ValueError("--class-weight needs classes, but the task is regression.")
        if options.positive is not None:
            raise ValueError("--positive needs two classes, but the task is regression.")
        if options.threshold is not None:
            raise ValueError("--threshold needs two classes, but the task is regression.")
        y = np.sort(target.to_numpy(float))  # So that no rounding depends on the order of the rows.
        if (size := max(-y[0], y[-1])) and not 1 / LARGEST_TARGET <= size <= LARGEST_TARGET:
            raise ValueError(
                f"Expected a target whose largest value is between {1 / LARGEST_TARGET:g} and "
                f"{LARGEST_TARGET:g} in size, but it is {size:.3g}. Rescale it, or take logarithms."
            )
        return cls(float(y.mean()), float(y.std()), floor=0.0)

    def strata(self, y: Array) -> Array:
        return y.argsort(kind="stable").argsort() * _STRATA // len(y)

    def y(self, target: pd.Series) -> Array:
        return target.to_numpy(float)

    def encode(self, y: Array) -> Array:
        return ((y - self.offset) / (self.scale or 1)).astype(np.float32)

    def observe(self, y: Array) -> Array:
        self.floor = None if (y < 0).any() else self.floor
        return super().observe(y)

    def loss(self, units: int, own: Any = None) -> Loss:
        if units != 1:
            raise ValueError(f"Expected `network` to end in 1 unit, not {units}.")
        return own or MeanSquaredError()

    def metric(self) -> Metric:
        return MeanMetricWrapper(mean_absolute_error, "scaled_mae")

    def best_constant(self, encoded: Array, weights: Array | None) -> Array:
        return np.array([np.average(encoded, weights=weights)])

    def row_losses(self, member: Array, encoded: Array) -> Array:
        return np.asarray((member[:, 0] - encoded) ** 2)

    def calibrate(
        self, members: Array, encoded: Array, weights: Array, options: ModelOptions
    ) -> None:
        predicted = members[:, 0]
        errors = abs(predicted - encoded)
        bands = np.array_split(predicted.argsort(), np.clip(len(errors) // 150, 1, 10))
        self.levels = [float(predicted[band].mean()) for band in bands]
        self.spreads = [float(errors[band].mean() + 0.01 * errors.mean() + 1e-9) for band in bands]
        if self.floor == 0 and (size := self.levels[-1] + self.offset / (self.scale or 1)) > 0:
            # Past the largest predictions so far, errors grow in proportion.
            self.levels.append(self.levels[-1] + 99 * size)
            self.spreads.append(100 * self.spreads[-1])
        errors = np.sort(errors / np.interp(predicted, self.levels, self.spreads))
        kept = np.linspace(0, len(errors) - 1, min(len(errors), KEPT_ERRORS)).round().astype(int)
        self.errors = errors[kept].tolist()

    def decode(self, outputs: Any, maximum: Any = np.maximum) -> Any:
        """From an array, in float64, or from a tensor."""
        y = outputs * self.scale + self.offset
        return y if self.floor is None else maximum(y, self.floor)

    def interval(self, outputs: Array, coverage: float) -> Array:
        """Conformal bounds, shaped (rows, 2): as far out as that share of the held-out errors."""
        needed = int(np.ceil(coverage * (len(self.errors) + 1)))
        if not 0 < coverage < 1 or needed > len(self.errors):
            most = len(self.errors) / (len(self.errors) + 1)
            raise ValueError(
                f"Expected a coverage above 0 and up to {most:.4g}, which is all that the "
                f"training rows can vouch for, but got {coverage}."
            )
        reach = self.errors[needed - 1] * np.interp(outputs, self.levels, self.spreads)
        return np.asarray(self.decode(np.column_stack([outputs - reach, outputs + reach])))

    def predictions(self, decoded: Array) -> Predictions:
        return Predictions(decoded[:, 0])

    def columns(self, outputs: Array, interval: float | None, explain: bool) -> pd.DataFrame:
        results = pd.DataFrame(self.decode(outputs), columns=["prediction"])
        if interval is not None:
            results[["low", "high"]] = self.interval(outputs, interval)
        return results

    def export_outputs(self, outputs: Tensor) -> dict[str, Tensor]:
        if self.scale and not 1e-36 < self.scale < 1e36:
            raise ValueError("An export gives float32, which cannot hold this target. Rescale it.")
        return {"prediction": self.decode(outputs, ops.maximum)[:, 0]}

    def outcomes(
        self, truth: pd.Series, predictions: Predictions, sample: pd.Series | None
    ) -> Outcomes:
        y, origin = self.y(truth), (truth if sample is None else sample).median()
        return Outcomes(predictions.values - y, y - origin)

    def guess(self, known: pd.Series, rows: int) -> Predictions:
        return Predictions(np.full(rows, known.mean()))

    def baseline_models(self, seed: int) -> list[BaselineModel]:
        from sklearn import compose, ensemble, linear_model, preprocessing, svm, tree

        forest = ensemble.RandomForestRegressor(n_jobs=-1, random_state=seed)
        boosting = ensemble.HistGradientBoostingRegressor(random_state=seed)
        scaler = preprocessing.StandardScaler()
        vectors = compose.TransformedTargetRegressor(svm.SVR(), transformer=scaler)
        return [
            # With no penalty at all, one-hot columns make the fit unstable.
            BaselineModel("Linear regression (ridge)", linear_model.Ridge(), 200_000),
            BaselineModel("Decision tree", tree.DecisionTreeRegressor(random_state=seed), 200_000),
            BaselineModel("Random forest", forest, 20_000),
            BaselineModel("Gradient boosting", boosting, 200_000),
            BaselineModel("Support vector machine", vectors, 5_000),
        ]

    def baseline_predictions(self, model: Any, x: Array) -> Array:
        return np.asarray(model.predict(x)[:, None])

    def summary(self) -> dict[str, Any]:
        return {"task": self.task}
