"""The encoded rows that networks train on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from denselet.core.tensor import Tensor
from denselet.data.rows import Array
from denselet.runtime.batches import run_all
from denselet.runtime.step import ROWS_PER_PREDICTION, Step
from denselet.table.encoding import Encoder, Narrow

Batch = tuple[Any, Array, Array | None]


@dataclass
class Examples:
    """The training rows, encoded."""

    features: dict[str, Array]
    targets: Array
    weights: Array | None
    sizes: dict[str, list[int]]
    # Of a large table, the rows above only validate. The others come from disk, without end, given
    # the features' names, a batch size and a seed.
    batches: Callable[[list[str], int, int], Iterator[Batch]] | None = None

    def part(self, rows: Any, names: Sequence[str]) -> Batch:
        weights = None if self.weights is None else self.weights[rows]
        return {name: self.features[name][rows] for name in names}, self.targets[rows], weights


class Featurizer:
    """Computes the features of raw numbers, by name, with a formula that is compiled once."""

    def __init__(self, encoder: Encoder) -> None:
        def present(raw: Tensor) -> list[Tensor]:
            found = {
                name: x for name, x in encoder.features(raw)._asdict().items() if x is not None
            }
            self._names = list(found)
            return list(found.values())

        self._step = Step(present, [(None, encoder.width)])

    def __call__(self, raw: Narrow) -> dict[str, Array]:
        return dict(zip(self._names, run_all(self._step, [raw], ROWS_PER_PREDICTION), strict=True))
