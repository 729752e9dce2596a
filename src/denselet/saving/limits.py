"""Keep a few bytes of config from asking for gigabytes of memory."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from denselet.core import nest
from denselet.layers.layer import Layer

MAX_ROW_SIZE = 2**24
_COUNTS = ("n", "repeats")
_SLACK = 2**20  # A small mismatch gets as far as the error that names the weight.


@dataclass
class _Budget:
    held: int
    spent: float = 0
    cleanup: ExitStack = field(default_factory=ExitStack)


_budget: ContextVar[_Budget | None] = ContextVar("budget", default=None)


@contextmanager
def weights_up_to(count: int) -> Iterator[None]:
    """Let the layers passed to `meter` in this block make `count` weight values between them."""
    token = _budget.set(budget := _Budget(count))
    try:
        with budget.cleanup:
            yield
    finally:
        _budget.reset(token)


def meter(layer: Layer) -> None:
    """Charge each weight of this layer, and of those it holds, before it is allocated."""
    budget = _budget.get()
    if budget is None or "add_weight" in vars(layer):
        return
    add_weight = layer.add_weight

    def charged(shape: Any = (), *args: Any, **kwargs: Any) -> Any:
        budget.spent += _size(shape)
        if budget.spent > budget.held + _SLACK:
            raise ValueError(
                f"{layer.name} asks for a weight of shape {shape}, but the file holds only "
                f"{budget.held:,} values in all."
            )
        return add_weight(shape, *args, **kwargs)

    vars(layer)["add_weight"] = charged
    budget.cleanup.callback(vars(layer).pop, "add_weight")
    for inner in layer._inner_layers:
        meter(inner)


def require_modest(argument: str, value: Any) -> None:
    """Refuse a shape or a count that is past the limit. Other arguments pass."""
    is_size = argument.endswith("shape") or argument.startswith("num_") or argument in _COUNTS
    if is_size and _size(value) > MAX_ROW_SIZE:
        raise ValueError(
            f"Expected `{argument}` to make up to {MAX_ROW_SIZE:,} values, but got {value}."
        )


def _size(shape: Any) -> float:
    sides = (side for side in nest.flatten(shape) if isinstance(side, int | float))
    return math.prod(map(abs, sides))
