"""Optimizers."""

from typing import Any

from denselet.compat.imports import other_names
from denselet.optimizers import schedules
from denselet.optimizers.optimizer import Optimizer, catalog
from denselet.optimizers.rules import (
    SGD,
    Adadelta,
    Adagrad,
    Adam,
    Adamax,
    AdamW,
    Ftrl,
    Lamb,
    Lion,
    Nadam,
    RMSprop,
)

__all__ = [
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "Ftrl",
    "Lamb",
    "Lion",
    "Nadam",
    "Optimizer",
    "RMSprop",
    "deserialize",
    "get",
    "schedules",
    "serialize",
]

serialize, deserialize = catalog.serialize, catalog.deserialize


def get(identifier: Any) -> Optimizer:
    name = identifier.lower() if isinstance(identifier, str) else identifier
    optimizer: Optimizer = catalog.get(name, accepted=Optimizer)
    return optimizer


__getattr__ = other_names(__name__)
