"""The networks that the benchmarks train."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Case:
    """A dense network with a linear output, trained by Adam on the mean squared error."""

    widths: tuple[int, ...]
    activation: str
    batch_size: int
    steps: int = 500  # In an epoch: enough to hide what a library spends between epochs.

    def __str__(self):
        return f"{'-'.join(map(str, self.widths))}, {self.activation}, {self.batch_size}"

    def data(self):
        """One epoch of float32 rows, with noise so that the gradients never die away."""
        random = np.random.default_rng(0)
        rows, inputs, outputs = self.steps * self.batch_size, self.widths[0], self.widths[-1]
        x = random.normal(size=(rows, inputs))
        signal = np.tanh(x @ random.normal(size=(inputs, outputs)) / np.sqrt(inputs))
        y = signal + random.normal(scale=0.1, size=signal.shape)
        return x.astype(np.float32), y.astype(np.float32)


CASES = {
    "rain": Case((1, 2, 1), "softplus", 10),
    "poly": Case((1, 50, 1), "sigmoid", 10),
    "colour": Case((2, 16, 32, 32, 2), "relu", 8),
    "boston": Case((13, 64, 64, 1), "relu", 32),
    "mid": Case((64, 256, 256, 256, 1), "relu", 256, steps=200),
    "wide": Case((784, 1024, 1024, 10), "relu", 512, steps=40),
}
SMALL = ["rain", "poly", "colour", "boston"]
