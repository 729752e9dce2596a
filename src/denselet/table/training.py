"""From a frame and a target to a trained table model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from denselet.core.tensor import Tensor
from denselet.table import folds
from denselet.table.columns import Column
from denselet.table.encoding import Encoder, Raw, run_formula
from denselet.table.ensemble import Examples, Task, train_members
from denselet.table.heads import Classes, Head
from denselet.table.model import TableModel
from denselet.table.recipe import Plan

Array = NDArray[Any]

MOST_REPEATED_ROWS = 5000
MOST_CALIBRATION_ROWS = 200_000


@dataclass
class Labelled:
    """All that is known of each training row besides its features. `y` is numbers or codes."""

    y: Array
    weights: Array | None = None
    groups: Array | None = None
    times: Array | None = None

    def __getitem__(self, rows: Array) -> "Labelled":
        return Labelled(*(None if part is None else part[rows] for part in vars(self).values()))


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
) -> TableModel:
    encoder, raw = Encoder.fit(frame, columns)
    # In the order of their hashes, the rows give one model however they were sorted.
    hashes = _hashes(raw, rows.y)
    order = np.argsort(hashes)
    raw, rows, hashes = raw[order], rows[order], hashes[order]
    weights = None if rows.weights is None else (rows.weights / rows.weights.mean()).astype("f4")
    examples = Examples(_features(encoder, raw), head.encode(rows.y), weights, encoder.sizes)

    plan = plan_for(len(raw), len(columns))
    parts = _folds(rows, hashes, plan, isinstance(head, Classes), seed)
    seeds = np.random.default_rng(seed).integers(2**62, size=len(plan.recipes)).tolist()
    tasks = [Task(r, parts[i % len(parts)], seeds[i]) for i, r in enumerate(plan.recipes)]
    members = train_members(examples, head, tasks, progress)

    held_out = np.concatenate([task.fold.held_out for task in tasks])[:MOST_CALIBRATION_ROWS]
    scores = np.concatenate([member.scores for member in members])[: len(held_out)].astype(float)
    held_weights = np.ones(len(held_out)) if weights is None else weights[held_out].astype(float)
    head.calibrate(scores, rows.y[held_out], held_weights, threshold_for)
    return TableModel(encoder, head, [m.network for m in members], [m.history for m in members])


def _features(encoder: Encoder, raw: Raw) -> dict[str, Array]:
    names: list[str] = []

    def present(raw: Tensor) -> list[Tensor]:
        found = {name: x for name, x in encoder.features(raw)._asdict().items() if x is not None}
        names.extend(found)
        return list(found.values())

    arrays = run_formula(present, raw)
    return dict(zip(names, arrays, strict=True))


def _hashes(raw: Raw, y: Array) -> Array:
    factors = np.random.default_rng(0).integers(2**63, size=raw.shape[1], dtype=np.uint64) * 2 + 1
    mixed = np.einsum("ij,j->i", raw.view(np.uint32), factors, dtype=np.uint64)
    return np.asarray(pd.util.hash_array(mixed + pd.util.hash_array(y)))


def _folds(
    rows: Labelled, hashes: Array, plan: Plan, by_class: bool, seed: int
) -> list[folds.Fold]:
    if rows.times is not None:
        return folds.by_time(rows.times, min(plan.folds, len(plan.recipes)))
    groups = rows.groups
    if groups is None:
        # Copies of a row share a fold, or a network would be judged on what it has seen. But in a
        # table of few possible rows, they are independent observations.
        groups = np.cumsum(np.append(False, hashes[1:] != hashes[:-1]))
        groups = groups if groups[-1] > len(groups) / 5 else np.arange(len(groups))
    strata = rows.y if by_class else rows.y.argsort(kind="stable").argsort() * 20 // len(rows.y)
    return folds.by_group(strata, groups, plan.folds, seed)
