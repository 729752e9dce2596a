"""How well numbers were predicted. An error is the prediction less the truth."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from denselet.data.rows import Array
from denselet.plots import bins, style
from denselet.plots.style import SHARE_AXIS, figure, guide, line
from denselet.table.explanation.probing import Probe, sample
from denselet.table.heads import Numbers
from denselet.table.model import TableModel

MOST_POINTS = 2000
_LEAST_CELL = 3  # A cell with one row in it would show that row.
_ERROR = "Predicted less true"


def predicted_against_true(y_true: Any, y_pred: Any, points: bool = True) -> go.Figure:
    """A sample of the rows, or with `points=False` only their counts in a coarse grid."""
    truth, predicted = _paired(y_true, y_pred)
    ends = bins.edges(np.append(truth, predicted), 30)[[0, -1]]
    drawn = _cloud("Predicted against true", "True", "Predicted", truth, predicted, points)
    return drawn.add_trace(guide(ends, ends))


def residuals(y_true: Any, y_pred: Any, points: bool = True) -> go.Figure:
    """The error at each size of prediction. See `predicted_against_true` for `points`."""
    truth, predicted = _paired(y_true, y_pred)
    drawn = _cloud("Residuals", "Predicted", _ERROR, predicted, predicted - truth, points)
    return drawn.add_trace(guide(bins.edges(predicted, 30)[[0, -1]], [0, 0]))


def error_histogram(y_true: Any, y_pred: Any) -> go.Figure:
    truth, predicted = _paired(y_true, y_pred)
    counts = bins.histogram(predicted - truth, 60)
    traces = [counts, guide([0, 0], [0, max(counts.y)])]
    return figure("Errors", _ERROR, "Rows", traces, bargap=0.05)


def interval_coverage(model: Any, X: Any, y: Any) -> go.Figure:
    """How many true values a `TableRegressor`'s intervals held, at each coverage asked for."""
    fitted = TableModel.within(model)
    if not (fitted and isinstance(head := fitted.head, Numbers)):
        raise TypeError(
            f"Expected a fitted TableRegressor, which has intervals, but got {model!r}."
        )
    probe = Probe.of(model, X, y)
    truth, scores = _paired(probe.truth, fitted.run(probe.raw))
    asked = np.append(np.arange(1, 10) / 10, [0.95, 0.99])
    asked = asked[asked * (len(head.errors) + 1) <= len(head.errors)]
    bounds = (head.interval(scores, coverage).T for coverage in asked)
    held = [np.mean((low <= truth) & (truth <= high)) for low, high in bounds]
    traces = [line(asked, held, "", mode="lines+markers"), guide([0, 1], [0, 1])]
    titles = ("Interval coverage", "Coverage asked for", "True values inside")
    return figure(*titles, traces, xaxis=SHARE_AXIS, yaxis=SHARE_AXIS, showlegend=False)


def _paired(y_true: Any, y_pred: Any) -> tuple[Array, Array]:
    truth, predicted = (np.asarray(y, float).ravel() for y in (y_true, y_pred))
    if len(truth) != len(predicted):
        raise ValueError(f"Got {len(truth):,} true values, but {len(predicted):,} predictions.")
    if not (known := np.isfinite(truth) & np.isfinite(predicted)).any():
        raise ValueError(
            "Expected some rows with a finite true value and prediction, but got none."
        )
    return truth[known], predicted[known]


def _cloud(title: str, across: str, up: str, x: Array, y: Array, points: bool) -> go.Figure:
    if points:
        rows = sample(len(x), MOST_POINTS)
        title = style.among(title, len(rows), len(x), "sampled rows")
        marker = {"size": 6 if len(rows) < 500 else 4, "opacity": 0.55}
        trace = line(x[rows], y[rows], "", mode="markers", marker=marker)
    else:
        size = int(np.clip(np.sqrt(len(x)), 2, 30))
        counts, xs, ys = np.histogram2d(x, y, [bins.edges(x, size), bins.edges(y, size)])
        title += f"<br><sup>Cells of under {_LEAST_CELL} rows are blank</sup>"
        trace = go.Heatmap(
            x=xs,
            y=ys,
            z=style.compact(np.where(counts >= _LEAST_CELL, counts, np.nan).T),
            colorscale=[[0, "#C9E0EF"], style.SHADES[-1]],
            colorbar={"title": "Rows", "thickness": 10},
            hoverongaps=False,
            name="",
        )
    return figure(title, across, up, [trace], showlegend=False)
