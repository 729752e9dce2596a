"""Ops that stand between layers, such as `x + y`. Keras saves each as an object of a class."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from denselet import activations, ops
from denselet.core.symbolic import Call
from denselet.saving import dialect, limits
from denselet.saving.objects import Config, describe, rebuild, tagged

# Keras passes these to the call, and all other arguments to the constructor.
_OPERANDS = ("x", "x1", "x2", "xs", "condition", "indices", "inputs", "key", "variable")

_ACTIVATIONS = "keras.src.activations.activations"
_MODULES = {
    **dict.fromkeys(("cast", "stop_gradient", "convert_to_tensor"), "keras.src.ops.core"),
    **dict.fromkeys(("erf", "erfc", "logsumexp", "rsqrt", "top_k"), "keras.src.ops.math"),
    **dict.fromkeys(("mish", "relu"), _ACTIVATIONS),
    **dict.fromkeys(("normalize", "one_hot"), "keras.src.ops.nn"),
    **dict.fromkeys(("exponential", "linear", "tanh"), "keras.src.ops.numpy"),
}
_CLASS_NAMES = {"exponential": "Exp", "linear": "Copy", "relu": "ReLU"}


def is_operation(entry: Config) -> bool:
    if "module" not in entry:  # In an `.h5` file, only `trainable` tells layer `Add` from op `Add`.
        return (
            entry["class_name"].lower() in _by_class_name() and "trainable" not in entry["config"]
        )
    module = entry["module"] or ""
    return module.startswith("keras.src.ops.") or module == _ACTIVATIONS


def describe_operation(call: Call, name: str) -> tuple[Config, list[Any]]:
    """Return the op's entry, and the operands that it is called with."""
    function = call.operation.__name__
    given = inspect.signature(call.operation).bind(*call.args, **call.kwargs).arguments
    options = {key: value for key, value in given.items() if key not in _OPERANDS}
    usual = "nn" if function in activations.catalog.parts else "numpy"
    class_name = _CLASS_NAMES.get(function, "".join(map(str.capitalize, function.split("_"))))
    entry = {
        "module": _MODULES.get(function, f"keras.src.ops.{usual}"),
        **tagged(class_name, {"name": name, **describe(options)}),
        "registered_name": class_name,
    }
    return entry, [value for key, value in given.items() if key in _OPERANDS]


def rebuild_operation(entry: Config) -> Callable[..., Any]:
    function = _by_class_name().get(entry["class_name"].lower())
    if function is None:
        raise ValueError(f"Denselet has no op for Keras's {entry['class_name']!r}.")
    accepted = inspect.signature(function).parameters
    options = rebuild(dialect.from_keras(entry["config"], accepted))
    options.pop("name", None)
    if unknown := options.keys() - accepted.keys():
        raise ValueError(f"Denselet's `{function.__name__}` does not take {sorted(unknown)}.")

    def call(*operands: Any, **named: Any) -> Any:
        if function is ops.get_item:  # JSON has no tuples.
            operands = tuple(tuple(x) if isinstance(x, list) else x for x in operands)
            named = {name: tuple(x) if isinstance(x, list) else x for name, x in named.items()}
        if not Call(function, operands, named).inputs:
            raise ValueError(f"Expected `{function.__name__}` to be called on a tensor.")
        return limits.metered_op(function, *operands, **options | named)

    return call


@functools.cache
def _by_class_name() -> dict[str, Callable[..., Any]]:
    functions = {name: getattr(ops, name) for name in ops.__all__} | activations.catalog.parts
    functions |= {"copy": activations.linear, "true_divide": ops.divide}
    return {name.replace("_", ""): function for name, function in functions.items()}
