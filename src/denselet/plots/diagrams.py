"""What a network is made of."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from denselet import activations as functions, layers, ops
from denselet.core import nest
from denselet.data.rows import Array
from denselet.models import Model, Sequential
from denselet.plots import style
from denselet.plots.style import figure, line, text
from denselet.table.encoding import run_formula

MOST_DRAWN_UNITS = 16  # In one layer.
MOST_DRAWN_WEIGHTS = 500
USUAL_DETAILS = ("name", "activation", "shape")
_USUAL_ACTIVATIONS = ("relu", "leaky_relu", "elu", "gelu", "silu", "softplus", "sigmoid", "tanh")
_NO_AXES = {"xaxis_visible": False, "yaxis_visible": False}


def activations(names: str | Sequence[Any] | None = None) -> go.Figure:
    """The shapes of activation functions, given by name or as functions."""
    chosen = _USUAL_ACTIVATIONS if names is None else [names] if isinstance(names, str) else names
    x = np.linspace(-4, 4, 161, dtype=np.float32)[:, None]

    def formula(z: Any) -> list[Any]:
        # Beside a zero, so that softmax and its kin have something to compete with.
        pair = ops.concatenate([z, z * 0], axis=1)
        return [functions.get(each)(pair)[:, :1] for each in chosen]

    titles = style.labels(getattr(each, "__name__", each) for each in chosen)
    curves = zip(run_formula(formula, x), titles, strict=True)
    traces = [line(x[:, 0], y[:, 0], title) for y, title in curves]
    axis = {"zeroline": True, "zerolinecolor": style.GREY}
    layout = {"xaxis": axis, "yaxis": axis, "showlegend": True}
    return figure("Activation functions", "Input", "Output", traces, **layout)


def network(model: Any) -> go.Figure:
    """Every unit and weight of a small stack of Dense layers, or else a box for each layer."""
    fitted = getattr(model, "model_", model)
    members = getattr(fitted, "networks", [fitted])
    if not isinstance(first := members[0], Model):
        raise TypeError(f"Expected a Denselet model or a fitted estimator, but got {model!r}.")
    drawn = _units(first) if _is_small(first) else boxes(first)
    if first is not fitted:
        several = f"One of {len(members)} networks that are averaged"
        drawn.update_layout(title=several if len(members) > 1 else "The network")
    return drawn


def boxes(
    model: Model, details: Collection[str] = USUAL_DETAILS, sideways: bool = False
) -> go.Figure:
    """A box for each use of a layer, in ranks from the inputs to the outputs."""
    captions, links = _graph(model, details)
    routes, positions = _laid_out(list(captions), links)

    def at(node: Any) -> tuple[float, float]:
        rank, offset = positions[node]
        return (rank, -offset) if sideways else (offset, -rank)

    path = np.array([p for route in routes for p in (*map(at, route), (np.nan,) * 2)]).reshape(
        -1, 2
    )
    box = {"bgcolor": "#EEF5FA", "bordercolor": style.BLUE, "borderpad": 5, "font_size": 11}
    notes = [
        {"x": at(node)[0], "y": at(node)[1], "text": caption, "showarrow": False, **box}
        for node, caption in captions.items()
    ]
    xs, ys = np.array([at(node) for node in positions]).T
    row = 24 + 15 * max(caption.count("<br>") + 1 for caption in captions.values())
    return figure(
        text(model.name),
        "",
        "",
        [line(path[:, 0], path[:, 1], "", line_color=style.GREY, hoverinfo="skip")],
        annotations=notes,
        xaxis_range=[xs.min() - 0.5, xs.max() + 0.5],
        yaxis_range=[ys.min() - 0.5, ys.max() + 0.5],
        height=int(60 + row * (np.ptp(ys) + 1)),
        width=int(170 * (np.ptp(xs) + 1)) if sideways else None,
        **_NO_AXES,
    )


def _graph(model: Model, details: Collection[str]) -> tuple[dict[Any, str], list[tuple[Any, Any]]]:
    """Each node's caption, in the order of the calls, and the links between nodes."""
    if model._wiring is None:  # A subclass does not say what feeds what, so it gets no links.
        nodes = model.layers or [model]
        captions = {layer: _caption(layer, None, details) for layer in nodes}
        return captions, list(pairwise(nodes)) if isinstance(model, Sequential) else []
    calls = [*(tensor.call for tensor in model.inputs), *model._wiring.calls]
    links = [(tensor.call, call) for call in model._wiring.calls for tensor in call.inputs]
    return {call: _caption(call.operation, call.outputs, details) for call in calls}, links


def _caption(layer: Any, outputs: Any, details: Collection[str]) -> str:
    kind = getattr(layer, "__name__", type(layer).__name__)
    tensors = [] if outputs is None else nest.flatten(outputs)
    inner = getattr(layer, "layers", ())
    facts = {
        "name": text(getattr(layer, "name", ""), 20),
        "activation": _activation(layer),
        "shape": ", ".join(str(tensor.shape) for tensor in tensors),
        "dtype": text(getattr(layer, "dtype", "")),
        "trainable": ("trainable" if layer.trainable else "frozen") if _has_weights(layer) else "",
        "nested": "<br>".join(f"· {text(part.name)} ({type(part).__name__})" for part in inner),
    }
    lines = (fact for name, fact in facts.items() if fact and name in details)
    words = text(kind)
    if len(words) > 12:  # So that three boxes fit across a phone.
        words = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", "<br>", words)
    return "<br>".join([f"<b>{words}</b>", *lines])


