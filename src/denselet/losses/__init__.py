"""Losses: a function for each row's loss, and a class around each function.

The best-known names are imported here for editors to find. The catalog supplies the rest.
"""

from typing import Any

from denselet.compat.imports import module_getattr
from denselet.losses.crossentropy import (
    BinaryCrossentropy as BinaryCrossentropy,
    CategoricalCrossentropy as CategoricalCrossentropy,
    SparseCategoricalCrossentropy as SparseCategoricalCrossentropy,
    binary_crossentropy as binary_crossentropy,
    categorical_crossentropy as categorical_crossentropy,
    sparse_categorical_crossentropy as sparse_categorical_crossentropy,
)
from denselet.losses.hinges import Hinge as Hinge
from denselet.losses.loss import Loss, Reduction, catalog as catalog
from denselet.losses.regression import (
    Huber as Huber,
    MeanAbsoluteError as MeanAbsoluteError,
    MeanSquaredError as MeanSquaredError,
    mean_absolute_error as mean_absolute_error,
    mean_squared_error as mean_squared_error,
)

__all__ = ["Loss", "Reduction", "deserialize", "get", "serialize"]
__all__ += catalog.public_names()

serialize, deserialize = catalog.serialize, catalog.deserialize


def get(identifier: Any) -> Any:
    return catalog.get(identifier)


__getattr__ = module_getattr(__name__, catalog.attribute)


def __dir__() -> list[str]:
    return __all__
