"""A metric adds to running sums in every step, and reads its result from them."""

from typing import Any, ClassVar, Literal

from denselet import ops
from denselet._catalog import Catalog, Configurable, snake_case, unique_name
from denselet.core.tensor import Operand, as_tensor
from denselet.core.variable import Tally
from denselet.losses.loss import Formula, name_of, options_for, same_rank, weights_for

catalog = Catalog("metric")
Direction = Literal["up", "down"] | None


class Metric(Configurable):
    direction: Direction = None  # Which way is better.

    def __init__(self, name: str | None = None, dtype: object = None) -> None:
        self.name = name or unique_name(snake_case(type(self).__name__))
        self._tallies: list[Tally] = []

    def add_tally(self, size: int = 1) -> Tally:
        self._tallies.append(Tally(size))
        return self._tallies[-1]

    def update_state(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} needs an `update_state` method.")

    def result(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a `result` method.")

    def reset_state(self) -> None:
        for tally in self._tallies:
            tally.reset()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self.update_state(*args, **kwargs)
        return self.result()


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@catalog.register()
class Mean(Metric):
    def __init__(self, name: str | None = "mean", dtype: object = None) -> None:
        super().__init__(name)
        self.total, self.count = self.add_tally(), self.add_tally()

    def update_state(self, values: Operand, sample_weight: Operand | None = None) -> None:
        values = as_tensor(values)
        if sample_weight is None or values.ndim == 0:
            weights = as_tensor(1 if sample_weight is None else ops.sum(sample_weight))
            count = weights * (ops.shape(values)[0] if values.ndim else 1)
        else:
            weights = weights_for(values, sample_weight)
            count = ops.sum(ops.mean(weights * ops.ones_like(values), range(1, values.ndim)))
        self.total.add(ops.sum(ops.mean(values * weights, range(1, values.ndim))))
        self.count.add(count)

    def result(self) -> float:
        return ratio(self.total.item(), self.count.item())


class MeanMetricWrapper(Mean):
    """The mean, over all rows, of a function of targets and predictions."""

    def __init__(
        self, fn: Formula, name: str | None = None, dtype: object = None, **kwargs: Any
    ) -> None:
        super().__init__(name or name_of(fn))
        self.fn, self.options = fn, kwargs

    def update_state(  # type: ignore[override]
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> None:
        super().update_state(self.fn(*same_rank(y_true, y_pred), **self.options), sample_weight)

    def get_config(self) -> dict[str, Any]:
        return {"fn": self.fn, "name": self.name, **self.options}


class FormulaMetric(MeanMetricWrapper):
    """A metric function as a class, whose constructor takes the function's options."""

    formula: ClassVar[Formula]

    def __init__(self, name: str | None = None, dtype: object = None, **kwargs: Any) -> None:
        formula = type(self).formula
        super().__init__(formula, name, **options_for(formula, (), kwargs))

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, **self.options}
