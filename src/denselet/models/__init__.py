"""Models."""

from typing import Any

from denselet import saving
from denselet.models.model import Model
from denselet.models.sequential import Sequential
from denselet.scripts.imports import other_names

__all__ = ["Model", "Sequential", "clone_model", "load_model", "model_from_json", "save_model"]


def _from_saving(name: str) -> Any:
    """`denselet.saving` needs the models, so its functions are fetched on first use."""
    if name in ("clone_model", "load_model", "model_from_json", "save_model"):
        return getattr(saving, name)
    raise AttributeError(name)


__getattr__ = other_names(__name__, _from_saving)
