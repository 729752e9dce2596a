"""What a table holds, before any model."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from denselet.data.rows import Array
from denselet.plots import bins, style
from denselet.plots.classes import as_labels
from denselet.plots.style import figure
from denselet.table.columns import as_frame
from denselet.table.explanation.probing import sample
from denselet.table.names import require_columns

MOST_PANELS = 24
MOST_BARS = 30
MOST_PAIRED = 6
_MOST_CATEGORIES = 8


def distributions(frame: Any, columns: Sequence[Any] | None = None) -> go.Figure:
    """A histogram of each number or date, and the counts of any other column's commonest values."""
    table = _chosen(frame, columns)
    names = list(table.columns[:MOST_PANELS])
    title = style.among("Distributions", len(names), table.shape[1], "first columns")
    drawn = style.panels(title, style.labels(names), min(len(names), 2), 180)
    traces, axes = [], {}
    for number, name in enumerate(names):
        values, axis = _plotted(table[name])
        axes[f"xaxis{number + 1}"] = axis
        if len(values := values[np.isfinite(values)]):
            traces.append(bins.histogram(values, 30).update(style.panel(number)))
    drawn.add_traces(traces).update_layout(axes, bargap=0.08)
    return drawn.update_xaxes(tickfont_size=10).update_yaxes(tickfont_size=10, nticks=4)


def class_balance(y: Any) -> go.Figure:
    labels = as_labels(y) if np.ndim(y) == 2 else y
    counts = pd.Series(np.asarray(labels)).value_counts()
    top = counts.iloc[:MOST_BARS]
    title = style.among("Class balance", len(top), len(counts), "commonest classes")
    shares = [f"{share:.1%}" for share in top / counts.sum()]
    return style.bars(title, "Rows", list(top.index), top.to_numpy(), text=shares)


def gaps(frame: Any) -> go.Figure:
    """The share of rows without a value, for each column that has any."""
    shares = as_frame(frame).isna().mean()
    shares = shares[shares > 0]
    top = shares.nlargest(MOST_BARS)
    title = (
        style.among("Missing values", len(top), len(shares), "emptiest columns")
        if len(top)
        else "None missing"
    )
    drawn = style.bars(title, "Rows without a value", list(top.index), top.to_numpy())
    return drawn.update_xaxes(tickformat=".1~%", rangemode="tozero", visible=bool(len(top)))


def correlations(frame: Any, columns: Sequence[Any] | None = None) -> go.Figure:
    """Pearson's correlation between the numeric columns, over up to 20,000 rows."""
    table = _chosen(frame, columns).select_dtypes(["number", "bool"], exclude="timedelta")
    if table.empty:
        raise ValueError("Expected some rows and numeric columns to correlate, but got none.")
    some = table.iloc[sample(len(table), 20_000), :MOST_BARS].astype(float)
    names = style.labels(some.columns, 16)
    cells = go.Heatmap(
        x=names,
        y=names,
        z=style.compact(some.corr()),
        zmin=-1,
        zmax=1,
        colorscale=style.TWO_WAY,
        colorbar={"thickness": 10, "outlinewidth": 0},
        texttemplate="%{z:.2f}" if len(names) <= 10 else None,
        hovertemplate="%{x} and %{y}: %{z:.2f}<extra></extra>",
        xgap=1,
        ygap=1,
    )
    axis = {"type": "category", "showgrid": False, "dtick": 1, "tickfont_size": 10}
    layout = {"xaxis": axis, "yaxis": axis | {"autorange": "reversed"}}
    title = style.among("Correlations", len(names), table.shape[1], "first numeric columns")
    return figure(title, "", "", [cells], height=max(380, 180 + 16 * len(names)), **layout)


