"""The training rows of a large table: from chunks to a spill, and from there to batches."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.encoding import Encoder
from denselet.table.examples import Batch, Examples, Featurizer
from denselet.table.heads import Classes, Head, Numbers
from denselet.table.reading.sampling import rows_in_memory
from denselet.table.spill import Spill

_BUCKETS_IN_MEMORY = 4


class Chunk(NamedTuple):
    features: pd.DataFrame
    target: pd.Series
    weights: Array
    validates: Array  # True for a row that networks are judged on, and never see.


@dataclass
class Stream:
    """All the training rows, of which `fit` is given a sample. They can be read once."""

    chunks: Iterable[Chunk]
    rows: int  # As the sample suggests.
    weigh_classes: Callable[[Array], Array] | None = None  # From the classes' total weights.


@dataclass
class Spilled:
    """Rows on disk, as networks take them."""

    spill: Spill
    featurizer: Featurizer
    head: Head
    factors: Array  # On the weights: one for each class, or one for all.

    def answers(self, records: Array) -> tuple[Array, Array]:
        """The targets and weights."""
        y = records["y"]
        factors = self.factors[y.astype(int) if isinstance(self.head, Classes) else 0]
        return self.head.encode(y), (records["weight"] * factors).astype("f4")

    def batches(self, names: list[str], size: int, seed: int) -> Iterator[Batch]:
        for bucket in self.spill.shuffled(size, seed):
            targets, weights = self.answers(bucket)
            for start in range(0, len(bucket), size):
                rows = slice(start, start + size)
                features = self.featurizer(bucket["raw"][rows])
                yield {name: features[name] for name in names}, targets[rows], weights[rows]


def spill_for(encoder: Encoder, seed: int) -> Spill:
    width = encoder.width
    record = np.dtype([("y", "f8"), ("weight", "f8"), ("raw", "f4", (width,))])
    return Spill(record, rows_in_memory(width) // _BUCKETS_IN_MEMORY, seed)


def pour(stream: Stream, spill: Spill, encoder: Encoder, head: Head) -> tuple[Examples, Array]:
    """Fill the spill. Return the validation rows, which lead to it, and their numbers or codes."""
    classes = pd.Index(head.labels, dtype=object) if isinstance(head, Classes) else None
    totals, validation = np.zeros(1 if classes is None else len(classes)), []
    for features, target, weights, validates in stream.chunks:
        records = np.empty(len(target), spill.record)
        records["raw"], records["weight"] = encoder.narrow(encoder.raw(features)), weights
        codes = np.zeros(len(target), int)
        if classes is not None:
            records["y"] = codes = classes.get_indexer(pd.Index(target, dtype=object))
        elif isinstance(head, Numbers):
            records["y"], head.floor = target, None if (target < 0).any() else head.floor
        totals += np.bincount(codes, weights, len(totals))
        spill.append(records[~validates])
        validation.append(records[validates])
    held = np.concatenate(validation)
    if not (len(held) and len(spill)):
        raise ValueError("Too few rows have a target and a weight, to both train and validate on.")
    factors = stream.weigh_classes(totals) if stream.weigh_classes else np.ones(len(totals))
    factors *= (len(spill) + len(held)) / (factors @ totals)  # So that the mean weight is 1.
    spilled = Spilled(spill, Featurizer(encoder), head, factors)
    inputs = spilled.featurizer(held["raw"])
    sizes = {"codes": encoder.sizes, "days": encoder.day_sizes}
    examples = Examples(inputs, *spilled.answers(held), sizes, spilled.batches)
    return examples, held["y"] if classes is None else held["y"].astype(int)
