"""Layers, losses and all other parts, to and from the JSON values that Keras describes them in."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from denselet import _hooks
from denselet._catalog import Configurable, unused_name
from denselet.core.tensor import Tensor
from denselet.layers.layer import Layer
from denselet.losses import Loss
from denselet.metrics import Metric
from denselet.saving import builtin, dialect, limits, registry
from denselet.saving.registry import CustomObjects
from denselet.saving.saveable import Saveable

Config = dict[str, Any]


@dataclass
class Context:
    """What has been met so far in describing or rebuilding one model."""

    custom: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    described: dict[Layer, Config] = field(default_factory=dict)
    rebuilt: dict[int, Layer] = field(default_factory=dict)


_context: ContextVar[Context | None] = ContextVar("context", default=None)


@contextmanager
def serialization_context() -> Iterator[Context]:
    """Start a context, or carry on with that of an outer block."""
    token = _context.set(context := _context.get() or Context())
    try:
        yield context
    finally:
        _context.reset(token)


def serialize_keras_object(obj: Any) -> Any:
    """Describe a layer, loss, function or other part in values that JSON can hold."""
    with serialization_context():
        return describe(obj)


def deserialize_keras_object(
    config: Any,
    custom_objects: CustomObjects = None,
    safe_mode: bool = True,
    module_objects: CustomObjects = None,
) -> Any:
    """Undo `serialize_keras_object`. No code is run from `config`, whatever `safe_mode` says.

    `module_objects` gives more classes and functions by name, after the user's own.
    """
    more = (module_objects or {}).items()
    unclaimed = {name: x for name, x in more if registry.get_registered_object(name) is None}
    with (
        serialization_context(),
        registry.custom_object_scope({**unclaimed, **(custom_objects or {})}),
    ):
        if isinstance(config, str):
            return registry.get_registered_object(config) or config
        return rebuild(config)


def describe(value: Any, argument: str = "", owner: str = "") -> Any:
    """`argument` and `owner` say where the value stands, which gives a lambda its name."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple | range):
        return [describe(item, argument, owner) for item in value]
    if isinstance(value, Mapping):
        if "class_name" in value:
            return dict(value)
        return {key: describe(item, argument or key, owner) for key, item in value.items()}
    if isinstance(value, np.ndarray | Tensor):
        array = np.asarray(value)
        content = {"value": array.tolist(), "dtype": array.dtype.name}
        return tagged("__numpy__", content) if array.ndim else array.item()
    if isinstance(value, slice):
        return tagged("__slice__", {p: describe(getattr(value, p)) for p in _SLICE_PARTS})
    if value is Ellipsis:
        return tagged("__ellipsis__", {})
    if argument == "dtype":
        return np.dtype(value).name
    if isinstance(value, type) and builtin.module_of(value):
        value = value()
    if hasattr(value, "get_config") and not isinstance(value, type):
        return _describe_object(value)
    if callable(value):
        return _describe_function(value, argument, owner)
    raise TypeError(f"Cannot save {value!r}, the `{argument}` of {owner}: it has no `get_config`.")


def rebuild(value: Any, argument: str = "", owner: str = "") -> Any:
    if isinstance(value, str) and (builtin.family_for(argument) or argument == "function"):
        return registry.get_registered_object(value) or value
    if isinstance(value, list):
        if argument == "function":  # Keras 2's form of a lambda's bytecode.
            return _stand_in_for_lambda(owner)
        return [rebuild(item, argument, owner) for item in value]
    if not isinstance(value, dict):
        return value
    if "class_name" not in value:
        return {key: rebuild(item, argument or key, owner) for key, item in value.items()}
    content: Any = value.get("config")
    match value["class_name"]:
        case "__numpy__" | "__tensor__":
            return np.array(content["value"], np.int64 if "int" in content["dtype"] else np.float32)
        case "__slice__":
            return slice(*(content[part] for part in _SLICE_PARTS))
        case "__ellipsis__":
            return Ellipsis
        case "__tuple__":
            return tuple(rebuild(value["items"] if "items" in value else content["value"]))
        case "__lambda__":
            return _stand_in_for_lambda(owner or argument)
        case "function":
            return _find(content, value, argument)
    return _rebuild_object(value, argument)


def tagged(class_name: str, config: Any) -> Config:
    return {"class_name": class_name, "config": config}


def class_name_of(part: object) -> str:
    return "Functional" if builtin.is_functional(part) else type(part).__name__


def construct(maker: Any, config: Mapping[str, Any]) -> Any:
    """Call `maker.from_config` with Keras's arguments made into Denselet's."""
    accepted = maker._arguments() if issubclass(maker, Configurable) else config
    config = dialect.from_keras(config, accepted)
    limits.check_arguments(config)
    arguments = rebuild(config, owner=config.get("name", ""))
    try:
        return maker.from_config(arguments)
    except TypeError as error:
        raise ValueError(f"Denselet cannot make this {maker.__name__}: {error}") from error


_SLICE_PARTS = ("start", "stop", "step")
_BUILD_SHAPES = ("input_shape", "shapes_dict")


