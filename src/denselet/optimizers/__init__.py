"""Optimizers."""

from typing import Any

from denselet.optimizers.optimizer import Optimizer, catalog
from denselet.optimizers.rules import SGD, Adagrad, Adam, RMSprop

__all__ = ["SGD", "Adagrad", "Adam", "Optimizer", "RMSprop", "get"]


def get(identifier: Any) -> Optimizer:
    name = identifier.lower() if isinstance(identifier, str) else identifier
    optimizer: Optimizer = catalog.get(name, accepted=Optimizer)
    return optimizer
