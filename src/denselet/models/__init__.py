"""Models."""

from denselet.models.model import Model
from denselet.models.sequential import Sequential

__all__ = ["Model", "Sequential"]
