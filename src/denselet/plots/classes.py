"""How well classes were predicted."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from denselet.data.rows import Array
from denselet.plots import bins, style
from denselet.plots.style import SHARE_AXIS, figure, guide, line
from denselet.table.heads.classes import indices_among
from denselet.table.heads.thresholds import positive_index

MOST_CLASSES = 40
MOST_CURVES = 30
NAMED_CURVES = 6


def confusion_matrix(y_true: Any, y_pred: Any) -> go.Figure:
    """Count each pair of true and predicted class, shaded by its share of the true class.

    Either may be labels, or a network's one-hot rows or probabilities.
    """
    truth, predicted = as_labels(y_true), np.asarray(y_pred)
    _require_same_rows(truth, predicted)
    if predicted.size > len(truth) or _are_chances(predicted, truth):
        _, table, known = _aligned(y_true, y_pred, None)
        predicted = np.array(known, object)[table.argmax(axis=1)]
    predicted = as_labels(predicted)
    classes = _in_order([*pd.unique(truth), *pd.unique(predicted)])
    actual, chosen = indices_among(classes, truth), indices_among(classes, predicted)
    title = style.among("Confusion matrix", MOST_CLASSES, len(classes), "most confused classes")
    if len(classes) > MOST_CLASSES:
        mistakes = np.bincount(np.append(actual, chosen), np.tile(actual != chosen, 2))
        kept = np.sort(np.argsort(-mistakes, kind="stable")[:MOST_CLASSES])
        actual, chosen = (indices_among(kept, x) % (MOST_CLASSES + 1) for x in (actual, chosen))
        classes = [*(classes[position] for position in kept), "(others)"]
    size = len(classes)
    counts = np.bincount(actual * size + chosen, minlength=size**2).reshape(size, size)
    names = style.labels(classes, 14)
    cells = go.Heatmap(
        x=names,
        y=names,
        z=style.compact(counts / counts.sum(axis=1, keepdims=True).clip(1)),
        text=[[f"{n:,}" if n or size < 10 else "" for n in row] for row in counts.tolist()],
        texttemplate="%{text}",
        hovertemplate="True %{y}, predicted %{x}<br>%{text} (%{z:.1%} of the class)<extra></extra>",
        colorscale=style.SHADES,
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=1,
        ygap=1,
    )
    axis = {"type": "category", "showgrid": False, "dtick": 1, "tickfont_size": 12 - size // 9}
    layout = {"xaxis": axis, "yaxis": axis | {"autorange": "reversed"}}
    return figure(title, "Predicted", "True", [cells], height=max(360, 140 + 16 * size), **layout)


def roc_curve(
    y_true: Any, probabilities: Any, classes: Sequence[Any] | None = None, positive: Any = None
) -> go.Figure:
    """The positive one of two classes, or else each class against the rest.

    `classes` names the columns of `probabilities`. By default a frame's own names do, or else
    the sorted labels. `positive` is by default the class that a table model would choose, or the
    second if `probabilities` has one column.
    """
    from sklearn import metrics  # It takes half a second, which figures of data should not pay.

    def curve(hits: Array, chances: Array) -> tuple[Array, Array, float]:
        x, y, _ = metrics.roc_curve(hits, chances)
        return x, y, metrics.auc(x, y)

    titles = ("ROC curve", "False positive rate", "True positive rate")
    drawn = _curves(titles, "AUC", curve, *_positive_last(y_true, probabilities, classes, positive))
    return drawn.add_trace(guide([0, 1], [0, 1]))


def precision_recall_curve(
    y_true: Any, probabilities: Any, classes: Sequence[Any] | None = None, positive: Any = None
) -> go.Figure:
    """With each class's average precision (AP). The arguments are those of `roc_curve`."""
    from sklearn import metrics

    def curve(hits: Array, chances: Array) -> tuple[Array, Array, float]:
        precision, recall, _ = metrics.precision_recall_curve(hits, chances)
        return recall, precision, -np.diff(recall) @ precision[:-1]

    truth, chances, classes = _positive_last(y_true, probabilities, classes, positive)
    drawn = _curves(
        ("Precision and recall", "Recall", "Precision"), "AP", curve, truth, chances, classes
    )
    if len(classes) == 2:
        drawn.add_trace(guide([0, 1], [np.mean(truth == 1)] * 2))
    return drawn