def _has_weights(layer: Any) -> bool:
    return bool(getattr(layer, "weights", None))


def _activation(layer: Any) -> str:
    name = getattr(getattr(layer, "activation", None), "__name__", "linear")
    return "" if name == "linear" else text(name)


def _laid_out(
    nodes: list[Any], links: list[tuple[Any, Any]]
) -> tuple[list[list[Any]], dict[Any, tuple[int, float]]]:
    """Each link's route, and each node's rank and offset. A long link gets a lane of its own."""
    ranks = dict.fromkeys(nodes, 0) if links else {node: i for i, node in enumerate(nodes)}
    for source, target in links:
        ranks[target] = max(ranks[target], ranks[source] + 1)
    for node in reversed(nodes):  # An input sits just above its first use.
        ranks[node] = min((ranks[b] - 1 for a, b in links if a is node), default=ranks[node])
    routes, feeds = [], defaultdict(list)
    for source, target in links:
        bends = {(source, rank): rank for rank in range(ranks[source] + 1, ranks[target])}
        ranks |= bends
        routes.append([source, *bends, target])
        for before, after in pairwise(routes[-1]):
            feeds[after].append(before)
    positions: dict[Any, tuple[int, float]] = {}
    for rank in sorted(set(ranks.values())):
        peers = [node for node in ranks if ranks[node] == rank]
        peers.sort(
            key=lambda node: float(np.mean([positions[x][1] for x in feeds[node]] or [np.inf]))
        )
        positions |= {node: (rank, i - (len(peers) - 1) / 2) for i, node in enumerate(peers)}
    return routes, positions


def _is_small(model: Model) -> bool:
    """Whether it is one chain of few Dense units, which weights alone describe."""
    if model._wiring is None or len(model.inputs) > 1 or len(model.outputs) > 1:
        return False
    steps = [call.operation for call in model._wiring.calls]
    kernels = [layer.weights[0].shape for layer in steps if type(layer) is layers.Dense]
    return (
        all(type(layer) in (layers.Dense, layers.Dropout) for layer in steps)
        and 0 < max(map(max, kernels), default=0) <= MOST_DRAWN_UNITS
        and model.count_params() <= MOST_DRAWN_WEIGHTS
    )


def _units(model: Model) -> go.Figure:
    dense = [c.operation for c in model._require_wiring().calls if _has_weights(c.operation)]
    kernels = [layer.get_weights()[0] for layer in dense]
    widths = [len(kernels[0]), *(kernel.shape[1] for kernel in kernels)]
    heights = [(width - 1) / 2 - np.arange(width) for width in widths]
    # A row for each weight: its layer, the heights of its two ends, and its value.
    weights = np.array(
        [
            (x, heights[x][i], heights[x + 1][j], value)
            for x, kernel in enumerate(kernels)
            for (i, j), value in np.ndenumerate(kernel)
        ]
    )
    x, start, end, values = weights.T
    tags = line(
        x + 0.3,
        start + 0.3 * (end - start),
        "",
        mode="text" if len(weights) <= 16 else "none",
        text=[f"{value:.3g}" for value in values],
        textposition="top center",
        hovertemplate="Weight %{text}<extra></extra>",
        showlegend=False,
    )
    biases = [["Input"] * widths[0]]
    for layer, width in zip(dense, widths[1:], strict=True):
        bias = layer.get_weights()[1:] or [np.zeros(width)]
        biases.append([f"Bias {value:.3g}" for value in bias[0]])
    units = line(
        np.repeat(np.arange(len(widths)), widths),
        np.concatenate(heights),
        "",
        mode="markers+text" if len(weights) <= 16 else "markers",
        marker={"size": 18, "color": "white", "line": {"color": style.INK, "width": 1.5}},
        text=[caption for captions in biases for caption in captions],
        textposition="bottom center",
        hoverinfo="text",
        showlegend=False,
    )
    names = ["input", *(f"{text(layer.name, 16)}<br>{_activation(layer)}" for layer in dense)]
    axis = {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}
    return figure(
        text(model.name),
        "",
        "",
        [*_wires(weights), tags, units],
        xaxis=axis | {"range": [-0.3, len(dense) + 0.3]},
        yaxis={"visible": False, "range": [-max(widths) / 2, max(widths) / 2]},
        height=max(340, 140 + 26 * max(widths)),
    )


def _wires(weights: Array) -> Iterator[go.Scatter]:
    """A trace has one pen, so weights are grouped by their sign and into five strengths."""
    values = np.nan_to_num(weights[:, 3])
    strengths = np.ceil(5 * (abs(values) / (abs(values).max() or 1))).clip(1)
    for name, own, colour in [
        ("Positive weight", values >= 0, style.BLUE),
        ("Negative weight", values < 0, style.ORANGE),
    ]:
        for strength in np.unique(strengths[own]):
            x, start, end, _ = weights[own & (strengths == strength)].T
            xs, ys = (
                np.column_stack([*ends, x * np.nan]).ravel() for ends in ((x, x + 1), (start, end))
            )
            pen = {
                "line": {"color": colour, "width": 0.7 * strength},
                "opacity": 0.25 + 0.13 * strength,
            }
            listed = bool(strength == strengths[own].max())
            yield line(xs, ys, name, legendgroup=name, showlegend=listed, hoverinfo="skip", **pen)
