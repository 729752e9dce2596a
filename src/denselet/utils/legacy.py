"""Keras 2's way to describe an object, which KerasTuner uses for its own."""

from collections.abc import Mapping
from typing import Any

from denselet.saving.registry import (
    CustomObjects,
    custom_object_scope,
    get_registered_name,
    get_registered_object,
)


def serialize_keras_object(instance: Any) -> Any:
    """Return an object's class name and config, or a function's name."""
    if instance is None:
        return None
    if hasattr(instance, "get_config"):
        return {"class_name": get_registered_name(type(instance)), "config": instance.get_config()}
    if hasattr(instance, "__name__"):
        return get_registered_name(instance)
    raise ValueError(f"Expected a function or an object with `get_config`, but got {instance!r}.")


def deserialize_keras_object(
    identifier: Any,
    module_objects: CustomObjects = None,
    custom_objects: CustomObjects = None,
    printable_module_name: str = "object",
) -> Any:
    """Undo `serialize_keras_object`. `custom_objects` comes before `module_objects`."""
    if identifier is None or callable(identifier):
        return identifier
    name = identifier["class_name"] if isinstance(identifier, Mapping) else identifier
    found = get_registered_object(name, custom_objects) or (module_objects or {}).get(name)
    if found is None:
        raise ValueError(f"Unknown {printable_module_name} {name!r}. Pass it in `custom_objects`.")
    if not isinstance(identifier, Mapping):
        return found() if isinstance(found, type) else found
    with custom_object_scope(custom_objects):
        config = identifier["config"]
        return found.from_config(config) if hasattr(found, "from_config") else found(**config)
