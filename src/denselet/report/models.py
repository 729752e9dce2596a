"""The report on a training run, and on an evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from denselet.report import learning, selection, verdict
from denselet.report.data import data
from denselet.report.errors import errors
from denselet.report.page import write_page
from denselet.report.parts import count, sample
from denselet.report.privacy import RareClasses, privacy, without_cells
from denselet.table.baselines import Baseline, blind_guess
from denselet.table.cross_validation import CrossValidation
from denselet.table.estimators import TableEstimator
from denselet.table.evaluation import Evaluation
from denselet.table.importance import permutation_importance
from denselet.table.reading import Table
from denselet.table.workflow import Training

if TYPE_CHECKING:
    from denselet.table.tuning import Findings

_SCORED_TRAINING_ROWS = 200_000


def write_training(
    path: Path,
    run: Training,
    baselines: Sequence[Baseline],
    command: str,
    with_rows: bool = True,
    findings: "Findings | None" = None,
    folds: CrossValidation | None = None,
) -> None:
    estimator, test, settings = run.estimator, run.test, run.settings
    seen = sample(run.features, _SCORED_TRAINING_ROWS)
    trained = Evaluation.of(estimator, seen, run.target[seen.index], run.target)
    importance = _importance(estimator, test)
    tilted = bool(settings.class_weight or settings.model.get("threshold"))
    warnings = [*run.warnings, *verdict.overfitting(trained.scores, test.scores)]
    notes = [f"The model never saw the test rows ({run.split}).", *run.notes]
    if len(seen) < run.rows:
        notes.append(f"Scores on training rows are for a sample of {len(seen):,}.")
    judge = verdict.deciding_score(test, tilted)
    rare = RareClasses(estimator, [] if with_rows else [run.target, test.target])
    if not with_rows:
        names, total = [*run.features, settings.target], run.rows + len(test.target)
        warnings, notes = (without_cells(x, names, total, rare.aliases) for x in (warnings, notes))
    rows = run.features.join(rare.labels(run.target).rename(settings.target))
    ranked = list(importance.index)
    target = replace(estimator.target_, kind="category") if rare.aliases else estimator.target_
    table = Table(rows, [*estimator.columns_, target], [], {})
    shown = "A sample of the training data" if run.unseen_rows else "The training data"
    sections = [
        verdict.verdict(test, baselines, judge, warnings, notes, run.test_groups),
        verdict.comparison(run, baselines),
        *([selection.cross_validation(folds)] if folds else []),
        *([selection.search(findings)] if findings else []),
        errors(estimator, rare.evaluation(test), rare.evaluation(trained), ranked, with_rows),
        learning.learned(rare.estimator(), rare.evaluation(test), importance, with_rows),
        learning.trained(run, command),
        data(shown, table, *_roles(test, ranked), with_rows),
    ]
    about = f"Trained on {count(run.rows, 'row')} of {settings.file.name}. {privacy(with_rows)}"
    write_page(path, f"Predicting {settings.target}", about, sections)


def write_evaluation(
    path: Path, estimator: TableEstimator, test: Evaluation, source: str, with_rows: bool = True
) -> None:
    classify = test.predictions.probabilities is not None
    guess = test.predictions.trivial(test.target)
    blind = Baseline(blind_guess(classify), guess, test.baseline, len(test.target), 0)
    importance = _importance(estimator, test)
    rare = RareClasses(estimator, [] if with_rows else [test.target])
    ranked, rows = list(importance.index), test.features.join(rare.labels(test.target))
    warnings, notes = (
        x if with_rows else without_cells(x, rows, len(rows), rare.aliases)
        for x in (test.warnings, test.notes)
    )
    target = replace(estimator.target_, kind="category" if classify else "number")
    table = Table(rows, [*estimator.used_columns_, target], [], {})
    sections = [
        verdict.verdict(test, [blind], verdict.deciding_score(test), warnings, notes),
        errors(estimator, rare.evaluation(test), None, ranked, with_rows),
        learning.learned(rare.estimator(), rare.evaluation(test), importance, with_rows),
        data("The data", table, *_roles(test, ranked), with_rows),
    ]
    about = f"A saved model, tested on {count(len(rows), 'row')} of {source}. {privacy(with_rows)}"
    write_page(path, f"Predicting {target.name}", about, sections)


def _importance(estimator: TableEstimator, test: Evaluation) -> pd.Series:
    chances = test.predictions.probabilities
    if chances is not None and not test.target.isin(chances.columns).any():
        return pd.Series(0.0, [column.name for column in estimator.used_columns_])  # All wrong.
    return permutation_importance(estimator, test.features, test.target)


def _roles(test: Evaluation, ranked: list[str]) -> tuple[list[str], str | None]:
    """The columns to chart, among which a numeric target comes first, and the classes' column."""
    target = str(test.target.name)
    return ([target, *ranked], None) if test.predictions.probabilities is None else (ranked, target)
