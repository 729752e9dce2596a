"""The encoded rows that networks train on, and their folds."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.data.streams import Blocks
from denselet.table import splitting
from denselet.table.data import Dataset, Rows, Rule
from denselet.table.encoding import Encoder, Featurizer, Narrow
from denselet.table.fitting.spill import Spill
from denselet.table.heads import Head
from denselet.table.options import ModelOptions
from denselet.table.reading.sampling import rows_in_memory

_BUCKETS_IN_MEMORY = 4
_MOST_VALIDATION_ROWS = 100_000
_VALIDATION_SHARE = 0.1

Batch = tuple[dict[str, Array], Array, Array | None]  # Features, targets and weights.


class Fold(NamedTuple):
    training: Any  # An array or, for rows that are on disk, a range that only counts them.
    held_out: Array


@dataclass
class Examples:
    """Of a large table, these rows only validate, and the others come from `buckets`."""

    features: dict[str, Array]
    targets: Array
    weights: Array | None
    sizes: dict[str, list[int]]
    folds: list[Fold]
    buckets: Callable[[int, int], Iterator[Batch]] | None = None  # Given a batch size and a seed.
    notes: list[str] = field(default_factory=list)

    def part(self, rows: Any, names: Sequence[str]) -> Batch:
        weights = None if self.weights is None else self.weights[rows]
        return {name: self.features[name][rows] for name in names}, self.targets[rows], weights

    def to_fit(self, fold: Fold, names: Sequence[str], size: int, seed: int) -> dict[str, Any]:
        """The arguments that give `fit` a fold's training rows, in batches of `size`."""
        if not self.buckets:
            x, y, weights = self.part(fold.training, names)
            return {"x": x, "y": y, "sample_weight": weights}
        blocks = (({n: x[n] for n in names}, y, w) for x, y, w in self.buckets(size, seed))
        return {"x": Blocks(blocks), "steps_per_epoch": math.ceil(len(fold.training) / size)}


def in_memory(
    data: Dataset,
    narrow: Narrow,
    encoder: Encoder,
    head: Head,
    options: ModelOptions,
    count: int,
    seed: int,
) -> Examples:
    head.observe(y := head.y(data.rows.target))
    # In the order of their hashes, the rows give one model however they were sorted.
    order = np.argsort(_hashes(narrow, y))
    rows, y = replace(data.rows, features=data.rows.features[[]])[order], y[order]
    weights = None
    if rows.weights is not None or options.class_weight is not None:
        totals = np.bincount(classes := head.classes_of(y), _weights(rows))
        weights = _weights(rows) * _class_factors(head, options, totals, len(y))[classes]
        weights = weights.astype("f4")
    folds = [Fold(np.arange(len(y)), np.arange(0))]
    if count:
        splits = splitting.validation_folds(replace(data, rows=rows), count, seed, head.strata(y))
        folds = [Fold(*(np.flatnonzero(rule(rows)) for rule in split)) for split in splits]
    features = Featurizer(encoder)(narrow[order])
    return Examples(features, head.encode(y), weights, encoder.sizes, folds)


@contextmanager
def on_disk(
    data: Dataset, encoder: Encoder, head: Head, options: ModelOptions, validate: bool, seed: int
) -> Iterator[Examples]:
    """Read all the rows once. Keep some to validate on, and write the others to a scratch file."""
    record = np.dtype([("y", "f8"), ("weight", "f8"), ("narrow", "f4", (encoder.width,))])
    validates, kept_share = _validation(data, seed) if validate else (_no_rows, 0)
    random, featurizer = np.random.default_rng(seed), Featurizer(encoder)
    totals = np.zeros(head.classes_of(head.y(data.rows.target)).max() + 1)
    validation, unknown = [], 0
    with closing(Spill(record, rows_in_memory(encoder.width) // _BUCKETS_IN_MEMORY, seed)) as spill:
        for rows in data.chunks():
            records = np.empty(len(rows), record)
            records["y"], records["weight"] = head.y(rows.target), _weights(rows)
            records["narrow"] = encoder.narrow(encoder.raw(rows.features))
            held, known = validates(rows), head.observe(records["y"])
            unknown += int((~known & (records["weight"] > 0)).sum())
            kept = (
                known & (records["weight"] > 0) & (~held | (random.random(len(held)) < kept_share))
            )
            classes = head.classes_of(records["y"][kept])
            totals += np.bincount(classes, records["weight"][kept], len(totals))
            spill.append(records[kept & ~held])
            validation.append(records[kept & held])
        held_out = np.concatenate(validation)
        if not len(spill) or (validate and not len(held_out)):
            raise ValueError("Too few rows have a target and a weight, to train and validate on.")
        factors = _class_factors(head, options, totals, len(spill) + len(held_out))

        def batch(records: Array) -> Batch:
            weights = records["weight"] * factors[head.classes_of(records["y"])]
            return featurizer(records["narrow"]), head.encode(records["y"]), weights.astype("f4")

        def buckets(size: int, seed: int) -> Iterator[Batch]:
            return map(batch, spill.shuffled(size, seed))

        folds = [Fold(range(len(spill)), np.arange(len(held_out)))]
        note = f"Rows left out, as their class is not in the sample: {unknown:,}."
        shown = (
            held_out if validate else np.zeros(1, record)
        )  # Some rows must give the features their shapes.
        yield Examples(*batch(shown), encoder.sizes, folds, buckets, [note] * bool(unknown))


def _validation(data: Dataset, seed: int) -> tuple[Rule, float]:
    """Which rows of a large table validate, and the share of those that memory has room for."""
    data = data.where(lambda rows: _weights(rows) > 0)
    share = min(_VALIDATION_SHARE, _MOST_VALIDATION_ROWS / len(data))
    if data.rows.times is None:
        rule = splitting.hold_out(data, share, seed).held_out
    else:
        rule = splitting.validation_folds(data, round(1 / share), seed, np.empty(0))[0].held_out
    if rule(data.rows).any():
        return rule, 2 * share / rule(data.rows).mean()  # One group or one moment may be huge.
    # They are all of one group.
    rule = splitting.hold_out(replace(data, rows=replace(data.rows, groups=None)), share, seed)[1]
    return lambda rows: rule(replace(rows, groups=None)), 1


def _no_rows(rows: Rows) -> Array:
    return np.zeros(len(rows), bool)


def _weights(rows: Rows) -> Array:
    return np.ones(len(rows)) if rows.weights is None else rows.weights.to_numpy(float)


def _class_factors(head: Head, options: ModelOptions, totals: Array, rows: int) -> Array:
    """What to multiply each class's weights by, so that the mean weight is 1."""
    factors = head.class_weights(totals, options)
    if not factors @ totals:
        raise ValueError("Expected a weight of 0 or more for each row, and not all zero weights.")
    return np.asarray(factors * rows / (factors @ totals))


def _hashes(narrow: Narrow, y: Array) -> Array:
    factors = (
        np.random.default_rng(0).integers(2**63, size=narrow.shape[1], dtype=np.uint64) * 2 + 1
    )
    mixed = np.einsum("ij,j->i", narrow.view(np.uint32), factors, dtype=np.uint64)
    return np.asarray(pd.util.hash_array(mixed + pd.util.hash_array(y)))
