"""`keras.random`: random tensors, drawn afresh in each step."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from denselet import ops
from denselet._random import next_seed
from denselet.compat.imports import module_getattr
from denselet.core import trace
from denselet.core.symbolic import op
from denselet.core.tensor import Operand, Tensor, as_tensor, matrix_shape, require_float32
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
    shape: Sequence[Any],
    minval: Operand = 0.0,
    maxval: Operand = 1.0,
    dtype: object = None,
    seed: Seed = None,
) -> Tensor:
    """As in Keras, a whole number as `seed` gives the same draw every time."""
    require_float32(dtype)
    (draw,) = _draws(shape, seed, 1)
    return draw * (maxval - minval) + minval  # type: ignore[operator]


def normal(
    shape: Sequence[Any],
    mean: Operand = 0.0,
    stddev: Operand = 1.0,
    dtype: object = None,
    seed: Seed = None,
) -> Tensor:
    require_float32(dtype)
    radius, turn = _draws(shape, seed, 2)  # Box and Muller, 1958.
    return ops.sqrt(abs(2 * ops.log(1 - radius))) * ops.cos(math.tau * turn) * stddev + mean


def truncated_normal(
    shape: Sequence[Any],
    mean: Operand = 0.0,
    stddev: Operand = 1.0,
    dtype: object = None,
    seed: Seed = None,
) -> Tensor:
    """A normal distribution cut off two standard deviations from its mean."""
    edge = math.erf(math.sqrt(2))
    target, x = uniform(shape, -edge, edge, dtype, seed), as_tensor(0)
    for _ in range(6):  # Newton's method inverts erf.
        x += (target - ops.erf(x)) * ops.exp(x * x) * (math.sqrt(math.pi) / 2)
    return x * math.sqrt(2) * stddev + mean


def randint(
    shape: Sequence[Any], minval: int, maxval: int, dtype: object = "int32", seed: Seed = None
) -> Tensor:
    steps = ops.floor(uniform(shape, 0, maxval - minval, seed=seed))
    return ops.cast(ops.minimum(steps + minval, maxval - 1), dtype)


@op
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


def _draws(shape: Sequence[Any], seed: Seed, count: int) -> list[Tensor]:
    """Independent tensors, each uniform from 0 up to 1."""
    dims, recording = as_dims(shape), trace.active()
    if None in dims and not recording:
        raise ValueError("A draw for each row of the batch belongs in a layer, such as `Lambda`.")
    counter = (seed if isinstance(seed, SeedGenerator) else SeedGenerator(seed)).counter
    first = 0
    if not isinstance(seed, int):
        if recording:
            first = recording.draws.get(counter, 0) + 1
            recording.draws[counter] = first + count - 1
        else:
            counter.values += 1
            counter = Counter(counter.values)
    return [Tensor(counter.uniform(matrix_shape(dims), first + i), dims) for i in range(count)]


__getattr__ = module_getattr(__name__)
