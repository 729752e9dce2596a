"""The score that a random split would have promised, to stand beside the honest one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from denselet.table import splitting
from denselet.table.data import Dataset
from denselet.table.evaluation.testing import TestRows, evaluate
from denselet.table.fitting import fit_model
from denselet.table.heads import Head
from denselet.table.heads.scores import Scores
from denselet.table.options import ModelOptions

_MOST_ROWS = 150_000


class RandomSplit(NamedTuple):
    test: Scores
    rows: int
    applies: str


def score_at_random(data: Dataset, head: Head, options: ModelOptions) -> RandomSplit | None:
    """From one quick network, on the latest rows or on some whole groups if there are many."""
    rows, seed = data.rows, options.random_state
    if rows.times is not None:
        order = pd.factorize(rows.times, sort=True)[0]
        applies = (
            f"The model's score is the one to expect at a later {rows.times.name}; the random "
            "split's holds only for rows in between known ones (--split random)."
        )
    elif rows.groups is not None and rows.groups.name is not None:
        codes = pd.factorize(rows.groups, use_na_sentinel=False)[0]
        order = np.random.default_rng(seed).permutation(codes.max() + 1)[codes]
        applies = (
            f"The model's score is the one to expect for a new {rows.groups.name}; the random "
            "split's holds only for more rows of known ones (--split random)."
        )
    else:
        return None
    rows = rows[np.sort(np.argsort(order, kind="stable")[-_MOST_ROWS:])]
    columns = [column for column in data.columns if rows.features[column.name].nunique() > 1]
    plain = Dataset(replace(rows, times=None, groups=None), columns, data.target)
    strata = head.classes_of(head.y(rows.target)) + 1
    training, test = map(plain.where, splitting.hold_out(plain, 0.2, seed, strata))
    own = options.layers is not None or options.network is not None or options.optimizer is not None
    try:
        model = fit_model(
            training, type(head), options if own else replace(options, preset="fast")
        ).model
        return RandomSplit(evaluate(model, TestRows(test)).scores, len(test), applies)
    except ValueError:  # These rows may be too few, or of one class. The run stands without it.
        return None
