"""Metrics: what `fit` and `evaluate` report beside the loss.

The best-known names are imported here for editors to find. The catalog supplies the rest.
"""

from inspect import isfunction
from typing import Any

from denselet import losses
from denselet.compat.imports import module_getattr
from denselet.metrics.accuracy import (
    BinaryAccuracy as BinaryAccuracy,
    CategoricalAccuracy as CategoricalAccuracy,
    SparseCategoricalAccuracy as SparseCategoricalAccuracy,
)
from denselet.metrics.auc import AUC as AUC
from denselet.metrics.confusion import Precision as Precision, Recall as Recall
from denselet.metrics.f_score import F1Score as F1Score
from denselet.metrics.from_losses import (
    MeanAbsoluteError as MeanAbsoluteError,
    MeanSquaredError as MeanSquaredError,
)
from denselet.metrics.metric import MeanMetricWrapper, Metric, catalog as catalog
from denselet.metrics.regression import (
    R2Score as R2Score,
    RootMeanSquaredError as RootMeanSquaredError,
)
from denselet.metrics.trade_offs import PrecisionAtRecall as PrecisionAtRecall

__all__ = ["MeanMetricWrapper", "Metric", "deserialize", "get", "serialize"]
__all__ += sorted({*catalog.public_names(), *filter(str.islower, losses.catalog.public_names())})

serialize, deserialize = catalog.serialize, catalog.deserialize


def get(identifier: Any) -> Any:
    return catalog.get(find(identifier) if isinstance(identifier, str) else identifier)


def find(name: str) -> Any:
    """The metric of this name or, failing that, the loss."""
    only_a_loss = name in losses.catalog.parts and name not in catalog.parts
    return (losses.catalog if only_a_loss else catalog).find(name)


def _registered(name: str) -> Any:
    """As a string, 'mse' means the class. Here it means the function."""
    functions = filter(isfunction, (catalog.parts.get(name), losses.catalog.parts.get(name)))
    return next(functions, None) or catalog.attribute(name)


__getattr__ = module_getattr(__name__, _registered)


def __dir__() -> list[str]:
    return __all__
