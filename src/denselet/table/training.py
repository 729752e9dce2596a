"""From a frame and a target to a trained table model."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table import folds
from denselet.table.columns import Column
from denselet.table.encoding import Encoder, Narrow
from denselet.table.ensemble import Searcher, Task, train_members
from denselet.table.examples import Examples, Featurizer
from denselet.table.heads import Classes, Head
from denselet.table.model import TableModel
from denselet.table.recipe import Plan
from denselet.table.streaming import Stream, pour, spill_for

MOST_REPEATED_ROWS = 500
MOST_CALIBRATION_ROWS = 200_000


@dataclass
class Labelled:
    """All that is known of each training row besides its features. `y` is numbers or codes."""

    y: Array
    weights: Array | None = None
    groups: Array | None = None
    times: Array | None = None

    def __getitem__(self, rows: Array) -> "Labelled":
        return Labelled(**{name: x[rows] for name, x in vars(self).items() if x is not None})


def apply_counts(frame: pd.DataFrame, rows: Labelled) -> tuple[pd.DataFrame, Labelled]:
    """A weight of 0 is a row left out and, in a small table, a weight of 3 is the row thrice."""
    weights = rows.weights
    if weights is None:
        return frame, rows
    are_counts = weights.sum() <= MOST_REPEATED_ROWS and not (weights % 1).any()
    kept = np.repeat(np.arange(len(weights)), weights.astype(int) if are_counts else weights > 0)
    rows = replace(rows, weights=None) if are_counts else rows
    return (
        (frame, rows)
        if np.array_equal(kept, np.arange(len(frame)))
        else (frame.iloc[kept], rows[kept])
    )


def train(
    frame: pd.DataFrame,
    columns: Sequence[Column],
    rows: Labelled,
    head: Head,
    plan_for: Callable[[int, int], Plan],
    seed: int,
    threshold_for: str | None = None,
    progress: Callable[[float], object] | None = None,
    search: Searcher | None = None,
    stream: Stream | None = None,
) -> TableModel:
    """With a `stream`, the networks train on that, and `frame` is a sample of it."""
    started = time.monotonic()
    plan = plan_for(stream.rows if stream else len(frame), len(columns))
    encoder, raw = Encoder.fit(frame, columns)
    with ExitStack() as stack:
        if stream:
            spill = stack.enter_context(closing(spill_for(encoder, seed)))
            examples, y = pour(stream, spill, encoder, head)
            parts = [folds.Fold(range(len(spill)), np.arange(len(y)))]
            started = time.monotonic()  # Reading is no part of a time limit.
        else:
            # In the order of their hashes, the rows give one model however they were sorted.
            narrow = encoder.narrow(raw)
            order = np.argsort(_hashes(narrow, rows.y))
            rows = rows[order]
            examples, y = _examples(encoder, narrow[order], rows, head), rows.y
            parts = _folds(rows, plan, isinstance(head, Classes), seed)
        del raw

        seeds = np.random.default_rng(seed).integers(2**62, size=len(plan.recipes)).tolist()
        tasks = [Task(r, parts[i % len(parts)], seeds[i]) for i, r in enumerate(plan.recipes)]
        if search:
            members = search(examples, head, tasks, parts)
        else:
            deadline = plan.seconds and started + plan.seconds
            members = train_members(examples, head, tasks, progress, deadline)

    weights = examples.weights
    held_out = np.concatenate([member.held_out for member in members])[:MOST_CALIBRATION_ROWS]
    scores = np.concatenate([member.scores for member in members])[: len(held_out)].astype(float)
    held_weights = np.ones(len(held_out)) if weights is None else weights[held_out].astype(float)
    head.calibrate(scores, y[held_out], held_weights, threshold_for)
    return TableModel(encoder, head, [m.network for m in members], [m.history for m in members])


def _examples(encoder: Encoder, raw: Narrow, rows: Labelled, head: Head) -> Examples:
    weights = None if rows.weights is None else (rows.weights / rows.weights.mean()).astype("f4")
    sizes = {"codes": encoder.sizes, "days": encoder.day_sizes}
    return Examples(Featurizer(encoder)(raw), head.encode(rows.y), weights, sizes)


def _hashes(raw: Narrow, y: Array) -> Array:
    factors = np.random.default_rng(0).integers(2**63, size=raw.shape[1], dtype=np.uint64) * 2 + 1
    mixed = np.einsum("ij,j->i", raw.view(np.uint32), factors, dtype=np.uint64)
    return np.asarray(pd.util.hash_array(mixed + pd.util.hash_array(y)))


def _folds(rows: Labelled, plan: Plan, by_class: bool, seed: int) -> list[folds.Fold]:
    if rows.times is not None:
        return folds.by_time(rows.times, min(plan.folds, len(plan.recipes)))
    groups = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    strata = rows.y if by_class else rows.y.argsort(kind="stable").argsort() * 20 // len(rows.y)
    return folds.by_group(strata, groups, plan.folds, seed)