def pair_plot(frame: Any, columns: Sequence[Any], color: Any = None) -> go.Figure:
    """Each column against each other, for a sample of rows.

    `color` is a column's name, or a value for each row.
    """
    table = _chosen(frame, columns)
    if not 1 <= (count := table.shape[1]) <= MOST_PAIRED:
        raise ValueError(f"Expected 1 to {MOST_PAIRED} columns to pair, but got {count}.")
    if color is not None and np.ndim(color) == 0:
        color = _chosen(frame, [color]).iloc[:, 0]
    if color is not None and len(color) != len(table):
        raise ValueError(f"The frame has {len(table):,} rows, but `color` has {len(color):,}.")
    rows = sample(len(table), 400 if count > 4 else 800)
    groups = (
        {"": np.ones(len(rows), bool)} if color is None else _groups(pd.Series(color).iloc[rows])
    )
    values, axes = zip(*(_plotted(table[name].iloc[rows]) for name in table), strict=True)
    titles, traces, layout = style.labels(table.columns, 14), [], {}
    for number, (across, down) in enumerate(combinations_with_replacement(range(count), 2)):
        at, x, y = style.panel(number), values[across], values[down]
        if across == down and np.isfinite(x).any():
            traces.append(bins.histogram(x[np.isfinite(x)], 20).update(at, marker_color=style.GREY))
        for shade, (name, own) in enumerate(groups.items() if across != down else ()):
            marker = {"size": 3.5, "opacity": 0.6, "color": style.colour(shade)}
            look = {"marker": marker, "legendgroup": name, "showlegend": number == 1 and bool(name)}
            traces.append(style.line(x[own], y[own], name, mode="markers", **at, **look))
        for side, position, slot, anchor, labelled in [
            ("x", across, across, at["yaxis"], down == count - 1),
            ("y", down, count - 1 - down, at["xaxis"], across == 0 < down),
        ]:
            layout[f"{side}axis{number + 1}"] = {
                **(axes[position] if side == "x" or across != down else {}),
                "domain": [(slot + 0.04) / count, (slot + 0.96) / count],
                "anchor": anchor,
                "showticklabels": labelled,
                "title": {"text": titles[position] if labelled else "", "font_size": 11},
                "tickfont_size": 9,
                "nticks": 4,
            }
    title = style.among("Pairs of columns", len(rows), len(table), "sampled rows")
    layout |= {"legend": {"itemsizing": "constant"}}
    return figure(title, "", "", traces, height=200 + 95 * count, bargap=0.05, **layout)


def _chosen(frame: Any, columns: Sequence[Any] | None) -> pd.DataFrame:
    """An array's columns are chosen by place."""
    table = as_frame(frame)
    if columns is not None:
        by_name = hasattr(frame, "columns")
        names = [str(c) if by_name or isinstance(c, str) else table.columns[c] for c in columns]
        require_columns(names, list(table.columns), "the frame")
        table = table[list(dict.fromkeys(names))]
    if table.empty:
        raise ValueError(f"Expected some rows and columns, but got the shape {table.shape}.")
    return table


def _plotted(column: "pd.Series[Any]") -> tuple[Array, dict[str, Any]]:
    """A column as numbers, and the axis that reads them back as dates or categories."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan), {}
    if column.dtype.kind == "M":
        since = column.dt.tz_localize(None) - pd.Timestamp(0).as_unit("s")
        return (since.dt.total_seconds() * 1000).to_numpy(float, na_value=np.nan), {"type": "date"}
    codes, names = _commonest(column)
    ticks = {"tickvals": list(range(len(names))), "ticktext": style.labels(names, 10)}
    return np.where(codes < 0, np.nan, codes), ticks


def _commonest(column: "pd.Series[Any]") -> tuple[Array, list[Any]]:
    """Codes by falling count, where the last may stand for all the rest and missing is -1."""
    codes, distinct = pd.factorize(column)
    order = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    names = list(distinct[order[:_MOST_CATEGORIES]])
    if len(order) > _MOST_CATEGORIES:
        names[-1] = "(others)"
    return np.append(order.argsort().clip(max=_MOST_CATEGORIES - 1), -1)[codes], names


def _groups(color: "pd.Series[Any]") -> dict[str, Array]:
    if color.dtype.kind in "iuf" and color.nunique() > _MOST_CATEGORIES:
        quarters = pd.qcut(color, 4, duplicates="drop")
        codes = quarters.cat.codes.to_numpy()
        names = [f"up to {quarter.right:g}" for quarter in quarters.cat.categories]
    else:
        codes, names = _commonest(color)
    positions = [*range(len(names)), -1]
    groups = zip(style.labels([*names, "(missing)"]), positions, strict=True)
    return {name: codes == position for name, position in groups if position in codes}
