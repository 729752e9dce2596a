"""How the Functional API remembers which layer or op made which tensor."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ParamSpec, TypeVar

from denselet.core import nest, trace
from denselet.core.tensor import Dims, Tensor
from denselet.engine.graph import Node, Op, Shape

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(eq=False)
class Call:
    """One use of a layer or an op, which can be replayed on other tensors."""

    operation: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    outputs: Any = None

    @property
    def inputs(self) -> list["KerasTensor"]:
        return [x for x in nest.flatten((self.args, self.kwargs)) if isinstance(x, KerasTensor)]

    def replay(self, value_of: Callable[["KerasTensor"], Tensor]) -> Any:
        def fill(leaf: Any) -> Any:
            return value_of(leaf) if isinstance(leaf, KerasTensor) else leaf

        args, kwargs = nest.map_leaves(fill, (self.args, self.kwargs))
        return self.operation(*args, **kwargs)

    def record(self) -> Any:
        """Try the operation, to learn its shapes and meet its errors, and mark its outputs."""

        def mark(leaf: Any) -> Any:
            return KerasTensor(leaf, self) if isinstance(leaf, Tensor) else leaf

        with trace.recording():
            self.outputs = nest.map_leaves(mark, self.replay(lambda x: Tensor(x.node, x.shape)))
        return self.outputs


class KerasTensor(Tensor):
    """A symbolic tensor in a model under construction: `Input(...)`, or what was made from one."""

    def __init__(self, like: Tensor, call: Call) -> None:
        super().__init__(like.node, like.shape)
        self.call = call

    @property
    def name(self) -> str:
        operation = self.call.operation
        return str(getattr(operation, "name", None) or operation.__name__)

    def __reduce__(self) -> tuple[Any, ...]:
        # Following each tensor to the call that made it would recurse once for every layer.
        return _unlinked, (self.node.shape, self.shape, self.name)


def _unlinked(matrix: Shape, dims: Dims, name: str) -> KerasTensor:
    source = Call(SimpleNamespace(name=name), (), {})
    return KerasTensor(Tensor(Node(Op.FEED, (), matrix), dims), source)


def op(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let a function on tensors also stand between the layers of a Functional model."""

    @functools.wraps(function)
    def either(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not trace.active() and (call := Call(either, args, kwargs)).inputs:
            outputs: Result = call.record()
            return outputs
        return function(*args, **kwargs)

    return either
