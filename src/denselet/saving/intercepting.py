"""Stand between some layers and one of their methods, for a while."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from denselet.layers.layer import Layer


def intercept(layer: Layer, method: str, wrapper: Callable[..., Any], until: ExitStack) -> None:
    """Have `layer`, and all that it holds, call `wrapper(layer, method, ...)` in its place."""
    if method not in vars(layer):
        vars(layer)[method] = partial(wrapper, layer, getattr(layer, method))
        until.callback(vars(layer).pop, method)
        for inner in layer._inner_layers:
            intercept(inner, method, wrapper, until)
