"""From a dataset to a trained table model."""

import time
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from denselet.table.data import Dataset
from denselet.table.encoding import KINDS, Encoder
from denselet.table.fitting import planning
from denselet.table.fitting.ensemble import Job, Progress, Searcher, train_members
from denselet.table.fitting.examples import in_memory, on_disk
from denselet.table.heads import Head
from denselet.table.model import TableModel, left_out
from denselet.table.options import ModelOptions

MOST_REPEATED_ROWS = 500
MOST_CALIBRATION_ROWS = 200_000


def fit_model(
    data: Dataset,
    task: type[Head],
    options: ModelOptions,
    progress: Progress | None = None,
    search: Searcher | None = None,
) -> TableModel:
    started = time.time()
    if search and options.time_limit is not None:
        raise ValueError("A `search` has its own time limit, so leave out `time_limit`.")
    sample, seed = _with_counts(data), _seed(options.random_state)
    head = task.fit(sample.rows.target, options)
    if not (used := [column for column in data.columns if column.kind in KINDS]):
        raise ValueError(f"No column is left to learn from. {' '.join(left_out(data.columns))}")
    plan = planning.plan(options, len(data if data.files else sample), len(used))
    encoder, raw = Encoder.fit(sample.rows.features, used)
    with ExitStack() as scratch:
        if data.files:
            examples = scratch.enter_context(on_disk(data, encoder, head, options, seed))
            started = time.time()  # Reading is no part of a time limit.
        else:
            examples = in_memory(sample, encoder.narrow(raw), encoder, head, options, plan, seed)
        del raw
        seeds = np.random.default_rng(seed).integers(2**62, size=len(plan.recipes)).tolist()
        folds = examples.folds
        jobs = [Job(each, folds[i % len(folds)], seeds[i]) for i, each in enumerate(plan.recipes)]
        if search:
            members = search(examples, head, jobs)
        else:
            deadline = started + (options.time_limit or np.inf)
            members = train_members(examples, head, jobs, progress, deadline)

    held_out = np.concatenate([member.held_out for member in members])[:MOST_CALIBRATION_ROWS]
    outputs = np.concatenate([member.outputs for member in members])[: len(held_out)].astype(float)
    _, targets, weights = examples.part(held_out, [])
    weights = np.ones(len(held_out)) if weights is None else weights.astype(float)
    head.calibrate(outputs, targets, weights, options)
    networks, histories = [m.network for m in members], [m.history for m in members]
    described = data.columns, data.target, True, options.to_json(), examples.notes
    return TableModel(encoder, head, networks, histories, *described).describing(
        sample.rows.features
    )


def _with_counts(data: Dataset) -> Dataset:
    """A weight of 0 is a row left out and, in a small table, a weight of 3 is the row thrice."""
    if (rows := data.rows).weights is None:
        return data.sample()
    weights = np.asarray(rows.weights)
    if not weights.any():
        raise ValueError("Expected a weight of 0 or more for each row, and not all zero weights.")
    if weights.sum() > MOST_REPEATED_ROWS or (weights % 1).any():
        return data.sample().where(lambda _: weights > 0)
    repeated = rows[np.repeat(np.arange(len(rows)), weights.astype(int))]
    return replace(data.sample(), rows=replace(repeated, weights=None))


def _seed(random_state: Any) -> int:
    """From what scikit-learn allows: a number, a `RandomState`, or None for NumPy's own."""
    if not isinstance(random_state, np.random.RandomState):
        random_state = np.random if random_state is None else np.random.RandomState(random_state)
    return int(random_state.randint(2**31))
