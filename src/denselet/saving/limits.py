"""Keep a few bytes of config from asking for gigabytes of memory, or hours of tracing.

Loading has a budget, and work is charged to it before it is done. Saving rehearses those charges,
so that no file is written which could not be read.
"""

import inspect
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from denselet.core import nest
from denselet.core.symbolic import Call
from denselet.core.tensor import Tensor
from denselet.layers import Lambda, Layer, OneHot, PiecewiseLinearEmbedding, observer
from denselet.saving.saveable import Saveable

MAX_WEIGHTS = 2**30  # As many as the largest file holds.
MAX_ROW_SIZE = 2**22
MAX_CALLS = 10_000
MAX_VALUES = 2**25  # In one row of all the tensors together.
_SLACK = 2**20  # A small mismatch gets as far as the error that names the weight.

# Arguments that multiply the size of a result, and the ops and layers whose operands do.
_FACTORS = ("repeats", "num_classes", "indices_or_sections")
_CONTRACTIONS = ("Dot", "batch_dot", "dot", "get_item", "matmul", "take", "take_along_axis")
_OUTER_PRODUCTS = ("einsum", "outer", "tensordot")


class PastLimit(ValueError):
    """The model asks for more than loading allows."""


@dataclass
class Budget(observer.Observer):
    """Charges for the weights and the uses of `layers`. What a user's constructor does is free."""

    held: int
    layers: set[Layer] = field(default_factory=set)
    weights: float = 0
    calls: float = 0
    values: float = 0

    def before_weight(self, layer: Layer, shape: tuple[int, ...]) -> None:
        self.weights += _size(shape) if layer in self.layers else 0
        if self.weights > self.held + _SLACK:
            raise PastLimit(
                f"{layer.name} asks for a weight of shape {shape}, but the file holds only "
                f"{self.held:,} values in all."
            )

    def trace(self, layer: Layer, /, *args: Any, **kwargs: Any) -> Any:
        if layer not in self.layers:
            return super().trace(layer, *args, **kwargs)
        _spend(calls=1)
        _require_modest_layer(layer, args, kwargs)
        return _charged(layer.name, super().trace(layer, *args, **kwargs))


@contextmanager
def budget(weights: int = MAX_WEIGHTS) -> Iterator[None]:
    """Hold what is rebuilt in this block to the limits, and to so many weight values."""
    with observer.installed(Budget(weights)):
        yield


def meter(layer: Layer) -> None:
    """Charge from now on for this layer, and for those it holds."""
    if spent := _active():
        _spend(calls=1 / 100)  # Any walk over a model meets a shared layer wherever it stands.
        spent.layers.add(layer)
        for inner in layer._inner_layers:
            meter(inner)


def metered_op(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    _require_modest_op(function, args, kwargs)
    _spend(calls=1)
    return _charged(function.__name__, function(*args, **kwargs))


def require_modest(arguments: Mapping[str, Any]) -> None:
    """Refuse a shape or a count that is past the limit. Other arguments pass."""
    for argument, value in arguments.items():
        if argument.endswith("shape") or argument.startswith("num_"):
            _require_row(f"`{argument}`", _size(value))
        if argument == "num_thresholds":
            _spend(values=_size(value))


def require_modest_shapes(shapes: Any) -> None:
    """Refuse any one shape, in a nest of them, that is past the limit."""
    items = list(shapes.values()) if isinstance(shapes, dict) else shapes
    if isinstance(items, list | tuple):
        require_modest({"input_shape": [side for side in items[1:] if np.isscalar(side)]})
        for item in items:
            require_modest_shapes(item)


def rehearse(described: Collection[Layer]) -> list[str]:
    """Charge what loading these layers will, allocating nothing. Return any warnings."""
    for layer in described:
        meter(layer)
    spent, warnings = _active(), []
    assert spent, "A rehearsal needs a budget."
    for layer in spent.layers:
        for weight in layer._own_weights:
            spent.before_weight(layer, weight.shape)
        try:
            if isinstance(layer, Saveable):
                _retrace(layer, is_described=layer in described)
        except PastLimit:
            raise
        except Exception as error:  # From the user's `call`. The weights are still worth saving.
            warnings.append(
                f"{layer.name} may load only with `load_weights`, as it cannot be built again from "
                f"the shape of its input ({type(error).__name__}: {error})."
            )
    return warnings


def require_held(model: Saveable, held: int) -> None:
    """A layer's own `save_own_variables` may store fewer values than loading would allocate."""
    if (size := sum(_size(weight.shape) for weight in model.weights)) > held + _SLACK:
        raise PastLimit(
            f"Cannot save {model.name}, as it would not load: it has {size:,.0f} weights, but "
            f"stores only {held:,} values. Use `save_weights` or a pickle."
        )


def _retrace(model: Saveable, is_described: bool) -> None:
    if model._wiring:
        for call in model._wiring.calls:
            is_layer = isinstance(call.operation, Layer)
            metered = call.operation if is_layer else partial(metered_op, call.operation)
            Call(metered, call.args, call.kwargs).record()
    elif is_described and model._first_input_shape:
        require_modest_shapes(model._first_input_shape)
        model._trace_on_placeholders(model._first_input_shape)


def _active() -> Budget | None:
    return watching if isinstance(watching := observer.current(), Budget) else None


def _spend(calls: float = 0, values: float = 0) -> None:
    if spent := _active():
        spent.calls += calls
        spent.values += values
        if spent.calls > MAX_CALLS:
            raise PastLimit(f"Expected up to {MAX_CALLS:,} uses of layers and ops, but got more.")
        if spent.values > MAX_VALUES:
            raise PastLimit(f"Expected up to {MAX_VALUES:,} values in a row of all its layers.")


def _require_modest_layer(layer: Layer, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
    match layer:
        case Saveable(_wiring=wiring):
            for call in wiring.calls if wiring else ():
                if not isinstance(call.operation, Layer):  # Layers pay for themselves.
                    _spend(calls=1)
                    _charged(layer.name, call.outputs)
        case Lambda(function=function, arguments=arguments):
            _require_modest_op(function, args[:1], arguments)
        case OneHot(sizes=sizes):
            _require_row(layer.name, sum(sizes))
        case PiecewiseLinearEmbedding(bins=bins):
            _require_row(layer.name, bins**2)
            _spend(values=bins**2)
        case _ if type(layer).__module__.startswith("denselet."):
            _require_row(layer.name, _reach(type(layer).__name__, nest.flatten([args, kwargs])))


def _require_modest_op(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> None:
    if not getattr(function, "__module__", "").startswith("denselet."):
        return
    given = inspect.signature(function).bind(*args, **kwargs).arguments
    require_modest(given)
    key = given.get("key")
    picks = [given.get("indices"), *(key if isinstance(key, tuple) else [key])]
    indices = [np.asarray(pick) for pick in picks if isinstance(pick, list | tuple)]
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


def _charged(name: str, outputs: Any) -> Any:
    for x in nest.flatten(outputs):
        if isinstance(x, Tensor):
            _require_row(name, x.matrix_size)
            _spend(values=x.matrix_size)
    return outputs


def _require_row(what: str, size: float) -> None:
    if _active() and size > MAX_ROW_SIZE:
        raise PastLimit(
            f"Expected {what} to make up to {MAX_ROW_SIZE:,} values in a row, but got {size:.3g}."
        )


def _size(shape: Any) -> float:
    sides = (side for side in nest.flatten(shape) if isinstance(side, int | float))
    return math.prod(max(abs(float(side)), 1) for side in sides)
