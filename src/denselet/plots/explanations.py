"""Which columns matter, overall and to one prediction."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from denselet.plots import style
from denselet.table.explanation.shapley import BASELINE
from denselet.table.importance import permutation_importance

MOST_BARS = 20
MOST_STEPS = 12


def importance(model: Any, X: Any = None, y: Any = None) -> go.Figure:
    """Permutation importance, of a model on these rows or as already measured."""
    if not isinstance(model, pd.Series) and (X is None or y is None):
        raise ValueError("Expected a model with `X` and `y`, or `permutation_importance`'s result.")
    rises = model if isinstance(model, pd.Series) else permutation_importance(model, X, y)
    top = rises.nlargest(MOST_BARS)
    title = style.among("What the model relies on", len(top), len(rises), "strongest columns")
    measure = f"{style.text(rises.name or 'Rise in error')}<br>when shuffled"
    return style.bars(title, measure, list(top.index), top.to_numpy())


def contributions(estimator: Any, row: Any) -> go.Figure:
    """The steps from a table model's baseline to its prediction for one row."""
    if isinstance(row, pd.Series | Mapping):
        row = pd.DataFrame([dict(row)])
    elif not hasattr(row, "columns"):
        row = np.atleast_2d(np.asarray(row, object))
    if len(row) != 1:
        raise ValueError(f"Expected one row, but got {len(row):,}. For many, use `explain`.")
    shares = estimator.explain(row).iloc[0]
    baseline = shares.pop(BASELINE)
    shares = shares[shares != 0].sort_values(key=abs, ascending=False)
    cells = estimator.match_columns(row).iloc[0]
    top, rest = shares.iloc[:MOST_STEPS], shares.iloc[MOST_STEPS:]
    names = zip(top.index, style.labels(top.index), strict=True)
    steps = {f"{label}<br>= {_spelt(cells.get(name))}": top[name] for name, label in names}
    if len(rest):
        steps[f"{len(rest):,} more"] = rest.sum()

    measure = style.text(estimator.model_.target.name)
    if (classes := getattr(estimator, "classes_", None)) is not None:
        label = estimator.positive_ if len(classes) == 2 else estimator.predict(row)[0]
        measure = f"Probability of {style.text(label)}"
    sizes = np.array(list(steps.values()))
    ends = baseline + sizes.cumsum()
    drawn = style.bars(
        f"From a typical {baseline:.4g} to {baseline + sizes.sum():.4g}",
        measure,
        list(steps),
        sizes,
        base=ends - sizes,
        marker_color=[style.BLUE if size > 0 else style.ORANGE for size in sizes],
        text=[f"{size:+.3g}" for size in sizes],
        hoverinfo="y+text",
    )
    drawn.update_traces(y=list(steps), textposition="outside", cliponaxis=False)
    reached = np.append(ends, baseline)
    room = np.ptp(reached) / 2 or 1  # For the numbers beside the bars.
    drawn.update_xaxes(range=[reached.min() - room, reached.max() + room])
    return drawn.add_vline(baseline, line=style.GUIDE).update_layout(height=130 + 36 * len(steps))


def _spelt(cell: Any) -> str:
    if pd.isna(cell):
        return "(missing)"
    return (
        f"{cell:g}"
        if isinstance(cell, float)
        else style.text(str(cell).removesuffix(" 00:00:00"), 20)
    )
