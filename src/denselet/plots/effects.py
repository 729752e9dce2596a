"""How a prediction moves with one or two columns, averaged over the values of the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import plotly.graph_objects as go

from denselet.data.rows import Array
from denselet.plots import bins, style
from denselet.plots.style import compact, figure, line
from denselet.table.explanation.probing import Probe
from denselet.table.heads import Classes

MOST_CATEGORIES = 20
MOST_LINES = 6
_LEAST_GROUP = 5  # A mean of fewer rows says little, and comes close to showing one of them.


def prediction_curve(model: Any, X: Any, feature: str | int, y: Any = None) -> go.Figure:
    """The mean prediction if every row had each value of `feature`, and the means of `y`."""
    probe = Probe.of(model, X, y)
    axis = _Axis.of(probe, feature, 60)
    predicted = probe.averaged([axis.position], axis.grid[:, None], rows=300)
    outputs = _liveliest(probe, predicted)[:MOST_LINES]
    names = style.labels(probe.classes or range(predicted.shape[1]))
    mode = "markers" if axis.names else "lines"
    traces = [
        line(
            axis.shown(axis.grid),
            predicted[:, output],
            names[output] if len(outputs) > 1 else "Predicted",
            mode=mode,
            marker={"size": 10, "color": style.colour(number)},
        )
        for number, output in enumerate(outputs)
    ]
    if probe.truth is not None:
        rows = axis.covers(probe.raw)
        x = probe.raw[rows, axis.position]
        groups = np.unique(x, return_inverse=True)[1] if axis.names else _groups(x)
        enough = np.bincount(groups) >= _LEAST_GROUP
        for number, output in enumerate(outputs):
            seen = bins.means(groups, _observed(probe, output)[rows])[enough]
            marker = {"symbol": "circle-open", "size": 7, "color": style.colour(number)}
            look = {"mode": "markers", "marker": marker, "showlegend": not number}
            traces.append(line(axis.shown(bins.means(groups, x)[enough]), seen, "Observed", **look))
    title, measure = f"Prediction by {axis.title}", _measure(probe, outputs)
    return figure(title, "", measure, traces, xaxis=axis.layout)


def surface(
    model: Any, X: Any, features: Sequence[str | int], y: Any = None, points: bool = True
) -> go.Figure:
    """The mean prediction over two columns, in 3-D, with a sample of the true values `y`."""
    probe = Probe.of(model, X, y)
    across, along, predicted = _over_grid(probe, features, 30)
    output = _liveliest(probe, predicted)[0]
    sheet = go.Surface(
        x=across.shown(across.grid),
        y=along.shown(along.grid),
        z=compact(predicted[:, output].reshape(len(along.grid), -1)),
        colorscale=[[0, "#C9E0EF"], style.SHADES[-1]],
        showscale=False,
        opacity=0.9,
        name="",
    )
    traces = [sheet]
    if points and probe.truth is not None:
        rows = np.flatnonzero(across.covers(probe.raw) & along.covers(probe.raw))[:400]
        xs, ys = (axis.shown(probe.raw[rows, axis.position]) for axis in (across, along))
        marker = {"size": 2, "color": style.ORANGE}
        zs = compact(_observed(probe, output)[rows])
        traces.append(go.Scatter3d(x=xs, y=ys, z=zs, mode="markers", marker=marker, name="True"))
    titles = ({"title": _measure(probe, [output])}, across.layout, along.layout)
    look = {"gridcolor": style.FAINT, "tickfont": {"size": 10}, "title_font_size": 11}
    scene = {f"{side}axis": own | look for side, own in zip("zxy", titles, strict=True)}
    view = {"aspectmode": "cube", "camera": {"eye": {"x": -1.9, "y": -2.0, "z": 1.0}}}
    title = "Prediction over two columns"
    return figure(title, "", "", traces, scene=scene | view, height=460, showlegend=False)


def decision_regions(model: Any, X: Any, y: Any = None, points: bool = True) -> go.Figure:
    """The class predicted everywhere, by a model of two inputs, under a sample of the rows."""
    probe = Probe.of(model, X, y)
    if len(probe.names) != 2 or not probe.classes:
        raise ValueError(
            f"Expected a classifier of two inputs, but this model takes {len(probe.names)} and "
            f"predicts {'classes' if probe.classes else 'numbers'}. Try `surface`."
        )
    across, along, predicted = _over_grid(probe, [0, 1], 150)
    decide = Classes(probe.classes, threshold=probe.threshold, positive=probe.positive).decide
    count, shades = len(probe.classes), len(style.PALETTE)
    regions = go.Heatmap(
        x=across.shown(across.grid),
        y=along.shown(along.grid),
        z=(decide(predicted) % shades).astype(np.uint8).reshape(len(along.grid), -1),
        colorscale=[[(i + end) / shades, style.colour(i)] for i in range(shades) for end in (0, 1)],
        zmin=-0.5,
        zmax=shades - 0.5,
        opacity=0.25,
        showscale=False,
        hoverinfo="skip",
    )
    traces = [regions]
    rows = np.flatnonzero(across.covers(probe.raw) & along.covers(probe.raw))[: 2000 * points]
    truth = decide(probe.predict(probe.raw)) if probe.truth is None else probe.truth
    for position, name in enumerate(style.labels(probe.classes[:100])):
        own = probe.raw[rows[truth[rows] == position]]
        xs, ys = (
            axis.shown(own[:, axis.position]) if len(own) else [None] for axis in (across, along)
        )
        marker = {"size": 4, "color": style.colour(position), "symbol": position // shades}
        look = {"mode": "markers", "marker": marker, "showlegend": count <= 2 * shades}
        traces.append(line(xs, ys, name, **look))
    layout = {"xaxis": across.layout, "yaxis": along.layout, "legend_itemsizing": "constant"}
    return figure("Decision regions", "", "", traces, height=460, **layout)


@dataclass
class _Axis:
    """The raw values at which to try a column, and how to show them."""

    position: int
    title: str
    grid: Array
    names: list[str] | None = None
    is_date: bool = False

    @classmethod
    def of(cls, probe: Probe, feature: str | int, steps: int) -> Self:
        position = probe.position(feature)
        name, values = probe.names[position], probe.raw[:, position].astype(float)
        if not len(values := values[np.isfinite(values)]):
            raise ValueError(f"The column {name!r} has no values in these rows.")
        if labels := probe.categories.get(name):
            codes, counts = np.unique(values.astype(int), return_counts=True)
            grid = np.sort(codes[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]])
            return cls(
                position, style.text(name), grid, style.labels((labels[i] for i in grid), 14)
            )
        # A far outlier would squeeze all the other rows into one step of the grid.
        low, high = np.quantile(values, [0.01, 0.99])
        reach = (high - low) / 4 or np.inf
        limits = bins.edges(values[(low - reach <= values) & (values <= high + reach)], 100)
        limits = bins.middles(limits) if limits[0] % 1 == 0.5 == limits[1] % 1 else limits
        grid = np.linspace(limits[0], limits[-1], steps)
        return cls(position, style.text(name), grid, is_date=name in probe.dates)

    @property
    def layout(self) -> dict[str, Any]:
        ticks = {"tickvals": list(range(len(self.grid))), "ticktext": self.names}
        return {"title": self.title} | (ticks if self.names else {})

    def covers(self, raw: Array) -> Array:
        values = raw[:, self.position]
        if self.names:
            return np.isin(values, self.grid)
        return np.asarray((self.grid[0] <= values) & (values <= self.grid[-1]))

    def shown(self, values: Array) -> Array:
        if self.names:
            return np.asarray(np.searchsorted(self.grid, values))
        if self.is_date:
            minutes = (values.astype(float) * 1440).astype("M8[m]")
            return np.asarray(np.datetime_as_string(minutes))
        return compact(values)


def _over_grid(probe: Probe, features: Sequence[Any], steps: int) -> tuple[_Axis, _Axis, Array]:
    if isinstance(features, str) or len(features) != 2 or features[0] == features[1]:
        raise ValueError(f"Expected two different `features`, but got {features!r}.")
    across, along = (_Axis.of(probe, feature, steps) for feature in features)
    settings = np.stack(np.meshgrid(across.grid, along.grid), axis=-1).reshape(-1, 2)
    return across, along, probe.averaged([across.position, along.position], settings, rows=50)


def _groups(values: Array) -> Array:
    return bins.equal_groups(values, int(np.clip(len(values) // 10, 1, 20)))


def _liveliest(probe: Probe, predicted: Array) -> list[int]:
    """The outputs worth drawing, those that move most first."""
    if probe.classes and len(probe.classes) == 2:
        return [probe.positive]
    return [int(output) for output in np.argsort(-np.ptp(predicted, axis=0), kind="stable")]


def _observed(probe: Probe, output: int) -> Array:
    assert probe.truth is not None
    return np.asarray(probe.truth == output if probe.classes else probe.truth[:, output], float)


def _measure(probe: Probe, outputs: list[int]) -> str:
    if not probe.classes:
        return style.text(probe.target)
    named = f" of {style.text(probe.classes[outputs[0]])}" if len(outputs) == 1 else ""
    return f"Probability{named}"
