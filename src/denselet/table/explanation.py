"""What each column contributes to one prediction."""

from collections.abc import Callable, Sequence
from math import comb

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.columns.frames import unique_names
from denselet.table.encoding import Raw
from denselet.table.heads import Classes
from denselet.table.model import TableModel
from denselet.table.probing import stretches

BASELINE = "baseline"
MOST_EXACT_COLUMNS = 8
MOST_ORDERS = 8  # Each is also taken in reverse, which makes the effect of any two columns exact.
_STEPS_A_ROW = 400  # Over all orders. A wide table gets fewer, as each step costs more there too.

# From sets of columns, as rows of truths, to each row's prediction if only a set's were its own.
Game = Callable[[Array], Array]


def explain(model: TableModel, frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Shapley values against the typical row, for each of `names`, and then the baseline."""
    raw, typical = model.encoder.raw(frame), model.encoder.typical_row()
    shapley = _exact if len(typical) <= MOST_EXACT_COLUMNS else _sampled
    outputs = _explained_outputs(model, raw)
    baselines = model.predict(typical[None])[0]
    places = [names.index(column.name) for column in model.encoder.columns]
    shares = np.zeros((len(raw), len(names)))
    sets = 2 ** len(typical) if shapley is _exact else len(typical) + 1  # In one play.
    for part in stretches(len(raw), sets * max(len(typical), len(baselines))):
        play = _game(model, raw[part], typical, outputs[part])
        shares[part, places] = shapley(play, len(typical))
    _, *columns = unique_names([BASELINE, *names])
    return pd.DataFrame(shares, frame.index, columns).assign(**{BASELINE: baselines[outputs]})


def _explained_outputs(model: TableModel, raw: Raw) -> Array:
    """The number, the second of two classes, or else the class predicted."""
    if not isinstance(model.head, Classes):
        return np.zeros(len(raw), np.intp)
    if len(model.head.labels) == 2:
        return np.ones(len(raw), np.intp)
    return model.head.decide(model.predict(raw))


def _game(model: TableModel, raw: Raw, typical: Raw, outputs: Array) -> Game:
    def play(sets: Array) -> Array:
        variants = np.where(sets, raw[:, None], typical).reshape(-1, len(typical))
        predicted = model.predict(variants).reshape(len(raw), len(sets), -1)
        return np.asarray(predicted[np.arange(len(raw)), :, outputs])

    return play


def _exact(play: Game, count: int) -> Array:
    """Weigh what each column adds to every set of the others."""
    sets = np.arange(2**count)
    members = sets[:, None] >> np.arange(count) & 1
    values = play(members)
    weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
    shares = np.empty((len(values), count))
    for place in range(count):
        without = sets[members[:, place] == 0]
        gains = values[:, without | 1 << place] - values[:, without]
        shares[:, place] = (gains * weights[members[without].sum(axis=1)]).sum(axis=1)
    return shares


def _sampled(play: Game, count: int) -> Array:
    """Turn the typical row into each row, a column at a time, in a few fixed orders."""
    random, steps, gains = np.random.default_rng(0), np.arange(count + 1)[:, None], []
    for _ in range(np.clip(_STEPS_A_ROW // count, 1, MOST_ORDERS)):
        order = random.permutation(count)
        for turns in (order, count - 1 - order):  # The step at which each column changes.
            values = np.hstack([play(turns < steps[part]) for part in stretches(count + 1, count)])
            gains.append(np.diff(values)[:, turns])
    return np.asarray(np.mean(gains, axis=0))
