"""Keep a few bytes of config from asking for gigabytes of memory, or hours of tracing.

Loading has a budget, and work is charged to it before it is done.
"""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np

from denselet.core import nest
from denselet.core.tensor import Tensor
from denselet.layers import Lambda, Layer
from denselet.models import Model
from denselet.saving.intercepting import intercept

MAX_ROW_SIZE = 2**22
MAX_CALLS = 10_000
MAX_VALUES = 2**25  # In one row of all the tensors together.
_SLACK = 2**20  # A small mismatch gets as far as the error that names the weight.

# Arguments that multiply the size of a result, and the ops and layers whose operands do.
_FACTORS = ("repeats", "num_classes", "indices_or_sections")
_CONTRACTIONS = ("Dot", "batch_dot", "dot", "get_item", "matmul", "take", "take_along_axis")
_OUTER_PRODUCTS = ("einsum", "outer", "tensordot")


@dataclass
class _Budget:
    held: int
    weights: float = 0
    calls: float = 0
    values: float = 0
    cleanup: ExitStack = field(default_factory=ExitStack)


_budget: ContextVar[_Budget | None] = ContextVar("budget", default=None)


@contextmanager
def budget(weights: int) -> Iterator[None]:
    """Hold what is rebuilt in this block to the limits, and to so many weight values."""
    token = _budget.set(fresh := _Budget(weights))
    try:
        with fresh.cleanup:
            yield
    finally:
        _budget.reset(token)


def spend(calls: float = 0, values: float = 0) -> None:
    if spent := _budget.get():
        spent.calls += calls
        spent.values += values
        if spent.calls > MAX_CALLS:
            raise ValueError(f"Expected up to {MAX_CALLS:,} uses of layers and ops, but got more.")
        if spent.values > MAX_VALUES:
            raise ValueError(f"Expected up to {MAX_VALUES:,} values in a row of all its layers.")


def meter(layer: Layer) -> None:
    """Charge for each weight and each use of this layer, and of those it holds."""
    if spent := _budget.get():
        spend(calls=_places_within(layer) / 100)
        intercept(layer, "add_weight", _metered_weight, spent.cleanup)
        intercept(layer, "_trace", _metered_trace, spent.cleanup)


def metered_op(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    _require_modest_op(function, args, kwargs)
    spend(calls=1)
    return _charged(function.__name__, function(*args, **kwargs))


def require_modest(argument: str, value: Any) -> None:
    """Refuse a shape or a count that is past the limit. Other arguments pass."""
    if argument.endswith("shape") or argument.startswith("num_"):
        _require_row(f"`{argument}`", _size(value))
    if argument == "num_thresholds":
        spend(values=_size(value))


def _metered_weight(
    layer: Layer, add_weight: Callable[..., Any], /, shape: Any = (), *args: Any, **kwargs: Any
) -> Any:
    if spent := _budget.get():
        spent.weights += _size(shape)
        if spent.weights > spent.held + _SLACK:
            raise ValueError(
                f"{layer.name} asks for a weight of shape {shape}, but the file holds only "
                f"{spent.held:,} values in all."
            )
    return add_weight(shape, *args, **kwargs)


def _metered_trace(layer: Layer, trace: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    spend(calls=1)
    match layer, type(layer).__name__:
        case Model(_wiring=wiring), _:
            for call in wiring.calls if wiring else ():
                if not isinstance(call.operation, Layer):  # Layers pay for themselves.
                    spend(calls=1)
                    _charged(layer.name, call.outputs)
        case Lambda(function=function, arguments=arguments), _:
            _require_modest_op(function, args[:1], arguments)
        case _, "OneHot":
            _require_row(layer.name, sum(vars(layer).get("sizes", ())))
        case _, "PiecewiseLinearEmbedding":
            _require_row(layer.name, table := vars(layer).get("bins", 0) ** 2)
            spend(values=table)
        case _, kind if type(layer).__module__.startswith("denselet."):
            _require_row(layer.name, _reach(kind, nest.flatten([args, kwargs])))
    return _charged(layer.name, trace(*args, **kwargs))


def _require_modest_op(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> None:
    if not getattr(function, "__module__", "").startswith("denselet."):
        return
    given = inspect.signature(function).bind(*args, **kwargs).arguments
    for argument, value in given.items():
        require_modest(argument, value)
    key = given.get("key")
    picks = [given.get("indices"), *(key if isinstance(key, tuple) else [key])]
    indices = [np.asarray(pick) for pick in picks if isinstance(pick, list)]
    name = function.__name__
    reach = _reach(name, [*nest.flatten(list(given.values())), *indices])
    for count in filter(given.__contains__, _FACTORS):
        reach *= _size(given[count]) if name == "tile" else _total(name, given[count])
    _require_row(name, reach * reach if name == "unstack" else reach)


def _reach(operation: str, operands: list[Any]) -> float:
    """A bound on the values that tracing `operation` lays out, from its operands' shapes."""
    shapes = [[n or 1 for n in x.shape] for x in operands if isinstance(x, Tensor | np.ndarray)]
    if operation in _OUTER_PRODUCTS:
        return _size(shapes)
    if operation in _CONTRACTIONS and len(shapes) > 1:
        return _size(shapes) / min(shapes[0][1:], default=1)
    return _size([max(sides) for sides in zip_longest(*map(reversed, shapes), fillvalue=1)])


def _total(operation: str, counts: Any) -> float:
    """How many times over an op that takes a count, or a list of them, lays out its input."""
    if not isinstance(counts, list | tuple):
        return _size(counts)
    return len(counts) if operation == "split" else max(map(_size, counts), default=1)


def _places_within(layer: Layer) -> int:
    """How many layers there are in this one, counting a shared one wherever it stands."""
    return 1 + sum(map(_places_within, layer._inner_layers))


def _charged(name: str, outputs: Any) -> Any:
    for x in nest.flatten(outputs):
        if isinstance(x, Tensor):
            _require_row(name, x.matrix_size)
            spend(values=x.matrix_size)
    return outputs


def _require_row(what: str, size: float) -> None:
    if _budget.get() and size > MAX_ROW_SIZE:
        raise ValueError(
            f"Expected {what} to make up to {MAX_ROW_SIZE:,} values in a row, but got {size:.3g}."
        )


def _size(shape: Any) -> float:
    sides = (side for side in nest.flatten(shape) if isinstance(side, int | float))
    return math.prod(max(abs(float(side)), 1) for side in sides)
