"""The look that all figures share, and the only way that users' text gets into one."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from denselet.data.rows import Array

# After Okabe and Ito's colours, which stay apart in the common kinds of colour blindness.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B5B95", "#8C7A3C"]
BLUE, ORANGE = PALETTE[:2]
INK, GREY, FAINT = "#27313A", "#9AA5AE", "#E9EDF0"
SHADES = [[0, "#F7FAFC"], [0.5, "#7DB6DB"], [1, "#005587"]]
TWO_WAY = [[0, "#E58A45"], [0.5, "#FAFAFA"], [1, "#4FA0D0"]]
GUIDE = {"color": GREY, "width": 1.5, "dash": "dot"}
SHARE_AXIS = {"range": [-0.02, 1.02], "tickformat": ".0%"}

_SPARE_TOOLS = "zoom pan select lasso zoomin zoomout autoscale orbitrotation sendChartToCloud"
_AXIS = {"gridcolor": FAINT, "zeroline": False, "automargin": True, "title": {"standoff": 8}}
TEMPLATE = {
    "layout": {
        "colorway": PALETTE,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "title": {"x": 0, "xref": "container", "pad": {"l": 8}, "font": {"size": 15}},
        "margin": {"l": 8, "r": 16, "t": 48, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        # A touch screen always shows the toolbar, and a full one would cover the title.
        "modebar": {"color": GREY, "remove": _SPARE_TOOLS.split()},
        "hoverlabel": {"namelength": -1},
        "xaxis": _AXIS | {"ticklabeloverflow": "allow"},  # With all hidden, its title has no place.
        "yaxis": _AXIS,
    }
}


def figure(title: str, x: str, y: str, traces: Sequence[Any], **layout: Any) -> go.Figure:
    """Titles are markup, so any part that a user wrote must have been through `text`."""
    usual = {"template": TEMPLATE, "title": title, "xaxis_title": x, "yaxis_title": y}
    return go.Figure(list(traces), usual | {"height": 400}).update_layout(layout)


def panels(title: str, names: Sequence[str], across: int, height: int) -> go.Figure:
    """Empty axes under each of `names`, which `panel` numbers from 0. `height` is one row's."""
    down = -(-len(names) // across)
    whole = figure(title, "", "", [], height=110 + height * down, margin_t=72)
    gaps = {"vertical_spacing": 70 / (height * down), "horizontal_spacing": 0.12}
    make_subplots(down, across, subplot_titles=names, figure=whole, **gaps)
    return whole.update_annotations(font_size=12)


def panel(number: int) -> dict[str, str]:
    """What places a trace in one of the `panels`."""
    return {f"{side}axis": f"{side}{number + 1 if number else ''}" for side in "xy"}


def bars(title: str, x: str, names: Sequence[Any], values: Any, **style: Any) -> go.Figure:
    """Named bars, from the top down."""
    trace = go.Bar(x=values, y=labels(names), orientation="h", name="", **style)
    axis = {"type": "category", "autorange": "reversed", "dtick": 1, "ticklabelstandoff": 6}
    return figure(title, x, "", [trace], yaxis=axis, height=130 + 24 * len(names))


def line(x: Any, y: Any, name: str, **style: Any) -> go.Scatter:
    return go.Scatter(x=compact(x), y=compact(y), name=name, **{"mode": "lines", **style})


def guide(x: Any, y: Any) -> go.Scatter:
    """A dotted line, for what would be perfect or what chance would give."""
    return line(x, y, "", line=GUIDE, showlegend=False, hoverinfo="skip")


def colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)]


def text(value: Any, most: int = 28) -> str:
    """Shorten a name, and keep Plotly from reading tags, templates or TeX in it."""
    name = str(value)
    if len(name) > most:
        name = f"{name[: most - most // 3 - 1]}…{name[-(most // 3) :]}"
    return html.escape(name, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def labels(values: Iterable[Any], most: int = 22) -> list[str]:
    """The `text` of each value, numbered where two would read alike."""
    found: dict[str, None] = {}
    for value in values:
        name = label = text(value, most)
        repeat = 1
        while label in found:
            repeat += 1
            label = f"{name} ({repeat})"
        found[label] = None
    return list(found)


def among(title: str, shown: int, count: int, which: str) -> str:
    """A title that owns up to what was left out."""
    return title if shown >= count else f"{title}<br><sup>The {shown} {which} of {count:,}</sup>"


def compact(values: Any) -> Array:
    """Numbers in half the bytes, unless that would blur them."""
    array = np.asarray(values)
    if array.dtype != float or not (finite := array[np.isfinite(array)]).size:
        return array
    return (
        array.astype(np.float32) if abs(finite).max() < min(1e3 * np.ptp(finite), 1e38) else array
    )
