"""Helpers for scripts."""

from denselet._random import set_random_seed
from denselet.utils.categorical import to_categorical

__all__ = ["set_random_seed", "to_categorical"]
