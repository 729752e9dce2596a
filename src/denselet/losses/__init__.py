"""Losses: a function for each row's loss, and a class around each function."""

from typing import Any

from denselet.losses import crossentropy, hinges, regression  # noqa: F401  They fill the catalog.
from denselet.losses.loss import Loss, Reduction, catalog

__all__ = ["Loss", "Reduction", "catalog", "get"]


def get(identifier: Any) -> Any:
    return catalog.get(identifier)


def __getattr__(name: str) -> Any:
    return catalog.attribute(name)
