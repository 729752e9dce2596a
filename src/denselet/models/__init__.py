"""Models."""

from typing import Any

from denselet import saving
from denselet.models.model import Model
from denselet.models.sequential import Sequential

__all__ = ["Model", "Sequential", "clone_model", "load_model", "model_from_json", "save_model"]


def __getattr__(name: str) -> Any:
    """`denselet.saving` needs the models, so its functions are fetched on first use."""
    if name in ("clone_model", "load_model", "model_from_json", "save_model"):
        return getattr(saving, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
