"""Figures of data, models and predictions. Each function returns a Plotly figure."""

from denselet.plots.classes import (
    calibration_curve,
    confusion_matrix,
    precision_recall_curve,
    roc_curve,
    threshold_curve,
)
from denselet.plots.data import class_balance, correlations, distributions, gaps, pair_plot
from denselet.plots.diagrams import activations, network
from denselet.plots.effects import decision_regions, prediction_curve, surface
from denselet.plots.errors import (
    error_histogram,
    interval_coverage,
    predicted_against_true,
    residuals,
)
from denselet.plots.explanations import contributions, importance
from denselet.plots.training import history

__all__ = [
    "activations",
    "calibration_curve",
    "class_balance",
    "confusion_matrix",
    "contributions",
    "correlations",
    "decision_regions",
    "distributions",
    "error_histogram",
    "gaps",
    "history",
    "importance",
    "interval_coverage",
    "network",
    "pair_plot",
    "precision_recall_curve",
    "predicted_against_true",
    "prediction_curve",
    "residuals",
    "roc_curve",
    "surface",
    "threshold_curve",
]
