"""How a formula for each row's loss becomes one number for the batch."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import Any, ClassVar

from denselet import ops
from denselet._arguments import one_of
from denselet._catalog import Catalog, Configurable, snake_case
from denselet.core.tensor import Operand, Tensor, as_tensor

catalog = Catalog("loss")
Formula = Callable[..., Tensor]

REDUCTIONS = ("sum_over_batch_size", "mean", "mean_with_sample_weight", "sum", "none", None)


class Reduction(StrEnum):
    AUTO = SUM_OVER_BATCH_SIZE = "sum_over_batch_size"
    SUM = "sum"
    NONE = "none"


class Loss(Configurable):
    """The base of all losses. Subclass it and write `call`, or pass `compile` a plain function.

    Call one with `y_true` and `y_pred` of shape (rows, ...), and `sample_weight` of (rows,).

    Args:
        reduction (str, default "sum_over_batch_size"): Or "sum", "none", "mean_with_sample_weight".
        from_logits (bool, default False): For cross-entropies, whether `y_pred` holds logits.
        label_smoothing (float, default 0): For cross-entropies, how far targets move to uniform.
    """

    def __init__(
        self,
        name: str | None = None,
        reduction: str | None = "sum_over_batch_size",
        dtype: object = None,
    ) -> None:
        reduction = "sum_over_batch_size" if reduction == "auto" else reduction
        self.name = name or snake_case(type(self).__name__)
        self.reduction = one_of("reduction", reduction, REDUCTIONS)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} needs a `call(y_true, y_pred)` method.")

    def _mask(self, y_true: Tensor, y_pred: Tensor) -> Tensor | None:
        """Which of `call`'s values count, if not all do."""
        return None

    def __call__(
        self, y_true: Operand, y_pred: Operand, sample_weight: Operand | None = None
    ) -> Tensor:
        y_true, y_pred = as_columns(y_true, y_pred)
        values = as_tensor(self.call(y_true, y_pred))
        weights, mask = weights_for(values, sample_weight), self._mask(y_true, y_pred)
        weights = weights if mask is None else weights * mask
        values = values * weights
        if self.reduction in ("none", None):
            return values
        if self.reduction == "sum":
            return ops.sum(values)
        if self.reduction == "mean_with_sample_weight" and sample_weight is not None:
            return ops.divide_no_nan(ops.sum(values), ops.sum(weights))
        return (
            ops.mean(values) if mask is None else ops.divide_no_nan(ops.sum(values), ops.sum(mask))
        )


class FormulaLoss(Loss):
    """A loss function as a class, whose constructor takes the function's options."""

    formula: ClassVar[Formula]
    positional: ClassVar[tuple[str, ...]] = ()  # By default: the options, then `Loss`'s arguments.
    default_name: ClassVar[str | None] = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        formula = type(self).formula
        order = self.positional or (*options_for(formula, (), {}), "reduction", "name", "dtype")
        given = dict(**dict(zip(order[: len(args)], args, strict=True)), **kwargs)
        given.pop("dtype", None)
        name = given.pop("name", None) or self.default_name
        super().__init__(name, given.pop("reduction", "sum_over_batch_size"))
        self.options = options_for(formula, (), given)
        vars(self).update(self.options)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        return type(self).formula(*same_rank(y_true, y_pred), **self.options)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "reduction": self.reduction, **self.options}


class FunctionLoss(Loss):
    """A function that was passed to `compile`."""

    def __init__(self, fn: Formula) -> None:
        super().__init__(name_of(fn))
        self.fn = fn

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        return self.fn(*same_rank(y_true, y_pred))


def name_of(function: Formula) -> str:
    name = getattr(function, "__name__", None) or getattr(function, "name", None)
    return name or snake_case(type(function).__name__)


def options_for(formula: Formula, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Match arguments to the parameters that follow `y_true` and `y_pred`."""
    try:
        bound = inspect.signature(formula).bind(None, None, *args, **kwargs)
    except TypeError as error:
        raise TypeError(f"{formula.__name__}: {error}.") from None
    bound.apply_defaults()
    return dict(list(bound.arguments.items())[2:])


def as_columns(y_true: Operand, y_pred: Operand) -> tuple[Tensor, Tensor]:
    """Let shapes (n,) and (n, 1) meet row by row, and not as every row with every other."""
    a, b = as_tensor(y_true), as_tensor(y_pred)
    if a.ndim == 1 and b.shape[1:] == (1,):
        return ops.expand_dims(a, -1), b
    if b.ndim == 1 and a.shape[1:] == (1,):
        return a, ops.expand_dims(b, -1)
    return a, b


def same_rank(y_true: Operand, y_pred: Operand) -> tuple[Tensor, Tensor]:
    """As `as_columns`. Of (n, k) and (n, k, 1), the 1 goes, so the k classes are the last axis."""
    a, b = as_columns(y_true, y_pred)
    if a.ndim + 1 == b.ndim and b.shape[-1] == 1:
        return a, ops.squeeze(b, -1)
    if b.ndim + 1 == a.ndim and a.shape[-1] == 1:
        return ops.squeeze(a, -1), b
    return a, b


def weights_for(values: Tensor, sample_weight: Operand | None) -> Tensor:
    """Shape row weights to multiply `values`."""
    weights = as_tensor(1 if sample_weight is None else sample_weight)
    if weights.ndim > max(values.ndim, 1) and weights.shape[-1] == 1:
        weights = ops.squeeze(weights, -1)
    while 0 < weights.ndim < values.ndim:
        weights = ops.expand_dims(weights, -1)
    return weights
