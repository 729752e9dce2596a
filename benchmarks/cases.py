"""The networks that the benchmarks train."""

from dataclasses import dataclass

import numpy as np

EMBEDDING_WIDTH = 16


@dataclass(frozen=True)
class Case:
    """A dense network with a linear output, trained by default on the mean squared error."""

    widths: tuple[int, ...]
    activation: str
    batch_size: int
    steps: int = 500  # In an epoch: enough to hide what a library spends between epochs.
    optimizer: str = "adam"
    dropout: float = 0  # With it, each hidden layer is followed by batch normalization and dropout.
    vocabulary: int = 0  # With it, the inputs are category numbers that share one embedding.
    quantile: float = 0  # With it, the loss is a user's own pinball loss.

    def __str__(self):
        return f"{'-'.join(map(str, self.widths))}, {self.activation}, {self.batch_size}"

    @property
    def dense_widths(self):
        inputs, *rest = self.widths
        return (inputs * EMBEDDING_WIDTH if self.vocabulary else inputs, *rest)

    def loss(self, ops):
        """The loss of each value, written with any library's `maximum`."""

        def pinball(targets, outputs):
            errors = targets - outputs
            return ops.maximum(self.quantile * errors, (self.quantile - 1) * errors)

        return pinball if self.quantile else lambda targets, outputs: (outputs - targets) ** 2

    def data(self):
        """One epoch of float32 rows, with noise so that the gradients never die away."""
        random = np.random.default_rng(0)
        rows, inputs, outputs = self.steps * self.batch_size, self.widths[0], self.widths[-1]
        x = random.normal(size=(rows, inputs))
        signal = np.tanh(x @ random.normal(size=(inputs, outputs)) / np.sqrt(inputs))
        y = signal + random.normal(scale=0.1, size=signal.shape)
        if self.vocabulary:
            x = random.integers(self.vocabulary, size=x.shape)
        return x.astype(np.float32), y.astype(np.float32)


CASES = {
    "rain": Case((1, 2, 1), "softplus", 10),
    "poly": Case((1, 50, 1), "sigmoid", 10),
    "colour": Case((2, 16, 32, 32, 2), "relu", 8),
    "boston": Case((13, 64, 64, 1), "relu", 32),
    "batch-1": Case((8, 12, 8, 1), "relu", 1),
    "batch-norm": Case((20, 32, 32, 1), "relu", 32, dropout=0.2),
    "embedding": Case((4, 32, 1), "relu", 32, vocabulary=200),
    "own-loss": Case((10, 32, 16, 1), "tanh", 16, quantile=0.9),
    "big-embedding": Case((4, 32, 1), "relu", 256, steps=50, vocabulary=100_000),
    "mid": Case((64, 256, 256, 256, 1), "relu", 256, steps=200),
    "wide": Case((784, 1024, 1024, 10), "relu", 512, steps=40),
}
SMALL = ["rain", "poly", "colour", "boston"]
VARIED = ["batch-1", "batch-norm", "embedding", "own-loss"]
LARGE = ["mid", "wide", "big-embedding"]
