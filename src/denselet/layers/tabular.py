"""Layers that Keras lacks, for the columns of a table. Each embeds many columns at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from denselet import initializers, ops, random
from denselet._arguments import positive_integer
from denselet.core import budget
from denselet.core.tensor import Dims, Tensor
from denselet.core.variable import Setting
from denselet.layers.layer import Layer, catalog
from denselet.ops.shapes import look_up


@catalog.register()
class CategoryEmbedding(Layer):
    """`output_dim` learned numbers for each code in each column: (rows, columns * output_dim).

    Column i has codes from 0 to `sizes[i] - 1`. Code 0 means unknown, as does any out of range, and
    training replaces a share `unknown_rate` of the codes by it, so that it has a learned meaning.
    """

    unknown_rate = Setting("an `unknown_rate` from 0 to 1", 0, 1)
    _unknown_rate: Tensor

    def __init__(
        self, sizes: Sequence[int], output_dim: int, unknown_rate: float = 0.02, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.sizes = [positive_integer("sizes", size) for size in sizes]
        self.output_dim = positive_integer("output_dim", output_dim)
        self.unknown_rate = unknown_rate
        self.seed_generator = random.SeedGenerator()

    def build(self, input_shape: Dims) -> None:
        if input_shape[1:] != (len(self.sizes),):
            raise ValueError(f"Expected {len(self.sizes)} columns of codes, but got {input_shape}.")
        shape, start = (sum(self.sizes), self.output_dim), initializers.RandomNormal(stddev=0.1)
        self.embeddings = self.add_weight(shape, start, name="embeddings")

    def call(self, codes: Tensor, training: bool = False) -> Tensor:
        known = (codes > 0) & (codes < self.sizes)
        if training:
            known = known & (
                random.uniform(codes.shape, seed=self.seed_generator) >= self._unknown_rate
            )
        rows = ops.where(known, codes, 0) + (np.cumsum(self.sizes) - self.sizes)
        return ops.reshape(look_up(self.embeddings, rows), (None, -1))


@catalog.register()
class PiecewiseLinearEmbedding(Layer):
    """`output_dim` learned curves over [0, 1] for each column: (rows, columns * output_dim).

    Each curve has `bins` straight pieces. The weights are the pieces' rises and not their heights,
    so that neighbouring values learn together (Gorishniy et al. 2022, arXiv:2203.05556).
    """

    def __init__(self, bins: int, output_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.bins = positive_integer("bins", bins)
        self.output_dim = positive_integer("output_dim", output_dim)

    def build(self, input_shape: Dims) -> None:
        if len(input_shape) != 2 or input_shape[1] is None:
            raise ValueError(f"Expected an input of shape (rows, columns), but got {input_shape}.")
        self.rises = self.add_weight(
            (self.bins, input_shape[1] * self.output_dim), "zeros", name="rises"
        )

    def call(self, inputs: Tensor) -> Tensor:
        columns = ops.shape(inputs)[1]
        budget.charge(self.name, self.bins**2)
        below = np.tri(self.bins + 1, self.bins, k=-1)
        centred = below - below.mean(axis=0)  # To spare the biases.
        heights = ops.reshape(ops.matmul(centred, self.rises), (-1, self.output_dim))
        position = ops.clip(inputs, 0, 1) * self.bins
        piece = ops.minimum(ops.floor(position), self.bins - 1)
        left, right = (
            look_up(heights, (piece + side) * columns + np.arange(columns)) for side in (0, 1)
        )
        return ops.reshape(
            left + (right - left) * ops.expand_dims(position - piece, -1), (None, -1)
        )


@catalog.register()
class Scale(Layer):
    """A learned factor for each feature, with which a network can mute the useless ones."""

    def build(self, input_shape: Dims) -> None:
        self.scale = self.add_weight((input_shape[-1] or 1,), "ones", name="scale")

    def call(self, inputs: Tensor) -> Tensor:
        return inputs * self.scale


@catalog.register()
class OneHot(Layer):
    """A column for each code from 1 to `sizes[i] - 1` of each column i. Others give all zeros."""

    def __init__(self, sizes: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sizes = [positive_integer("sizes", size) for size in sizes]

    def call(self, codes: Tensor) -> Tensor:
        budget.require_row(self.name, sum(self.sizes))
        wanted = [(i, code) for i, size in enumerate(self.sizes) for code in range(1, max(size, 2))]
        columns, values = map(list, zip(*wanted, strict=True))
        return ops.equal(codes[:, columns], values)
