"""Hold rows out: for the test, for cross-validation, and for each network's validation.

Rows that have times are split by time, rows that have groups by group, and others at random.
"""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.columns.cells import Mask
from denselet.table.data import Dataset, Rows, Rule
from denselet.table.splitting import masks
from denselet.table.splitting.keys import Between, InBlocks, keys_of

_BLOCKS_A_FOLD = 4


class Split(NamedTuple):
    training: Rule
    held_out: Rule


def hold_out(data: Dataset, share: float, seed: int, strata: Array | None = None) -> Split:
    """The latest rows, whole groups, or the same share of each of the `strata`."""
    rows = data.rows
    if data.files or rows.times is not None:
        keys = keys_of(rows, seed)
        held = masks.last_blocks(pd.factorize(keys, sort=True)[0], share)
        if held.any():
            return Split(Between(seed, None, keys[held].min()), Between(seed, keys[held].min()))
    elif rows.groups is not None and rows.groups.name is not None:
        codes, names = pd.factorize(rows.groups, use_na_sentinel=False)
        held = masks.last_blocks(np.random.default_rng(seed).permutation(len(names))[codes], share)
    else:
        strata = np.zeros(len(rows), int) if strata is None else strata
        held = masks.stratified(strata, share, seed)
        if rows.groups is not None:  # Copies follow their first, unless a class would have no rows.
            held = held[
                np.unique(codes := pd.factorize(rows.groups)[0], return_index=True)[1][codes]
            ]
            held &= np.bincount(strata, ~held)[strata] > 0
    return _of_mask(held)


def validation_folds(data: Dataset, count: int, seed: int, strata: Array) -> list[Split]:
    """Folds for an ensemble's networks. In time they are scattered blocks, and never the last.

    No network is then judged on a moment that it trained on, and every one sees the latest rows.
    """
    if data.rows.times is None:
        return folds(data, count, seed, strata)
    times = np.sort(keys_of(data.rows, seed))
    edges = np.unique(
        times[np.arange(_BLOCKS_A_FOLD * count + 1) * len(times) // (_BLOCKS_A_FOLD * count + 1)]
    )
    if len(edges) == 1:
        raise ValueError("Expected times that vary, but nearly all rows share one.")
    count = min(count, len(edges) - 1)
    # In an order whose first few folds are far apart.
    phases = np.argsort(np.arange(count) * 0.618 % 1).argsort()
    rules = [InBlocks(edges, (len(edges) - 2 - phase) % count, count) for phase in phases]
    return [Split(replace(rule, outside=True), rule) for rule in rules]


def folds(data: Dataset, count: int, seed: int, strata: Array) -> list[Split]:
    """Up to `count` folds. In time, each is held out from a model of all the rows before it."""
    rows, forwards = data.rows, data.rows.times is not None
    if not (forwards or data.files):
        groups = np.arange(len(rows))
        if rows.groups is not None:
            groups = pd.factorize(rows.groups, sort=True, use_na_sentinel=False)[0]
        dealt = masks.dealt(strata, groups, count, seed)
        if not dealt.any():  # One group must serve for both.
            return [Split(*[_of_mask(dealt == 0).held_out] * 2)]
        return [_of_mask(dealt == fold) for fold in range(dealt.max() + 1)]
    keys, start = np.sort(keys_of(rows, seed)), forwards / (count + 1)
    cuts = np.unique(
        keys[((start + (1 - start) * np.arange(count) / count) * len(keys)).astype(int)]
    )
    edges = [*cuts[cuts > keys[0]], None] if forwards else [None, *cuts[1:], None]
    if len(edges) == 1:
        raise ValueError("Expected times that vary, but nearly all rows share the first.")
    return [
        Split(
            Between(seed, low, None if forwards else high, outside=True), Between(seed, low, high)
        )
        for low, high in pairwise(edges)
    ]


def _of_mask(held: Mask) -> Split:
    return Split(partial(_given, ~held), partial(_given, held))


def _given(mask: Mask, rows: Rows) -> Mask:
    return mask