def _describe_object(part: Any) -> Config:
    with serialization_context() as context:
        if isinstance(part, Layer) and (first := context.described.get(part)):
            first.setdefault("shared_object_id", list(context.described).index(part) + 1)
            return {key: first[key] for key in first if key not in ("name", "inbound_nodes")}
        if isinstance(part, Loss | Metric):
            _hooks.refuse(part, _hooks.STORING)
        config = dict(part.get_config())
        if isinstance(part, Layer):
            config.pop("input_shape", None)  # The model's `InputLayer` holds it.
        module, registered_name = builtin.module_of(type(part)), None
        if module:
            config = dialect.to_keras(config, module)
        else:
            registered_name = _note_custom(type(part), registry.get_registered_name(type(part)))
            _note_forgotten_arguments(part, config, context)
        if builtin.is_functional(part):
            module, registered_name = "keras.src.models.functional", "Functional"
        if not (isinstance(part, Saveable) and "layers" in config):
            config = describe(config, owner=config.get("name", type(part).__name__))
            limits.check_arguments(config)
        entry = {"module": module, **tagged(class_name_of(part), config)}
        entry["registered_name"] = registered_name
        if _builds_from_config(part) and (build_config := part.get_build_config()):
            entry["build_config"] = describe(build_config)
        if isinstance(part, Layer):
            context.described[part] = entry
        return entry


def _describe_function(function: Any, argument: str, owner: str) -> Any:
    if module := builtin.module_of(function):
        name = function.__name__
        if module == "keras.activations" and argument.endswith("activation"):
            return name
    elif (name := registry.get_registered_name(function)) != "<lambda>":
        name = _note_custom(function, name)
    else:
        name = _note_custom(function, owner or argument, nameless=True)
    return {"module": module, **tagged("function", name), "registered_name": name}


def _note_custom(part: Any, stem: str, nameless: bool = False) -> str:
    """Give one of the user's objects a name that no other has in this file."""
    with serialization_context() as context:
        name = unused_name(
            stem, {key for key, other in context.custom.items() if other is not part}
        )
        if name not in context.custom and (nameless or name != stem):
            context.warnings.append(
                f"Code is never saved, and {part!r} has no name of its own. To load this model, "
                f"pass custom_objects={{{name!r}: the_function}}."
            )
        context.custom[name] = part
        return name


def _note_forgotten_arguments(part: Any, config: Config, context: Context) -> None:
    constructor = type(part).__init__
    if inspect.isfunction(constructor) and not _hooks.is_builtin(constructor):
        _, *parameters = inspect.signature(constructor).parameters.values()
        named = [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        inherited = _hooks.is_builtin(type(part).get_config)
        if inherited and (missing := [name for name in named if name not in config]):
            context.warnings.append(
                f"{type(part).__name__} may not load as it was, as its arguments {missing} are "
                "not saved. Keep each in an attribute of the same name, or write `get_config`."
            )


def _rebuild_object(entry: Config, argument: str) -> Any:
    with serialization_context() as context:
        if (number := entry.get("shared_object_id")) in context.rebuilt:
            return context.rebuilt[number]
        maker, config = _find(entry["class_name"], entry, argument), entry.get("config") or {}
        if not isinstance(maker, type):
            raise ValueError(f"Expected {entry['class_name']!r} to be a class.")
        if issubclass(maker, Saveable) and (isinstance(config, list) or "layers" in config):
            part = maker.from_config({"layers": config} if isinstance(config, list) else config)
        else:
            if "module" not in entry and isinstance(axes := config.get("axis"), list):
                config = config | {"axis": axes[0] if len(axes) == 1 else axes}  # As in Keras 2.
            part = construct(maker, config)
        if isinstance(part, Layer):
            limits.track(part)
            if number is not None:
                context.rebuilt[number] = part
        if _builds_from_config(part) and (build_config := entry.get("build_config")):
            build_config = rebuild(build_config)
            limits.check_shapes([build_config.get(key) for key in _BUILD_SHAPES])
            if isinstance(part, Saveable) or not part.built:
                part.build_from_config(build_config)
        return part


def _builds_from_config(part: Any) -> bool:
    """Other layers are built when their model calls them."""
    hooks = ("get_build_config", "build_from_config")
    is_own = isinstance(part, Layer) and any(_hooks.overrides(part, hook) for hook in hooks)
    return is_own or isinstance(part, Saveable)


def _find(name: str, entry: Config, argument: str) -> Any:
    """Look among the user's objects, then Denselet's. Nothing is ever imported."""
    module = entry.get("module", "keras")
    for known_as in (entry.get("registered_name"), name):
        if (found := registry.get_registered_object(known_as or name)) is not None:
            return found
    could_be_builtin = module == "builtins" or "keras" in (module or "")
    if could_be_builtin and (found := builtin.find(name.removeprefix("Custom>"), module, argument)):
        return found
    name = name if name == entry.get("config") else entry.get("registered_name") or name
    raise ValueError(
        f"Denselet has nothing called {name!r}. If it is your own class or function, pass "
        f"custom_objects={{{name!r}: ...}} or decorate it with `register_keras_serializable()`."
    )


def _stand_in_for_lambda(owner: str) -> Any:
    if (function := registry.get_registered_object(owner)) is None:
        raise ValueError(
            f"{owner!r} holds the code of a lambda, and code from a file is never run. "
            f"Write the function again, and pass custom_objects={{{owner!r}: the_function}}."
        )
    return function
