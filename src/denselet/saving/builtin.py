"""Denselet's own parts, under the module and name that Keras gives them."""

import functools
from typing import Any

import denselet  # Files name the model classes too, which stand above this package.
from denselet import (
    activations,
    constraints,
    initializers,
    layers,
    losses,
    metrics,
    ops,
    optimizers,
    regularizers,
)
from denselet._catalog import Configurable
from denselet.layers.layer import catalog as layer_catalog
from denselet.optimizers import schedules

# Old files name no modules, and a loss and a metric may share a name: the argument tells which.
_FAMILY_BY_ENDING = {
    "activation": "keras.activations",
    "constraint": "keras.constraints",
    "initializer": "keras.initializers",
    "learning_rate": "keras.optimizers.schedules",
    "loss": "keras.losses",
    "metrics": "keras.metrics",
    "optimizer": "keras.optimizers",
    "regularizer": "keras.regularizers",
}


def family_for(argument: str) -> str | None:
    """The module whose parts an argument such as `kernel_initializer` takes."""
    return next((f for end, f in _FAMILY_BY_ENDING.items() if argument.endswith(end)), None)


def find(name: str, module: str | None, argument: str = "") -> Any:
    """Return the part called `name`, or None. `module` is only a hint, and is never imported."""
    families = _families()
    likely = [module or "", family_for(argument) or "", *families]
    return next((families[f][name] for f in likely if name in families.get(f, ())), None)


def module_of(part: Any) -> str | None:
    """Where Keras keeps this class or function, or None if it is the user's own."""
    name = getattr(part, "__name__", "")
    return next((module for module, parts in _families().items() if parts.get(name) is part), None)


def is_functional(part: object) -> bool:
    """Whether `part` is a plain `Model(inputs, outputs)`, for which Keras has a class."""
    return type(part) is denselet.Model


@functools.cache
def _families() -> dict[str, dict[str, Any]]:
    modules: dict[str, Any] = {
        "keras.activations": activations,
        "keras.constraints": constraints,
        "keras.initializers": initializers,
        "keras.losses": losses,
        "keras.metrics": metrics,
        "keras.optimizers": optimizers,
        "keras.optimizers.schedules": schedules,
        "keras.regularizers": regularizers,
    }
    return {
        "keras": {
            "Functional": denselet.Model,
            "Model": denselet.Model,
            "Sequential": denselet.Sequential,
        },
        "keras.layers": _classes(layers) | layer_catalog.parts,
        **{name: _classes(module) | module.catalog.parts for name, module in modules.items()},
        "keras.ops": {name: getattr(ops, name) for name in ops.__all__},
    }


def _classes(module: Any) -> dict[str, Any]:
    classes = {name: part for name, part in vars(module).items() if isinstance(part, type)}
    return {name: part for name, part in classes.items() if issubclass(part, Configurable)}
