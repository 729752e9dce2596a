"""How training went."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from denselet.callbacks import History
from denselet.plots import style
from denselet.table.model import TableModel

MOST_POINTS = 4000  # Over all curves.


class _Run(NamedTuple):
    values: Mapping[str, Sequence[Any]]
    epochs: Mapping[str, Sequence[int]]  # Counted from 0, for each of the values.
    kept: int | None = None


def history(source: Any) -> go.Figure:
    """The loss and each metric by epoch, from what `fit` returned, a model or an estimator.

    The epoch whose weights were kept is marked, or else that of the lowest validation loss.
    """
    runs = _runs(source)
    scalars = [name for name, values in runs[0].values.items() if np.ndim(values) == 1]
    names = [name for name in scalars if name.removeprefix("val_") == name]
    names.sort(key=lambda name: name != "loss")
    title = "Training" if len(runs) == 1 else f"Training of {len(runs)} networks"
    drawn = style.panels(title, style.labels(names, 40), 1, 270)
    pen = {"width": 2 if len(runs) == 1 else 1}
    most = max(MOST_POINTS // (len(runs) * len(scalars)), 20)
    traces, listed = [], set()

    def add(x: Any, y: Any, label: str, number: int, **look: Any) -> None:
        legend = {"legendgroup": label, "showlegend": label not in listed}
        traces.append(style.line(np.add(x, 1), y, label, **style.panel(number), **legend, **look))
        listed.add(label)

    for run in runs:
        chosen = _best_epoch(run) if run.kept is None else run.kept
        mark = "Lowest validation loss" if run.kept is None else "Epoch kept"
        for number, name in enumerate(names):
            parts = {name: ("Training", style.BLUE), f"val_{name}": ("Validation", style.ORANGE)}
            for key in (key for key in parts if key in run.values):
                (label, colour), x, y = (
                    parts[key],
                    np.array(run.epochs[key]),
                    np.array(run.values[key]),
                )
                spaced = np.linspace(0, len(x) - 1, min(len(x), most)).round().astype(int)
                shown = np.union1d(spaced, np.flatnonzero(x == chosen))
                mode = "lines+markers" if len(x) <= 12 else "lines"
                add(x[shown], y[shown], label, number, mode=mode, line=pen | {"color": colour})
            if chosen in x:  # On the validation curve, if there is one.
                marker = {"color": style.INK, "size": 9, "symbol": "diamond"}
                add(x[x == chosen], y[x == chosen], mark, number, mode="markers", marker=marker)
    for number, name in enumerate(names):
        values = np.asarray(runs[0].values[name], float)
        if 0 < 30 * values.min() < values.max():
            drawn.update_yaxes(type="log", dtick=1, row=number + 1)
    if len(runs[0].values[names[0]]) <= 12:
        drawn.update_xaxes(dtick=1)
    return drawn.add_traces(traces).update_xaxes(title="Epoch", row=len(names))


def _runs(source: Any) -> list[_Run]:
    if model := TableModel.within(source):
        runs = [_every_epoch(values) for values in model.histories]
        return [run._replace(kept=_best_epoch(run)) for run in runs]
    inner = getattr(source, "model_", source)
    record = inner if isinstance(inner, History | Mapping) else getattr(inner, "history", None)
    if isinstance(record, History) and record.history:
        return [_Run(record.history, record.epochs_of, record.restored_epoch)]
    if isinstance(record, Mapping) and record:
        return [_every_epoch(record)]
    raise ValueError(
        f"Expected what `fit` returned, or a model that was just fitted, but got {source!r}. "
        "A loaded Keras model has no history."
    )


def _every_epoch(values: Mapping[str, Sequence[Any]]) -> _Run:
    if len(set(map(len, values.values()))) > 1:
        raise ValueError(
            "These curves differ in length, so their epochs are unknown. Pass the `History` "
            "that `fit` returned, in place of its `.history`."
        )
    return _Run(values, {name: range(len(curve)) for name, curve in values.items()})


def _best_epoch(run: _Run) -> int | None:
    if "val_loss" not in run.values:
        return None
    losses = np.nan_to_num(run.values["val_loss"], nan=np.inf)
    return run.epochs["val_loss"][int(losses.argmin())]
