"""Models."""

from importlib import import_module
from typing import Any

from denselet import saving
from denselet.compat.imports import module_getattr
from denselet.models.model import Model
from denselet.models.sequential import Sequential

__all__ = ["Model", "Sequential", "clone_model", "load_model", "model_from_json", "save_model"]


def _on_first_use(name: str) -> Any:
    """Most scripts load no file and clone no model, so these are imported on first use."""
    if name == "clone_model":
        return import_module("denselet.models.cloning").clone_model
    if name in ("load_model", "model_from_json", "save_model"):
        return getattr(saving, name)
    raise AttributeError(name)


__getattr__ = module_getattr(__name__, _on_first_use)
