"""The gradient of a table that is only looked up in, such as an Embedding's.

TensorFlow keeps one piece for each look-up, and squares the pieces before it adds up those that
fall on one row. Keras's adaptive optimizers and its clipping inherit that, so these do too.
"""

from collections.abc import Callable
from typing import Any

from denselet.core.tensor import Operand, Tensor, as_tensor
from denselet.engine import graph
from denselet.engine.graph import Node, Op


class LookupGradient(Tensor):
    def __init__(self, total: Tensor, scatters: list[Node], factor: Any = 1) -> None:
        super().__init__(total.node, total.shape)
        self._scatters, self._factor = scatters, factor

    def __mul__(self, other: Operand) -> Tensor:
        return LookupGradient(super().__mul__(other), self._scatters, self._factor * other)

    def __pow__(self, other: Operand) -> Tensor:
        return self.per_lookup(lambda piece: piece**other) * as_tensor(self._factor) ** other

    def __abs__(self) -> Tensor:
        return self.per_lookup(abs) * as_tensor(self._factor)

    def per_lookup(self, function: Callable[[Tensor], Tensor]) -> Tensor:
        parts = []
        for pieces, indices in (scatter.args for scatter in self._scatters):
            changed = function(Tensor(pieces, (None, pieces.shape.columns)))
            parts.append(graph.scatter(changed.node, indices, self.node.shape.rows))
        return LookupGradient(Tensor(sum(parts[1:], start=parts[0]), self.shape), parts)


def per_lookup(function: Callable[[Tensor], Tensor], gradient: Tensor) -> Tensor:
    if isinstance(gradient, LookupGradient):
        return gradient.per_lookup(function)
    return function(gradient)


def as_gradient(gradient: Tensor) -> Tensor:
    terms, scatters = [gradient.node], []
    while terms:
        term = terms.pop()
        if term.op is Op.ADD:
            terms += term.args
        elif term.op is Op.SCATTER and term.args[0].shape.batched:
            scatters.append(term)
        else:
            return gradient
    return LookupGradient(gradient, scatters)
