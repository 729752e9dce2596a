"""A metric adds to running sums in every step, and reads its result from them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from denselet import initializers, losses, ops
from denselet._catalog import Catalog, Configurable, snake_case, unique_name
from denselet.core import nest, trace
from denselet.core.tensor import Operand, Result, Tensor, as_tensor
from denselet.core.variable import Tally, Variable
from denselet.losses.loss import Formula, as_columns, name_of, options_for, weights_for

catalog = Catalog("metric")
Direction = Literal["up", "down"] | None


class Metric(Configurable):
    """Subclass this, keep state with `add_weight`, and write `update_state` and `result`.

    The built-in metrics only add to tallies, and write `read` in place of `result`.
    """

    direction: Direction = None  # Which way is better.
    dtype = "float32"

    def __init__(self, name: str | None = None, dtype: object = None) -> None:
        self.name = name or unique_name(snake_case(type(self).__name__))
        self._tallies: list[Tally] = []
        self._variables: list[Variable] = []
        self._mirrors: dict[Tally, Variable] = {}

    def add_tally(self, size: int = 1) -> Tally:
        self._tallies.append(Tally(size))
        return self._tallies[-1]

    def add_sums(self, sums: Sequence[Tensor]) -> None:
        """Add each to a tally of its own, which the first call makes to fit."""
        tallies = self._tallies or [self.add_tally(values.matrix_size) for values in sums]
        for tally, values in zip(tallies, sums, strict=True):
            tally.add(values)

    def add_variable(
        self,
        shape: Sequence[int] = (),
        initializer: Any = None,
        dtype: object = None,
        name: str | None = None,
    ) -> Variable:
        if isinstance(shape, str):  # Keras 2 takes the name first.
            name, shape = shape, ()
        with trace.paused():
            values = initializers.get(initializer or "zeros")(tuple(shape))
            self._variables.append(Variable(values, name or "variable", trainable=False))
        return self._variables[-1]

    add_weight = add_variable

    @property
    def variables(self) -> list[Variable]:
        return self._variables + [v for metric in self._nested for v in metric.variables]

    def update_state(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} needs an `update_state` method.")

    def read(self) -> Any:
        """The result, as a float or an array."""
        raise NotImplementedError(f"{type(self).__name__} needs a `result` method.")

    def running_result(self) -> Tensor:
        """The result inside a step, for a metric that another one reads as it updates."""
        raise ValueError(
            f"{type(self).__name__} has no result in the middle of a step. Call its `update_state` "
            "in your metric's `update_state`, and its `result` in your metric's `result`."
        )

    def result(self) -> Any:
        if trace.active():
            return self.running_result()
        return np.asarray(self.read(), np.float32).view(Result)

    def reset_state(self) -> None:
        for tally in self._tallies:
            tally.reset()
        for variable in self._variables:
            variable.matrix.values[...] = 0
        for metric in self._nested:
            metric.resetter()()

    def reset_states(self) -> None:
        """Keras 2's name for `reset_state`."""
        Metric.reset_state(self) if self._overrides("reset_states") else self.reset_state()

    def reader(self) -> Callable[[], Any]:
        """The quickest way to the result in plain numbers."""
        return (lambda: _plain(self.result())) if self._overrides("result") else self.read

    def resetter(self) -> Callable[[], None]:
        older = self._overrides("reset_states") and not self._overrides("reset_state")
        return self.reset_states if older else self.reset_state

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self.update_state(*args, **kwargs)
        return self.result()

    @cached_property
    def _nested(self) -> list["Metric"]:
        held = [x.values() if isinstance(x, dict) else [x] for x in vars(self).values()]
        return [x for x in nest.flatten(list(map(list, held))) if isinstance(x, Metric)]

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Metric, method)

    def _running(self, tally: Tally) -> Tensor:
        """A tally's sum with this step's share. Steps cannot read tallies, so a copy is kept."""
        shares = [e.args[0] for e in trace.current().other_effects if e.detail is tally.total]
        if not shares:
            return Metric.running_result(self)
        if tally not in self._mirrors:
            self._mirrors[tally] = self.add_variable(tally.numpy().shape)
        mirror = self._mirrors[tally]
        mirror.assign(Tensor(sum(shares, start=mirror.matrix.read()), mirror.shape))
        return ops.squeeze(mirror.value)


def _plain(result: Any) -> Any:
    if isinstance(result, Mapping):
        return {name: _plain(value) for name, value in result.items()}
    values = np.array(result, float)
    return values.item() if values.size == 1 else values


class Ratio(Metric):
    """One tally over another, or 0 while that is empty."""

    total: Tally
    count: Tally

    def read(self) -> Any:
        count = self.count.item()
        return self.total.item() / count if count else 0.0

    def running_result(self) -> Tensor:
        return ops.divide_no_nan(self._running(self.total), self._running(self.count))


@catalog.register()
class Sum(Metric):
    def __init__(self, name: str | None = "sum", dtype: object = None) -> None:
        super().__init__(name)
        self.total = self.add_tally()

    def update_state(self, values: Operand, sample_weight: Operand | None = None) -> None:
        values = as_tensor(values)
        self.total.add(ops.sum(values * weights_for(values, sample_weight)))

    def read(self) -> float:
        return self.total.item()


@catalog.register()
class Mean(Ratio):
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


class MeanMetricWrapper(Mean):
    """The mean, over all rows, of a function of targets and predictions."""

    def __init__(
        self, fn: Formula, name: str | None = None, dtype: object = None, **kwargs: Any
    ) -> None:
        super().__init__(name or name_of(fn))
        self.fn, self.options = fn, kwargs
        self.direction = self.direction or _direction_of(fn)

    def update_state(  # type: ignore[override]
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> None:
        super().update_state(self.fn(*as_columns(y_true, y_pred), **self.options), sample_weight)

    def get_config(self) -> dict[str, Any]:
        return {"fn": self.fn, "name": self.name, **self.options}


def _direction_of(fn: Formula) -> Direction:
    if isinstance(fn, losses.Loss) or fn in losses.catalog.parts.values():
        return "down"
    return "up" if fn in catalog.parts.values() else None  # The accuracies and the cosine.


class FormulaMetric(MeanMetricWrapper):
    """A metric function as a class, whose constructor takes the function's options."""

    formula: ClassVar[Formula]

    def __init__(
        self, name: str | None = None, dtype: object = None, *args: Any, **kwargs: Any
    ) -> None:
        formula = type(self).formula
        super().__init__(formula, name, **options_for(formula, args, kwargs))

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, **self.options}
