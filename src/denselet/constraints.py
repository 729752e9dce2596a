"""Constraints: functions that a weight passes through after each update."""

from collections.abc import Callable
from typing import Any

from denselet import ops
from denselet._catalog import Catalog, Configurable
from denselet.compat.imports import module_getattr
from denselet.core.tensor import EPSILON, Operand, Tensor
from denselet.ops.shapes import Axes

catalog = Catalog("constraint")
serialize, deserialize = catalog.serialize, catalog.deserialize


def get(identifier: Any) -> Callable[[Tensor], Tensor] | None:
    return None if identifier is None else catalog.get(identifier)


class Constraint(Configurable):
    """Base class. Your own constraint overrides `__call__(w)` to return the allowed weight."""

    def __call__(self, w: Operand) -> Tensor:
        return ops.convert_to_tensor(w)


@catalog.register()
class NonNeg(Constraint):
    """Negative weights become 0."""

    def __call__(self, w: Operand) -> Tensor:
        return ops.maximum(w, 0)


@catalog.register()
class UnitNorm(Constraint):
    """The weights that lead into each unit have a norm of 1."""

    def __init__(self, axis: Axes = 0) -> None:
        self.axis = axis

    def __call__(self, w: Operand) -> Tensor:
        norms = ops.norm(w, axis=self.axis, keepdims=True)
        return w * (self._allowed(norms) / (EPSILON + norms))

    def _allowed(self, norms: Tensor) -> Operand:
        return 1


@catalog.register()
class MaxNorm(UnitNorm):
    """The weights that lead into each unit have a norm of at most `max_value`."""

    def __init__(self, max_value: float = 2, axis: Axes = 0) -> None:
        self.max_value, self.axis = max_value, axis

    def _allowed(self, norms: Tensor) -> Operand:
        return ops.minimum(norms, self.max_value)


@catalog.register()
class MinMaxNorm(UnitNorm):
    """Each update takes a norm that is out of range a share `rate` of the way back."""

    def __init__(
        self, min_value: float = 0.0, max_value: float = 1.0, rate: float = 1.0, axis: Axes = 0
    ) -> None:
        self.min_value, self.max_value, self.rate, self.axis = min_value, max_value, rate, axis

    def _allowed(self, norms: Tensor) -> Operand:
        return self.rate * ops.clip(norms, self.min_value, self.max_value) + (1 - self.rate) * norms


max_norm, min_max_norm, non_neg, unit_norm = MaxNorm, MinMaxNorm, NonNeg, UnitNorm


__getattr__ = module_getattr(__name__)
