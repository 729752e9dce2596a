"""Score the whole pipeline on each of several folds of the training rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from denselet.table import splitting
from denselet.table.cluster import parallel_map
from denselet.table.data import Dataset
from denselet.table.evaluation.testing import TestRows, evaluate
from denselet.table.fitting import fit_model
from denselet.table.heads import Head
from denselet.table.heads.scores import Scores
from denselet.table.options import ModelOptions


@dataclass(frozen=True)
class CrossValidation:
    split: str
    rows: int
    folds: list[Scores]

    def summary(self) -> dict[str, Any]:
        """Each score's mean and standard deviation, over the folds that define it."""
        table = pd.DataFrame(self.folds, dtype=float)
        spreads = {
            label: {name: None if np.isnan(value) else value for name, value in row.items()}
            for label, row in (("mean", table.mean()), ("std", table.std()))
        }
        return vars(self) | spreads

    def description(self) -> str:
        return f"{len(self.folds)} folds of {self.rows:,} training rows ({self.split})"


def cross_validate(data: Dataset, head: Head, options: ModelOptions, count: int) -> CrossValidation:
    rows, how = data.rows, "random" if data.files else "stratified"
    if rows.times is not None:
        how = f"forwards by {rows.times.name}"
    elif rows.groups is not None:
        how = f"whole groups of {rows.groups.name}"
    strata = head.strata(head.y(rows.target))
    splits = splitting.folds(data, count, options.random_state, strata, start=1 / (count + 1))
    if len(splits) < count:
        raise ValueError(f"The training rows are too few for --cv {count} ({how}). Try fewer.")
    # Left to itself, a fold might find the other class to be the rarer.
    problem = data, type(head), replace(options, positive=head.summary().get("positive"))
    if data.files:  # One at a time, as each takes as much memory as a run.
        return CrossValidation(how, len(data), [_score(problem, split) for split in splits])
    return CrossValidation(how, len(data), parallel_map(_score, problem, splits))


def _score(problem: tuple[Dataset, type[Head], ModelOptions], split: splitting.Split) -> Scores:
    data, task, options = problem
    model = fit_model(data.where(split.training), task, options)
    return evaluate(model, TestRows(data.where(split.held_out))).whole.scores
