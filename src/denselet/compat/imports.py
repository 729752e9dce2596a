"""Serve Denselet's modules under other names: Keras 2's paths, `keras` and `tensorflow`."""

import importlib
import sys
from collections.abc import Callable
from functools import reduce
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType, SimpleNamespace
from typing import Any

from denselet.compat.scope import LEFT_OUT_MODULES, LeftOut, find_left_out
from denselet.compat.spellings import MOVED

KERAS_VERSION = "3.16.0"  # The release whose numbers Denselet gives, and whose files it writes.


def version() -> str:
    """`keras.version()`. Denselet's own is `denselet.__version__`."""
    return KERAS_VERSION


def _nothing(name: str) -> Any:
    raise AttributeError(name)


def module_getattr(module: str, own: Callable[[str], Any] = _nothing) -> Callable[[str], Any]:
    """Make a `__getattr__` that adds old and left-out names to those that `own` finds."""

    def attribute(name: str) -> Any:
        try:
            return own(name)
        except AttributeError as error:
            if found := _moved(module, name) or find_left_out(_path(module, name)):
                return found
            package, _, child = module.rpartition(".")
            if not name.startswith("_") and (today := _moved(package, child)):
                return getattr(today, name)  # Keras 2's module of this name held more than ours.
            cause = error if error.name not in (None, name) else None  # A fault in an import.
            raise AttributeError(f"Denselet has no `{_path(module, name)}`.") from cause

    return attribute


def serve(name: str, target: Any) -> None:
    """Make `target` the module called `name`."""
    sys.modules[name] = module_from_spec(_spec(name, target))


class Alias(ModuleType):
    """A view of a namespace. Being a module of its own, it keeps imports from altering that one."""

    _target: Any

    def __getattr__(self, name: str) -> Any:
        found = self._find(name)
        if isinstance(found, ModuleType | SimpleNamespace):
            return importlib.import_module(f"{self.__name__}.{name}")
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.__name__,)  # A worker imports its own.

    def __dir__(self) -> list[str]:
        every = set(getattr(self._target, "__all__", None) or dir(self._target)) - {"catalog"}
        if self._target is sys.modules["denselet"]:
            every.update(LEFT_OUT_MODULES)
        return sorted(n for n in every if not n.startswith("_") and hasattr(self._target, n))

    def _find(self, name: str) -> Any:
        target = self._target
        if name == "__all__":
            return dir(self)
        if name == "__version__" and target is sys.modules["denselet"]:
            return KERAS_VERSION
        if name.startswith("_") and name != "__version__":
            raise AttributeError(name)  # With the target's `__path__`, its files would load twice.
        if isinstance(target, ModuleType):
            own = module_getattr(target.__name__, lambda name: getattr(target, name))
            return _moved(target.__name__, name) or own(name)
        if hasattr(target, name):
            return getattr(target, name)
        raise AttributeError(f"Denselet has no `{self.__name__}.{name}`.")


class AliasFinder:
    """The last of Python's finders, so it is asked only for modules that no file provides."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, child = name.rpartition(".")
        try:
            if isinstance(parent := sys.modules.get(package), Alias):
                found = parent._find(child)
            elif package.partition(".")[0] == "denselet":
                found = module_getattr(package)(child)
            else:
                return None
        except AttributeError:
            return None
        is_namespace = isinstance(found, ModuleType | SimpleNamespace | LeftOut)
        return _spec(name, found) if is_namespace else None

    @staticmethod
    def create_module(spec: ModuleSpec) -> Alias:
        alias = Alias(spec.name)
        alias._target = spec.loader_state
        return alias

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        """An alias has no code to run."""


def _spec(name: str, target: Any) -> ModuleSpec:
    return ModuleSpec(name, AliasFinder, loader_state=target, is_package=True)  # type: ignore[arg-type]


def _path(module: str, name: str) -> str:
    return f"{module}.{name}".removeprefix("denselet.")


def _moved(module: str, name: str) -> Any:
    if (today := MOVED.get(_path(module, name))) is None:
        return None
    return reduce(getattr, filter(None, today.split(".")), sys.modules["denselet"])
