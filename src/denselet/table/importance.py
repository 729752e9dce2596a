"""Which columns a model relies on."""

from typing import Any

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.explanation.probing import Probe, batches_of

MOST_COLUMNS = 60
_SHUFFLED_ROWS = 200_000  # Over all columns. Small tables are shuffled again, up to ten times.
_SHUFFLED_CELLS = 20_000_000  # Every column costs a pass over all the columns.
_FEWEST_ROWS = 100
_TRIAL_ROWS = 16


def permutation_importance(model: Any, X: Any, y: Any) -> "pd.Series[float]":
    """How much the error rises when each column is shuffled, largest first.

    The error is the log loss for classes and the RMSE for numbers, over up to a few thousand rows.
    Of many columns, only the 60 that most move the predictions are measured. The others get NaN.
    """
    probe = Probe.of(model, X, y)
    if probe.truth is None:
        raise ValueError("Expected the true values `y`, to measure the error by, but got None.")
    known = probe.truth >= 0 if probe.classes else np.isfinite(probe.truth).all(axis=1)
    width, measured = len(probe.names), min(len(probe.names), MOST_COLUMNS)
    affordable = min(_SHUFFLED_CELLS // width, _SHUFFLED_ROWS) // measured  # Rows, for a column.
    most = max(affordable, _FEWEST_ROWS)
    raw, truth = probe.raw[known][:most], probe.truth[known][:most]
    if not len(raw):
        raise ValueError(f"Expected `y` to hold {probe.classes or 'numbers'}, but no row does.")

    def error(predicted: Array) -> float:
        if probe.classes:
            return float(-np.log(predicted[np.arange(len(raw)), truth].clip(1e-7)).mean())
        return float(np.sqrt(np.mean((predicted - truth) ** 2)))

    random, usual = np.random.default_rng(0), probe.predict(raw)
    orders = [random.permutation(len(raw)) for _ in range(np.clip(most // len(raw), 1, 10))]
    positions = np.arange(width)
    if measured < width:
        positions = np.argsort(
            -_estimated_effects(probe, raw, raw[orders[0]], usual), kind="stable"
        )[:measured]
    rises, usual_error, shuffled = np.full(width, np.nan), error(usual), np.concatenate(orders)
    for position in positions:
        altered = np.tile(raw, (len(orders), 1))
        altered[:, position] = raw[shuffled, position]
        errors = map(error, np.split(probe.predict(altered), len(orders)))
        rises[position] = np.mean(list(errors)) - usual_error
    name = f"Rise in {'log loss' if probe.classes else 'RMSE'}"
    return pd.Series(rises, probe.names, name=name).sort_values(ascending=False, kind="stable")


def _estimated_effects(probe: Probe, raw: Array, shuffled: Array, usual: Array) -> Array:
    """Estimate how far each column's shuffle moves the predictions, from a few rows it changes."""
    changed = (shuffled != raw) & ~(np.isnan(shuffled) & np.isnan(raw))
    trials = np.argsort(~changed.T, kind="stable")[:, :_TRIAL_ROWS]
    moves = np.zeros(len(trials))
    for part in batches_of(len(trials), trials.size):
        rows, positions = trials[part], np.arange(len(trials))[part, None]
        altered = raw[rows]
        np.put_along_axis(altered, positions[..., None], shuffled[rows, positions, None], axis=2)
        predicted = probe.predict(altered.reshape(rows.size, -1)).reshape(*rows.shape, -1)
        moves[part] = ((predicted - usual[rows]) ** 2).sum(axis=(1, 2))
    return np.asarray(moves * np.maximum(changed.sum(axis=0), _TRIAL_ROWS))
