"""The encoded rows that networks train on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass
class Examples:
    """The training rows, encoded."""

    features: dict[str, Array]
    targets: Array
    weights: Array | None
    sizes: dict[str, list[int]]

    def part(self, rows: Array, names: Sequence[str]) -> tuple[Any, Array, Array | None]:
        weights = None if self.weights is None else self.weights[rows]
        return {name: self.features[name][rows] for name in names}, self.targets[rows], weights
