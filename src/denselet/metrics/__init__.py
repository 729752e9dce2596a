"""Metrics: what `fit` and `evaluate` report beside the loss."""

from typing import Any

from denselet.metrics import accuracy, confusion, regression  # noqa: F401  They fill the catalog.
from denselet.metrics.metric import MeanMetricWrapper, Metric, catalog

__all__ = ["MeanMetricWrapper", "Metric", "catalog", "get"]


def get(identifier: Any) -> Any:
    return catalog.get(identifier)


def __getattr__(name: str) -> Any:
    return catalog.attribute(name)
