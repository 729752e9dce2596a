"""How parts are named, looked up and described: the machinery behind each family's `get`."""

import difflib
import inspect
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any, Self, TypeVar

import denselet  # For `denselet.saving`, which needs this module and so is loaded on first use.

Part = TypeVar("Part", bound=Callable[..., Any])

_names_given: Counter[str] = Counter()
user_objects: dict[str, Any] = {}  # What `get_custom_objects` hands out.


def snake_case(name: str) -> str:
    """Spell a class name as Keras does: `LeakyReLU` is `leaky_re_lu`."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def unique_name(stem: str, counts: Counter[str] = _names_given) -> str:
    """Return `dense`, then `dense_1`, `dense_2` and so on."""
    count = counts[stem]
    counts[stem] += 1
    return f"{stem}_{count}" if count else stem


def unused_name(stem: str, taken: Collection[str], counts: Counter[str] | None = None) -> str:
    """The first of those names that is not `taken`. `counts` says where an earlier search ended."""
    counts = Counter() if counts is None else counts
    while (name := unique_name(stem, counts)) in taken:
        pass
    return name


def forget_names() -> None:
    """Start `unique_name`'s numbering again."""
    _names_given.clear()


def defined_within(package: str, namespace: Mapping[str, Any]) -> list[str]:
    """A package's `__all__`: the classes and functions that it imports from its own modules."""
    parts = ((name, part) for name, part in namespace.items() if callable(part))
    return sorted(name for name, part in parts if part.__module__.startswith(f"{package}."))


class Configurable:
    """An object that keeps each constructor argument in an attribute of the same name."""

    def get_config(self) -> dict[str, Any]:
        """Return the arguments that would build this object again."""
        return {name: getattr(self, name) for name in self._arguments() if hasattr(self, name)}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """Build an object from what `get_config` returned."""
        return cls(**config)

    @classmethod
    def _arguments(cls) -> list[str]:
        """Name the constructor's arguments, following `**kwargs` into the base classes."""
        names: list[str] = []
        for base in cls.__mro__[:-1]:
            if "__init__" in vars(base):
                _, *parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
                names += [p.name for p in parameters if p.kind not in _VARIADIC]
                if all(p.kind is not p.VAR_KEYWORD for p in parameters):
                    break
        return names


_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Catalog:
    """The classes and functions of one family, such as the losses, by name."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.parts: dict[str, Callable[..., Any]] = {}

    def register(self, *aliases: str) -> Callable[[Part], Part]:
        """File a class or function under its name, its snake_case name and `aliases`."""

        def file(part: Part) -> Part:
            self.parts.setdefault(snake_case(part.__name__), part)
            self.parts.update(dict.fromkeys((part.__name__, *aliases), part))
            return part

        return file

    def find(self, name: str) -> Callable[..., Any]:
        """Return the class or function called `name`."""
        if part := self.parts.get(name) or user_objects.get(name):
            return part
        # An alias such as "adamw" is filed after "adam_w", and takes its place here.
        known = sorted({key.replace("_", ""): key for key in self.parts if key.islower()}.values())
        nearest = difflib.get_close_matches(name.lower(), known, n=1)
        advice = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from {', '.join(known)}."
        raise ValueError(f"Unknown {self.kind} {name!r}. {advice}")

    def attribute(self, name: str) -> Callable[..., Any]:
        """Serve a module's `__getattr__`, so that registering a part also makes it public."""
        if name.startswith("_") or name not in self.parts:
            raise AttributeError(name)
        return self.parts[name]

    def public_names(self) -> list[str]:
        """The names for `import *`: a class's own, and all of a function's."""
        parts = self.parts.items()
        return [name for name, part in parts if name == part.__name__ or inspect.isfunction(part)]

    def serialize(self, part: Any) -> Any:
        """Describe a part in values that JSON can hold."""
        return denselet.saving.serialize_keras_object({self.kind: part})[self.kind]

    def deserialize(self, config: Any, custom_objects: Mapping[str, Any] | None = None) -> Any:
        """Undo `serialize`."""
        rebuilt = denselet.saving.deserialize_keras_object({self.kind: config}, custom_objects)
        part = rebuilt[self.kind]
        part = self.find(part) if isinstance(part, str) else part
        return part() if isinstance(part, type) else part

    def get(self, identifier: Any, accepted: type | None = None) -> Any:
        """Resolve a name, a class or a config; pass on a callable or an `accepted` object."""
        if isinstance(identifier, Mapping) and "class_name" in identifier:
            if identifier.get("module"):  # It comes from `serialize`, and may hold arrays or parts.
                return self.deserialize(identifier)
            part: Any = self.find(identifier["class_name"])
            return part.from_config(identifier.get("config", {}))
        part = self.find(identifier) if isinstance(identifier, str) else identifier
        if isinstance(part, type):
            part = part()
        if isinstance(part, accepted) if accepted else callable(part):
            return part
        raise TypeError(
            f"Expected the {self.kind} as a name or a Denselet object, but got {identifier!r}. "
            "If it comes from Keras or TensorFlow, import it from denselet instead."
        )
