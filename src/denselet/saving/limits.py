"""Keep a few bytes of config from asking for gigabytes of memory, or hours of tracing.

Loading has a budget, and work is charged to it before it is done. Saving makes the same charges in
a dry run, so that no file is written which could not be read.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from denselet._hooks import is_builtin, overrides
from denselet.core import budget, nest
from denselet.core.budget import Budget, LimitError
from denselet.core.symbolic import Call
from denselet.core.tensor import Tensor
from denselet.layers import Lambda, Layer, observer
from denselet.saving.saveable import Saveable

MAX_WEIGHTS = 2**30  # As many as the largest file holds.
_SLACK = 2**20  # A small mismatch gets as far as the error that names the weight.


@dataclass
class Meter(Budget, observer.Observer):
    """Charges for the weights and the uses of `layers`. What a user's constructor does is free."""

    held: int = MAX_WEIGHTS
    layers: set[Layer] = field(default_factory=set)
    weights: float = 0

    def before_weight(self, layer: Layer, shape: tuple[int, ...]) -> None:
        self.weights += _size(shape) if layer in self.layers else 0
        if self.weights > self.held + _SLACK:
            raise LimitError(
                f"{layer.name} asks for a weight of shape {shape}, but the file holds only "
                f"{self.held:,} values in all."
            )

    def trace(self, layer: Layer, /, *args: Any, **kwargs: Any) -> Any:
        if layer not in self.layers:
            with budget.charging(None):
                return super().trace(layer, *args, **kwargs)
        for call in layer._wiring.calls if layer._wiring else ():
            if not isinstance(call.operation, Layer):  # Layers pay for themselves.
                self.spend(calls=1)
                self.charge_outputs(layer.name, call.outputs)
        self.spend(calls=1)
        with budget.charging(None if _runs_users_code(layer) else self):
            return self.charge_outputs(layer.name, super().trace(layer, *args, **kwargs))

    def charge_outputs(self, name: str, outputs: Any) -> Any:
        with budget.charging(self):
            for x in nest.flatten(outputs):
                budget.charge(name, x.matrix_size if isinstance(x, Tensor) else 0)
        return outputs


@contextmanager
def enforced(weights: int = MAX_WEIGHTS) -> Iterator[None]:
    """Hold what is rebuilt in this block to the limits, and to so many weight values."""
    with observer.installed(Meter(held=weights)):
        yield


def track(layer: Layer) -> None:
    """Charge from now on for this layer, and for those it holds."""
    if meter := _meter():
        meter.spend(calls=1 / 100)  # Any walk over a model meets a shared layer wherever it stands.
        meter.layers.add(layer)
        for inner in layer._inner_layers:
            track(inner)


def metered_op(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if (meter := _meter()) is None:
        return function(*args, **kwargs)
    meter.spend(calls=1)
    with budget.charging(meter):
        return meter.charge_outputs(function.__name__, function(*args, **kwargs))


def check_arguments(arguments: Mapping[str, Any]) -> None:
    """Refuse a shape or a count that is past the limit. Other arguments pass."""
    with budget.charging(_meter()):
        for argument, value in arguments.items():
            if argument == "num_thresholds":
                budget.charge(f"`{argument}`", _size(value))
            elif argument.endswith("shape") or argument.startswith("num_"):
                budget.require_row(f"`{argument}`", _size(value))


def check_shapes(shapes: Any) -> None:
    """Refuse any one shape, in a nest of them, that is past the limit."""
    items = list(shapes.values()) if isinstance(shapes, dict) else shapes
    if isinstance(items, list | tuple):
        check_arguments({"input_shape": [side for side in items[1:] if np.isscalar(side)]})
        for item in items:
            check_shapes(item)


def dry_run(described: Collection[Layer]) -> list[str]:
    """Charge what loading these layers will, allocating nothing. Return any warnings."""
    for layer in described:
        track(layer)
    meter, warnings = _meter(), []
    assert meter, "A dry run needs a budget."
    for layer in meter.layers:
        for weight in layer._own_weights:
            meter.before_weight(layer, weight.shape)
        try:
            if isinstance(layer, Saveable):
                _retrace(layer, is_described=layer in described)
        except LimitError:
            raise
        except Exception as error:  # From the user's `call`. The weights are still worth saving.
            warnings.append(
                f"{layer.name} may load only with `load_weights`, as it cannot be built again from "
                f"the shape of its input ({type(error).__name__}: {error})."
            )
    return warnings


def require_stored(model: Layer, stored: int) -> None:
    """A layer's own `save_own_variables` may store fewer values than loading would allocate."""
    if (size := sum(_size(weight.shape) for weight in model.weights)) > stored + _SLACK:
        raise LimitError(
            f"Cannot save {model.name}, as it would not load: it has {size:,.0f} weights, but "
            f"stores only {stored:,} values. Use `save_weights` or a pickle."
        )


def _retrace(model: Saveable, is_described: bool) -> None:
    if model._wiring:
        for call in model._wiring.calls:
            is_layer = isinstance(call.operation, Layer)
            metered = call.operation if is_layer else partial(metered_op, call.operation)
            Call(metered, call.args, call.kwargs).record()
    elif is_described and model._first_input_shape:
        check_shapes(model._first_input_shape)
        model._trace_on_placeholders(model._first_input_shape)


def _meter() -> Meter | None:
    return current if isinstance(current := observer.current(), Meter) else None


def _runs_users_code(layer: Layer) -> bool:
    """A file cannot choose what that code makes on the way, so only its outputs are charged."""
    if isinstance(layer, Lambda):
        return not is_builtin(layer.function)
    return overrides(layer, "call")


def _size(shape: Any) -> float:
    sides = (side for side in nest.flatten(shape) if isinstance(side, int | float))
    return math.prod(max(abs(float(side)), 1) for side in sides)
