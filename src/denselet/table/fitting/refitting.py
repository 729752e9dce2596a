"""Carry a tested model's networks on over all the rows, which costs far less than starting anew."""

import math
from dataclasses import replace

import numpy as np

from denselet.layers import CategoryEmbedding
from denselet.models import Model
from denselet.table.recipe import Recipe

EPOCHS = 0.3  # The share of a network's epochs so far for which it goes on.


def continued(recipe: Recipe, history: dict[str, list[float]]) -> Recipe:
    """With no rows to stop by, a network goes on in proportion to the epochs that did it good."""
    useful = int(np.nanargmin(history["val_loss"])) + 1
    return replace(recipe, epochs=math.ceil(EPOCHS * useful))


def copy_weights(source: Model, network: Model) -> None:
    """A category that `source` did not know starts from its vector for unknown ones."""
    for old, new in zip(source.layers, network.layers, strict=True):
        weights = old.get_weights()
        if isinstance(old, CategoryEmbedding) and isinstance(new, CategoryEmbedding):
            firsts = np.cumsum(old.sizes) - old.sizes
            codes = (np.arange(size) for size in new.sizes)
            rows = [
                first + x * (x < size)
                for first, size, x in zip(firsts, old.sizes, codes, strict=True)
            ]
            weights = [weights[0][np.concatenate(rows)]]
        new.set_weights(weights)
