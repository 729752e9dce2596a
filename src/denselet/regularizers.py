"""Regularizers: penalties on weights or on outputs, which are added to the loss."""

from collections.abc import Callable
from typing import Any

from denselet import ops
from denselet._catalog import Catalog, Configurable
from denselet.compat.imports import module_getattr
from denselet.core.tensor import Operand, Tensor
from denselet.core.variable import Setting

catalog = Catalog("regularizer")
serialize, deserialize = catalog.serialize, catalog.deserialize

_FACTOR = "the penalty's factor as a finite number, 0 or more"


def get(identifier: Any) -> Callable[[Tensor], Tensor] | None:
    return None if identifier is None else catalog.get(identifier)


class Regularizer(Configurable):
    """Base class. Your own regularizer overrides `__call__(x)` to return one number."""

    def __call__(self, x: Operand) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(x).")


@catalog.register()
class L1(Regularizer):
    """l1 * sum(|x|). `l` is Keras 2's name for the factor."""

    l1 = Setting(_FACTOR, 0)
    _l1: Tensor

    def __init__(self, l1: float = 0.01, *, l: float | None = None) -> None:  # noqa: E741
        self.l1 = l1 if l is None else l

    def __call__(self, x: Operand) -> Tensor:
        return self._l1 * ops.sum(ops.absolute(x))


@catalog.register()
class L2(Regularizer):
    """l2 * sum(x * x). `l` is Keras 2's name for the factor."""

    l2 = Setting(_FACTOR, 0)
    _l2: Tensor

    def __init__(self, l2: float = 0.01, *, l: float | None = None) -> None:  # noqa: E741
        self.l2 = l2 if l is None else l

    def __call__(self, x: Operand) -> Tensor:
        return self._l2 * ops.sum(ops.square(x))


@catalog.register("l1_l2")
class L1L2(L1, L2):
    """Both penalties."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = l1 or 0.0, l2 or 0.0

    def __call__(self, x: Operand) -> Tensor:
        return L1.__call__(self, x) + L2.__call__(self, x)


l1, l2, l1_l2 = L1, L2, L1L2

__getattr__ = module_getattr(__name__)
