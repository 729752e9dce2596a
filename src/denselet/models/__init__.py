"""Models."""

from typing import Any

from denselet import saving
from denselet.compat.imports import module_getattr
from denselet.models.cloning import clone_model
from denselet.models.model import Model
from denselet.models.sequential import Sequential

__all__ = ["Model", "Sequential", "clone_model", "load_model", "model_from_json", "save_model"]


def _from_saving(name: str) -> Any:
    """Most scripts load no file, so these are imported on first use."""
    if name in ("load_model", "model_from_json", "save_model"):
        return getattr(saving, name)
    raise AttributeError(name)


__getattr__ = module_getattr(__name__, _from_saving)
