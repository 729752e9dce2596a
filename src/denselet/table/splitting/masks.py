"""Choose rows evenly, with all of them in view."""

import numpy as np

from denselet.data.rows import Array
from denselet.table.columns.cells import Mask


def stratified(strata: Array, share: float, seed: int) -> Mask:
    """Take the same share of every stratum, to within a row, but never the whole of one."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    # Taking evenly spaced rows lets the fractions owed to small strata add up.
    taken = np.diff(np.floor(np.arange(len(strata) + 1) * share)) > 0
    is_first = np.diff(strata[order], prepend=-1) != 0
    held = np.empty(len(strata), bool)
    held[order] = taken & ~is_first
    return held


def last_blocks(blocks: Array, share: float) -> Mask:
    """Cut between two numbered blocks, where the rows after the cut come nearest to `share`."""
    after = len(blocks) - np.cumsum(np.bincount(blocks))[:-1]
    if not len(after):
        return np.zeros(len(blocks), bool)
    return np.asarray(blocks > np.argmin(abs(after - share * len(blocks))))


def dealt(strata: Array, groups: Array, count: int, seed: int) -> Array:
    """Each row's fold. Whole groups, numbered from 0, are dealt out in the order of `strata`."""
    sizes = np.bincount(groups)
    level = np.bincount(groups, strata) / sizes
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.lexsort((level[shuffled], np.log2(sizes[shuffled]).astype(int)))]
    fold_of = np.empty(len(sizes), np.int8)
    fold_of[order] = np.arange(len(sizes)) % count
    return np.asarray(fold_of[groups])
