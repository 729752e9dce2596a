"""The one stream of seeds behind initial weights, shuffling and dropout."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

_seeds = random.Random()
_seeded_by_user = False
_stream: ContextVar[random.Random] = ContextVar("seeds", default=_seeds)


def set_random_seed(seed: int) -> None:
    """Make a script repeatable: seed Denselet, Python's `random` and NumPy's global state."""
    seed_denselet(seed)
    random.seed(int(seed))
    np.random.seed(seed)


def seed_denselet(seed: int) -> None:
    """Seed Denselet alone, so that the data which a script draws from NumPy stays as it was."""
    global _seeded_by_user
    if not isinstance(seed, int | np.integer):
        raise ValueError(f"Expected the seed as an integer, but got {seed!r}.")
    if not 0 <= seed < 2**32:
        raise ValueError(f"Expected a seed from 0 to 2**32 - 1, but got {seed}.")
    _seeds.seed(int(seed))
    _seeded_by_user = True


def next_seed() -> int:
    """Return a fresh 62-bit seed."""
    return _stream.get().getrandbits(62)  # One atomic call into C, so threads need no lock.


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw from a stream of one's own for a while, unseen by the script and by other threads."""
    token = _stream.set(random.Random(seed))
    try:
        yield
    finally:
        _stream.reset(token)


def _diverge_from_parent() -> None:
    """Keep the forked workers of an unseeded script from all training the same model."""
    if not _seeded_by_user:
        _seeds.seed()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_diverge_from_parent)
