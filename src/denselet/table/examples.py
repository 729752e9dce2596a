"""The encoded rows that networks train on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from denselet.core.tensor import Tensor
from denselet.table.encoding import Encoder, Raw, run_formula

Array = NDArray[Any]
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


def features_of(encoder: Encoder, raw: Raw) -> dict[str, Array]:
    names: list[str] = []

    def present(raw: Tensor) -> list[Tensor]:
        found = {name: x for name, x in encoder.features(raw)._asdict().items() if x is not None}
        names.extend(found)
        return list(found.values())

    arrays = run_formula(present, raw)
    return dict(zip(names, arrays, strict=True))
