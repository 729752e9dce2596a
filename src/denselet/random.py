"""`keras.random`: random tensors, drawn afresh in each step."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from denselet import ops
from denselet._random import next_seed
from denselet.core import trace
from denselet.core.tensor import Operand, Tensor, as_tensor, matrix_shape
from denselet.engine.memory import Counter
from denselet.ops.shapes import as_dims


class SeedGenerator:
    """A stream of random numbers that moves on with every step that draws from it."""

    def __init__(self, seed: int | None = None) -> None:
        # Streams are counted from far apart, or seed 2 would be seed 1 a step later.
        start = next_seed() if seed is None else np.random.default_rng(seed).integers(2**62)
        self.counter = Counter(start)


Seed = SeedGenerator | int | None


def uniform(
    shape: Sequence[Any], minval: Operand = 0.0, maxval: Operand = 1.0, seed: Seed = None
) -> Tensor:
    """As in Keras, a whole number as `seed` gives the same draw every time."""
    counter = (seed if isinstance(seed, SeedGenerator) else SeedGenerator(seed)).counter
    stream = 0
    if not isinstance(seed, int):
        if recording := trace.active():
            stream = recording.draws[counter] = recording.draws.get(counter, 0) + 1
        else:
            counter.values += 1
            counter = Counter(counter.values)
    dims = as_dims(shape)
    draw = Tensor(counter.uniform(matrix_shape(dims), stream), dims)
    return draw * (maxval - minval) + minval  # type: ignore[operator]


def dropout(
    inputs: Operand,
    rate: Operand,
    noise_shape: Sequence[int | None] | None = None,
    seed: Seed = None,
) -> Tensor:
    x = as_tensor(inputs)
    dims = x.shape if noise_shape is None else tuple(noise_shape)
    own = x.shape[x.ndim - len(dims) :]
    # None means the input's own size, and any batch size but 1 means a draw for each row.
    dims = tuple(
        size if asked is None or (size is None and asked != 1) else asked
        for asked, size in zip(dims, own, strict=True)
    )
    return x * ops.where(uniform(dims, seed=seed) < rate, 0, 1 / ops.subtract(1, rate))
