"""What each column contributes to one prediction."""

from collections.abc import Callable
from math import comb

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.columns.frames import unique_names
from denselet.table.encoding import Raw
from denselet.table.explanation.probing import batches_of
from denselet.table.model import TableModel

BASELINE = "baseline"
MOST_EXACT_COLUMNS = 8
MOST_ORDERS = 8  # Each is also taken in reverse, which makes the effect of any two columns exact.
_STEPS_A_ROW = 400  # Over all orders. A wide table gets fewer, as each step costs more there too.

# From sets of columns, as rows of truths, to each row's prediction if only a set's were its own.
ValueFunction = Callable[[Array], Array]


def explain(model: TableModel, frame: pd.DataFrame) -> pd.DataFrame:
    """A contribution for each column of the training table, and then the baseline."""
    baselines, shares = shapley_values(model, model.encoder.raw(frame))
    names = [column.name for column in model.columns]
    used = pd.DataFrame(shares, frame.index, [column.name for column in model.encoder.columns])
    every = used.reindex(columns=names, fill_value=0.0)
    return every.set_axis(unique_names([BASELINE, *names])[1:], axis=1).assign(baseline=baselines)


def shapley_values(model: TableModel, raw: Raw) -> tuple[Array, Array]:
    """The typical row's prediction, and what each column of each row adds to it."""
    typical = model.encoder.typical_row()
    shapley = _exact if len(typical) <= MOST_EXACT_COLUMNS else _sampled
    outputs, baselines = model.head.explained(model.predict(raw)), model.predict(typical[None])[0]
    shares = np.zeros(raw.shape)
    sets = 2 ** len(typical) if shapley is _exact else len(typical) + 1  # In one play.
    for part in batches_of(len(raw), sets * max(len(typical), len(baselines))):
        shares[part] = shapley(
            _value_function(model, raw[part], typical, outputs[part]), len(typical)
        )
    return baselines[outputs], shares


def _value_function(model: TableModel, raw: Raw, typical: Raw, outputs: Array) -> ValueFunction:
    def value_of(sets: Array) -> Array:
        variants = np.where(sets, raw[:, None], typical).reshape(-1, len(typical))
        predicted = model.predict(variants).reshape(len(raw), len(sets), -1)
        return np.asarray(predicted[np.arange(len(raw)), :, outputs])

    return value_of


def _exact(value_of: ValueFunction, count: int) -> Array:
    """Weigh what each column adds to every set of the others."""
    sets = np.arange(2**count)
    members = sets[:, None] >> np.arange(count) & 1
    values = value_of(members)
    weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
    shares = np.empty((len(values), count))
    for position in range(count):
        without = sets[members[:, position] == 0]
        gains = values[:, without | 1 << position] - values[:, without]
        shares[:, position] = (gains * weights[members[without].sum(axis=1)]).sum(axis=1)
    return shares


def _sampled(value_of: ValueFunction, count: int) -> Array:
    """Turn the typical row into each row, a column at a time, in a few fixed orders."""
    random, steps, gains = np.random.default_rng(0), np.arange(count + 1)[:, None], []
    for _ in range(np.clip(_STEPS_A_ROW // count, 1, MOST_ORDERS)):
        order = random.permutation(count)
        for turns in (order, count - 1 - order):  # The step at which each column changes.
            values = np.hstack(
                [value_of(turns < steps[part]) for part in batches_of(count + 1, count)]
            )
            gains.append(np.diff(values)[:, turns])
    return np.asarray(np.mean(gains, axis=0))
