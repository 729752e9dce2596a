"""The user's own classes and functions, by name: all the code that a file can ask for."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from denselet._catalog import Part, user_objects

CustomObjects = Mapping[str, Any] | None

_scoped: ContextVar[CustomObjects] = ContextVar("custom_objects", default=None)


def register_keras_serializable(
    package: str = "Custom", name: str | None = None
) -> Callable[[Part], Part]:
    """Decorate a class or function, so that models using it load without `custom_objects`."""

    def register(part: Part) -> Part:
        user_objects[f"{package}>{name or part.__name__}"] = part
        return part

    return register


def get_custom_objects() -> dict[str, Any]:
    """Return the registered objects, in a dict that may be changed."""
    return user_objects


@contextmanager
def custom_object_scope(custom_objects: CustomObjects) -> Iterator[None]:
    """Make these objects known by name within a `with` block."""
    token = _scoped.set({**(_scoped.get() or {}), **(custom_objects or {})})
    try:
        yield
    finally:
        _scoped.reset(token)


CustomObjectScope = custom_object_scope


def get_registered_name(obj: Any) -> str:
    """Return the name under which `obj` is saved."""
    names = (name for name, part in user_objects.items() if part is obj)
    return next(names, getattr(obj, "__name__", "<lambda>"))


def get_registered_object(name: str, custom_objects: CustomObjects = None) -> Any:
    """Return the user's object called `name`, or None."""
    return {**user_objects, **(_scoped.get() or {}), **(custom_objects or {})}.get(name)
