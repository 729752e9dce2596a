"""The one stream of seeds behind initial weights, shuffling and dropout."""

import os
import random

import numpy as np

_seeds = random.Random()
_seeded_by_user = False


def set_random_seed(seed: int) -> None:
    """Make a script repeatable: seed Denselet, Python's `random` and NumPy's global state."""
    global _seeded_by_user
    if not isinstance(seed, int | np.integer):
        raise ValueError(f"Expected the seed as an integer, but got {seed!r}.")
    if not 0 <= seed < 2**32:
        raise ValueError(f"Expected a seed from 0 to 2**32 - 1, but got {seed}.")
    for seed_with in (random.seed, np.random.seed, _seeds.seed):
        seed_with(int(seed))
    _seeded_by_user = True


def next_seed() -> int:
    """Return a fresh 62-bit seed."""
    return _seeds.getrandbits(62)  # One atomic call into C, so threads need no lock.


def _diverge_from_parent() -> None:
    """Keep the forked workers of an unseeded script from all training the same model."""
    if not _seeded_by_user:
        _seeds.seed()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_diverge_from_parent)
