"""Metrics: what `fit` and `evaluate` report beside the loss."""

from inspect import isfunction
from typing import Any

from denselet import losses
from denselet.metrics import (  # noqa: F401  They fill the catalog.
    accuracy,
    auc,
    confusion,
    f_score,
    from_losses,
    regression,
)
from denselet.metrics.metric import MeanMetricWrapper, Metric, catalog

__all__ = ["MeanMetricWrapper", "Metric", "catalog", "get"]


def get(identifier: Any) -> Any:
    return catalog.get(find(identifier) if isinstance(identifier, str) else identifier)


def find(name: str) -> Any:
    """The metric of this name or, failing that, the loss."""
    only_a_loss = name in losses.catalog.parts and name not in catalog.parts
    return (losses.catalog if only_a_loss else catalog).find(name)


def __getattr__(name: str) -> Any:
    """As a string, 'mse' means the class. Here it means the function."""
    functions = filter(isfunction, (catalog.parts.get(name), losses.catalog.parts.get(name)))
    return next(functions, None) or catalog.attribute(name)
