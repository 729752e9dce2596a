"""Optimizers."""

from typing import Any

from denselet._catalog import defined_within
from denselet.compat.imports import module_getattr
from denselet.optimizers import schedules as schedules
from denselet.optimizers.optimizer import Optimizer as Optimizer, catalog as catalog
from denselet.optimizers.rules import (
    SGD as SGD,
    Adadelta as Adadelta,
    Adagrad as Adagrad,
    Adam as Adam,
    Adamax as Adamax,
    AdamW as AdamW,
    Ftrl as Ftrl,
    Lamb as Lamb,
    Lion as Lion,
    Nadam as Nadam,
    RMSprop as RMSprop,
)

__all__ = [*defined_within(__name__, globals()), "deserialize", "get", "schedules", "serialize"]

serialize, deserialize = catalog.serialize, catalog.deserialize


def get(identifier: Any) -> Optimizer:
    name = identifier.lower() if isinstance(identifier, str) else identifier
    optimizer: Optimizer = catalog.get(name, accepted=Optimizer)
    return optimizer


__getattr__ = module_getattr(__name__)