def calibration_curve(
    y_true: Any, probabilities: Any, classes: Sequence[Any] | None = None, positive: Any = None
) -> go.Figure:
    """How often the positive class, or the likeliest of many, came true at each probability."""
    truth, table, classes = _positive_last(y_true, probabilities, classes, positive)
    if len(classes) == 2:
        chances, hits, name = table[:, 1], truth == 1, style.text(classes[1])
    else:
        chances, hits, name = (
            table.max(axis=1),
            truth == table.argmax(axis=1),
            "the likeliest class",
        )
    groups = bins.equal_groups(chances, int(np.clip(len(hits) // 20, 2, 10)))
    curve = line(bins.means(groups, chances), bins.means(groups, hits), "", mode="lines+markers")
    titles = ("Calibration", f"Probability of {name}", "How often it was true")
    traces = [curve, guide([0, 1], [0, 1])]
    return figure(*titles, traces, xaxis=SHARE_AXIS, yaxis=SHARE_AXIS, showlegend=False)


def threshold_curve(
    y_true: Any,
    probabilities: Any,
    classes: Sequence[Any] | None = None,
    chosen: float | None = None,
    positive: Any = None,
) -> go.Figure:
    """The scores if the positive class were predicted above each probability."""
    truth, table, classes = _positive_last(y_true, probabilities, classes, positive)
    if len(classes) != 2:
        raise ValueError(f"A threshold needs two classes, but got {len(classes)}.")
    cuts = np.linspace(0, 1, 201)
    positives, negatives = np.sort(table[truth == 1, 1]), np.sort(table[truth != 1, 1])
    hits, alarms = (len(x) - np.searchsorted(x, cuts, "right") for x in (positives, negatives))
    with np.errstate(invalid="ignore"):
        scores = {
            "Precision": hits / (hits + alarms),
            "Recall": hits / len(positives),
            "F1": 2 * hits / (hits + alarms + len(positives)),
        }
    traces = [line(cuts, values, name) for name, values in scores.items()]
    titles = ("Scores by threshold", f"Predict {style.text(classes[1])} above", "Score")
    drawn = figure(*titles, traces, xaxis=SHARE_AXIS, yaxis=SHARE_AXIS, hovermode="x unified")
    if chosen is not None:
        drawn.add_trace(line([chosen] * 2, [0, 1], f"Chosen: {chosen:.1%}", line=style.GUIDE))
    return drawn


def as_labels(y: Any) -> Array:
    """A label for each row. Of several columns, the largest names the class."""
    array = np.asarray(y)
    if array.ndim == 2 and array.shape[1] > 1:
        names = np.asarray(getattr(y, "columns", range(array.shape[1])))
        return np.asarray(names[array.argmax(axis=1)])
    if (missing := pd.isna(array)).any():
        raise ValueError(
            f"Expected a label in every row, but {missing.sum():,} have none. Drop them."
        )
    return array.ravel()


def _are_chances(predicted: Array, truth: Array) -> bool:
    if predicted.dtype.kind != "f":
        return False
    return bool(set(predicted[(predicted > 0) & (predicted < 1)]) - set(pd.unique(truth)))


def _in_order(labels: Any) -> list[Any]:
    return sorted(set(labels), key=lambda label: (isinstance(label, str), label))


def _require_same_rows(truth: Array, predicted: Array) -> None:
    if len(truth) != len(predicted) or not len(truth):
        raise ValueError(
            f"Expected some true labels and as many predictions, but got {len(truth):,} and "
            f"{len(predicted):,}."
        )


def _aligned(y_true: Any, probabilities: Any, classes: Any) -> tuple[Array, Array, list[Any]]:
    """Each row's class as a place (-1 if it has none), a column for each class, and the classes."""
    truth, table = as_labels(y_true), np.asarray(probabilities, float)
    _require_same_rows(truth, table)
    table = table.reshape(len(truth), -1)
    if table.shape[1] == 1:
        table = np.hstack([1 - table, table])
    elif classes is None:
        classes = getattr(probabilities, "columns", None)
    count = table.shape[1]
    if classes is None and np.shape(y_true)[1:] == (count,):
        classes = getattr(y_true, "columns", range(count))
    if classes is None:
        classes = _in_order(pd.unique(truth))
        if len(classes) < count and set(classes) <= set(range(count)):
            classes = range(count)
    if len(classes) != count:
        raise ValueError(
            f"The probabilities are of {count} classes, but there are {len(classes)} labels. "
            "Pass `classes`, with a label for each."
        )
    return indices_among(classes, truth), table, list(classes)


def _positive_last(
    y_true: Any, probabilities: Any, classes: Any, positive: Any
) -> tuple[Array, Array, list[Any]]:
    """As `_aligned`, with the positive one of two classes in second place."""
    truth, table, classes = _aligned(y_true, probabilities, classes)
    if positive is None and np.size(probabilities) != 2 * len(truth):
        return truth, table, classes
    if positive_index(classes, [np.sum(truth == 0), np.sum(truth == 1)], positive):
        return truth, table, classes
    return np.where(truth < 0, truth, 1 - truth), table[:, ::-1], classes[::-1]


def _curves(
    titles: tuple[str, str, str],
    measure: str,
    curve: Callable[[Array, Array], tuple[Array, Array, float]],
    truth: Array,
    table: Array,
    classes: list[Any],
) -> go.Figure:
    """Among many classes the weakest are named, and the others are grey."""
    counts = np.bincount(truth[truth >= 0], minlength=len(classes))
    judged = [1] if len(classes) == 2 else np.argsort(-counts, kind="stable").tolist()
    judged = [position for position in judged if 0 < counts[position] < len(truth)]
    found = {
        position: curve(truth == position, table[:, position]) for position in judged[:MOST_CURVES]
    }
    names, traces = style.labels(classes, 14), []
    for rank, position in enumerate(sorted(found, key=lambda position: found[position][2])):
        x, y, area = found[position]
        named = rank < NAMED_CURVES
        pen = {"color": style.colour(rank)} if named else {"color": style.GREY, "width": 0.7}
        points = bins.thinned(x, y, 400 if named else 150)
        name = f"{names[position]} ({measure} {area:.3f})"
        traces.append(line(*points, name, line=pen, showlegend=named, legendrank=rank))
    title = style.among(titles[0], len(found), len(judged), "commonest classes")
    if not found:
        title += "<br><sup>It needs rows of two classes</sup>"
    elif NAMED_CURVES < len(found) == len(judged):
        title += f"<br><sup>The {NAMED_CURVES} weakest classes are in colour</sup>"
    return figure(title, *titles[1:], traces[::-1], xaxis=SHARE_AXIS, yaxis=SHARE_AXIS)
