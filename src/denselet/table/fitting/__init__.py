"""From a dataset to a trained table model."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from denselet.table.data import Dataset
from denselet.table.encoding import KINDS, Encoder, Raw
from denselet.table.fitting import dated, planning, refitting
from denselet.table.fitting.ensemble import Job, Member, Progress, Searcher, train_members
from denselet.table.fitting.examples import Examples, in_memory, on_disk
from denselet.table.heads import Head
from denselet.table.model import TableModel, left_out
from denselet.table.options import ModelOptions
from denselet.table.recipe import FEW_ROWS, Recipe

MOST_REPEATED_ROWS = 500
MOST_CALIBRATION_ROWS = 200_000


class Fit(NamedTuple):
    model: TableModel
    members: Sequence[Member]
    tuned: bool


def fit_model(
    data: Dataset,
    task: type[Head],
    options: ModelOptions,
    progress: Progress | None = None,
    search: Searcher | None = None,
) -> Fit:
    started = time.time()
    if search and options.time_limit is not None:
        raise ValueError("A `search` has its own time limit, so leave out `time_limit`.")
    sample, seed = with_counts(data), seed_of(options.random_state)
    head = task.fit(sample.rows.target, options)
    if not (used := [column for column in data.columns if column.kind in KINDS]):
        raise ValueError(f"No column is left to learn from. {' '.join(left_out(data.columns))}")
    plan = planning.plan(options, len(data if data.files else sample), len(used))
    encoder, raw = Encoder.fit(sample.rows.features, used, dated.time_column(sample.rows))
    encoder = dated.with_trend(encoder, raw, sample.rows, head, options)
    with _examples(data, sample, raw, encoder, head, options, plan.folds, seed) as examples:
        del raw
        started = time.time() if data.files else started  # Reading is no part of a time limit.
        jobs = _jobs(plan.recipes, examples, seed)
        if search:
            members = search(examples, head, jobs)
        else:
            deadline = started + (options.time_limit or np.inf)
            members = train_members(examples, head, jobs, progress, deadline)

    held_out = np.concatenate([member.held_out for member in members])[:MOST_CALIBRATION_ROWS]
    outputs = np.concatenate([member.outputs for member in members])[: len(held_out)].astype(float)
    _, targets, weights = examples.part(held_out, [])
    if encoder.trend:  # These rows' level was known, and a later one's will be forecast.
        targets = targets + dated.level_errors(
            encoder.trend, examples.features["stretch"][held_out]
        )
    weights = np.ones(len(held_out)) if weights is None else weights.astype(float)
    head.calibrate(outputs, targets, weights, options)
    networks, histories = [m.network for m in members], [m.history for m in members]
    described = data.columns, data.target, True, options.to_json(), examples.notes
    model = TableModel(encoder, head, networks, histories, *described)
    return Fit(model.describing(sample.rows.features), members, bool(search))


def refit(
    tested: Fit, data: Dataset, options: ModelOptions, progress: Progress | None = None
) -> TableModel:
    """The model after it has also learned the rows that it was tested on. It stays calibrated."""
    model, sample, seed = tested.model, with_counts(data), seed_of(options.random_state)
    encoder, head = model.encoder, replace(model.head)  # type: ignore[type-var]
    has_new_class = (head.classes_of(head.y(sample.rows.target)) < 0).any()
    # The latest fifth of a short series says much of its trend, and starting anew costs a moment.
    if has_new_class or (encoder.trend and len(data) < FEW_ROWS and not tested.tuned):
        return fit_model(data, type(head), options, progress).model
    deadline = time.time() + (options.time_limit or np.inf)
    if not tested.members[0].recipe.is_plain:
        encoder = encoder.extended(sample.rows.features)
    raw = encoder.raw(sample.rows.features)
    if encoder.trend:
        encoder = dated.with_trend(encoder, raw, sample.rows, head, options)
    with _examples(data, sample, raw, encoder, head, options, 0, seed) as examples:
        recipes = [refitting.continued(each.recipe, each.history) for each in tested.members]
        pairs = zip(_jobs(recipes, examples, seed + 1), model.networks, strict=True)
        jobs = [job._replace(start=network) for job, network in pairs]
        members = train_members(examples, head, jobs, progress, deadline)
    networks = [member.network for member in members]
    histories = model.histories[: len(networks)]
    model = replace(model, encoder=encoder, head=head, networks=networks, histories=histories)
    return model.describing(sample.rows.features)


def seed_of(random_state: Any) -> int:
    """From what scikit-learn allows: a number, a `RandomState`, or None for NumPy's own."""
    if not isinstance(random_state, np.random.RandomState):
        random_state = np.random if random_state is None else np.random.RandomState(random_state)
    return int(random_state.randint(2**31))


def _examples(
    data: Dataset,
    sample: Dataset,
    raw: Raw,
    encoder: Encoder,
    head: Head,
    options: ModelOptions,
    folds: int,
    seed: int,
) -> AbstractContextManager[Examples]:
    """With no `folds`, no row is held out."""
    if data.files:
        return on_disk(data, encoder, head, options, bool(folds), seed)
    return nullcontext(in_memory(sample, encoder.narrow(raw), encoder, head, options, folds, seed))


def _jobs(recipes: Sequence[Recipe], examples: Examples, seed: int) -> list[Job]:
    seeds, folds = np.random.default_rng(seed).integers(2**62, size=len(recipes)), examples.folds
    return [Job(each, folds[i % len(folds)], int(seeds[i])) for i, each in enumerate(recipes)]


def with_counts(data: Dataset) -> Dataset:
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
