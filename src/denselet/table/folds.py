"""Decide which rows each network trains on, and which it is judged and calibrated on."""

from typing import Any, NamedTuple

import numpy as np

from denselet.data.rows import Array


class Fold(NamedTuple):
    training: Any  # An array or, for rows that are on disk, a range that only counts them.
    held_out: Array


def by_group(strata: Array, groups: Array, count: int, seed: int) -> list[Fold]:
    """Deal whole groups out to the folds in the order of `strata`, so that each is a fair sample.

    `groups` numbers each row's group from 0.
    """
    sizes = np.bincount(groups)
    level = np.bincount(groups, strata) / sizes
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.lexsort((level[shuffled], np.log2(sizes[shuffled]).astype(int)))]
    fold_of = np.empty(len(sizes), np.int8)
    fold_of[order] = np.arange(len(sizes)) % count
    held = [fold_of[groups] == fold for fold in range(min(count, len(sizes)))]
    if len(held) == 1:
        return [Fold(*[np.flatnonzero(held[0])] * 2)]
    return [Fold(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held]


def by_time(times: Array, count: int) -> list[Fold]:
    """Judge each network on a stretch of the latest fifth, having trained on all before it."""
    ranked = np.sort(times)
    shares = 0.8 + 0.2 * np.arange(count) / count
    cuts = np.unique(ranked[(shares * len(times)).astype(int)])
    cuts = cuts[cuts > ranked[0]]
    if not len(cuts):
        raise ValueError("Expected times that vary, but over four rows in five share the first.")
    stretch = np.searchsorted(cuts, times, side="right")
    return [
        Fold(np.flatnonzero(stretch <= i), np.flatnonzero(stretch == i + 1))
        for i in range(len(cuts))
    ]
