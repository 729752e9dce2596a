"""Which columns a model relies on, overall and in one prediction."""

from collections.abc import Callable, Sequence
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.columns.frames import unique_names
from denselet.table.encoding import Encoder, Raw
from denselet.table.heads import Classes
from denselet.table.model import TableModel
from denselet.table.probing import Probe

BASELINE = "baseline"
MOST_EXACT_COLUMNS = 8
MOST_ORDERS = 8  # Each is also taken in reverse, which makes the effect of any two columns exact.
_STEPS_A_ROW = 400  # Over all orders. A wide table gets fewer, as each step costs more there too.
_SHUFFLED_ROWS = 200_000  # Over all columns. Small tables are shuffled again, up to ten times.
_SHUFFLED_CELLS = 100_000_000  # Every column costs a pass over all the columns.
_FEWEST_ROWS = 100
_CELLS_AT_ONCE = 4_000_000

# From variants of each row, shaped (rows, variants, columns), to the prediction for each.
Game = Callable[[Array], Array]


def permutation_importance(model: Any, X: Any, y: Any) -> "pd.Series[float]":
    """How much the error rises when each column is shuffled, largest first.

    The error is the log loss for classes and the RMSE for numbers, over a few thousand rows,
    or fewer if there are hundreds of columns.
    """
    probe = Probe.of(model, X, y)
    if probe.truth is None:
        raise ValueError("Expected the true values `y`, to measure the error by, but got None.")
    known = probe.truth >= 0 if probe.classes else np.isfinite(probe.truth).all(axis=1)
    affordable = _SHUFFLED_CELLS // len(probe.names)  # Rows, over all columns.
    most = max(affordable // len(probe.names), _FEWEST_ROWS)
    raw, truth = probe.raw[known][:most], probe.truth[known][:most]
    if not len(raw):
        raise ValueError(f"Expected `y` to hold {probe.classes or 'numbers'}, but no row does.")

    def error(rows: Array) -> float:
        predicted = probe.predict(rows)
        if probe.classes:
            return float(-np.log(predicted[np.arange(len(rows)), truth].clip(1e-7)).mean())
        return float(np.sqrt(np.mean((predicted - truth) ** 2)))

    random = np.random.default_rng(0)
    repeats = np.clip(min(_SHUFFLED_ROWS, affordable) // raw.size, 1, 10)
    orders = [random.permutation(len(raw)) for _ in range(repeats)]
    usual, altered = error(raw), raw.copy()
    rises = np.zeros(len(probe.names))
    for place, column in enumerate(raw.T):
        for order in orders:
            altered[:, place] = column[order]
            rises[place] += (error(altered) - usual) / len(orders)
        altered[:, place] = column
    name = f"Rise in {'log loss' if probe.classes else 'RMSE'}"
    return pd.Series(rises, probe.names, name=name).sort_values(ascending=False, kind="stable")


def explain(model: TableModel, frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Shapley values against the typical row, for each of `names`, and then the baseline."""
    raw, typical = model.encoder.raw(frame), typical_row(model.encoder)
    shapley = _exact if len(typical) <= MOST_EXACT_COLUMNS else _sampled
    outputs = _explained_outputs(model, raw)
    baselines = model.predict(typical[None])[0]
    places = [names.index(column.name) for column in model.encoder.columns]
    shares = np.zeros((len(raw), len(names)))
    step = max(_CELLS_AT_ONCE // (2**MOST_EXACT_COLUMNS * max(len(typical), len(baselines))), 1)
    for start in range(0, len(raw), step):
        part = slice(start, start + step)
        shares[part, places] = shapley(_game(model, outputs[part]), raw[part], typical)
    _, *columns = unique_names([BASELINE, *names])
    return pd.DataFrame(shares, frame.index, columns).assign(**{BASELINE: baselines[outputs]})


def typical_row(encoder: Encoder) -> Raw:
    """The training rows' median of each quantity, and their commonest of each category."""
    row = np.array([bool(encoder.categories.get(c.name)) for c in encoder.columns], np.float32)
    if encoder.scaler:
        places = encoder.places(numeric=True)
        row[places] = encoder.scaler.medians[: len(places)]
    return row


def _explained_outputs(model: TableModel, raw: Raw) -> Array:
    """The number, the second of two classes, or else the class predicted."""
    if not isinstance(model.head, Classes):
        return np.zeros(len(raw), np.intp)
    if len(model.head.labels) == 2:
        return np.ones(len(raw), np.intp)
    return model.head.decide(model.predict(raw))


def _game(model: TableModel, outputs: Array) -> Game:
    def play(variants: Array) -> Array:
        rows, count, columns = variants.shape
        predicted = model.predict(variants.reshape(-1, columns)).reshape(rows, count, -1)
        return np.asarray(predicted[np.arange(rows), :, outputs])

    return play


def _exact(play: Game, raw: Raw, typical: Raw) -> Array:
    """Weigh what each column adds to every set of the others."""
    count = len(typical)
    sets = np.arange(2**count)
    members = sets[:, None] >> np.arange(count) & 1
    values = play(np.where(members, raw[:, None], typical))
    weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
    shares = np.empty(raw.shape)
    for place in range(count):
        without = sets[members[:, place] == 0]
        gains = values[:, without | 1 << place] - values[:, without]
        shares[:, place] = (gains * weights[members[without].sum(axis=1)]).sum(axis=1)
    return shares


def _sampled(play: Game, raw: Raw, typical: Raw) -> Array:
    """Turn the typical row into each row, a column at a time, in a few fixed orders."""
    random = np.random.default_rng(0)
    count = np.clip(_STEPS_A_ROW // len(typical), 1, MOST_ORDERS)
    orders = np.array([random.permutation(len(typical)) for _ in range(count)])
    orders = np.vstack([orders, orders[:, ::-1]])
    variants = np.tile(typical, (len(raw), len(orders), 1))
    shares, before = np.zeros(raw.shape), play(variants)
    for places in orders.T:
        variants[:, np.arange(len(orders)), places] = raw[:, places]
        after = play(variants)
        np.add.at(shares.T, places, (after - before).T / len(orders))
        before = after
    return shares
