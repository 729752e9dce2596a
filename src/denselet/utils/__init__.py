"""Helpers for scripts."""

from denselet._random import set_random_seed
from denselet.data.streams import PyDataset
from denselet.scripts.imports import other_names
from denselet.utils.categorical import to_categorical
from denselet.utils.norms import normalize

__all__ = ["PyDataset", "normalize", "set_random_seed", "to_categorical"]

__getattr__ = other_names(__name__)
