"""The report on a training run, and on an evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from denselet.report import learning, selection, verdict
from denselet.report.data import data
from denselet.report.errors import about_classes, errors
from denselet.report.page import Report, render
from denselet.report.parts import Section, count, sample
from denselet.report.privacy import RareClasses, privacy, without_cells
from denselet.table.data import Dataset, Rows
from denselet.table.evaluation.baselines import Baseline, blind_guess
from denselet.table.evaluation.cross_validation import CrossValidation
from denselet.table.evaluation.testing import Evaluation, TestRows, evaluate
from denselet.table.importance import permutation_importance
from denselet.table.model import TableModel
from denselet.table.pipeline import Training
from denselet.table.reading import Table
from denselet.table.reading.files import name_of

if TYPE_CHECKING:
    from denselet.table.tuning import Findings

_SCORED_TRAINING_ROWS = 200_000


def training_report(
    run: Training,
    baselines: Sequence[Baseline],
    command: str,
    with_rows: bool = True,
    findings: "Findings | None" = None,
    folds: CrossValidation | None = None,
) -> Report:
    model, test, rows = run.model, run.test, run.data.rows
    seen = sample(rows.features, _SCORED_TRAINING_ROWS)
    scored = Dataset(Rows(seen, rows.target[seen.index]), model.columns, model.target)
    trained = evaluate(model, TestRows(scored))
    after = " The saved model then learned from them too." * (run.final is not model)
    warnings = [*run.warnings, *verdict.overfitting(trained.scores, test.scores)]
    notes = [f"The model was tested on rows that it had not seen ({run.split}).{after}", *run.notes]
    if len(seen) < len(run.data):
        notes.append(f"Scores on training rows are for a sample of {len(seen):,}.")
    page = _Sections(model, test, rows, len(run.data) + len(test.target), with_rows)
    warnings, notes = page.shareable(warnings), about_classes(page.model) + page.shareable(notes)
    judge = verdict.deciding_score(
        test, bool(run.options.class_weight or run.options.threshold is not None)
    )
    sections = [
        verdict.verdict(
            test, baselines, judge, warnings, notes, run.test_groups, verdict.at_random(run)
        ),
        verdict.comparison(run, baselines),
        *([selection.cross_validation(folds)] if folds else []),
        *([selection.search(findings)] if findings else []),
        *page.on_the_model(trained),
        learning.trained(run, command),
        page.on_the_data(
            "A sample of the training data" if run.data.files else "The training data"
        ),
    ]
    about = f"Trained on {count(len(run.data), 'row')} of {name_of(run.settings.file)}."
    return render(f"Predicting {model.target.name}", f"{about} {privacy(with_rows)}", sections)


def evaluation_report(model: TableModel, test: Evaluation, source: str, with_rows: bool) -> Report:
    page = _Sections(model, test, Rows(test.features, test.target), len(test.target), with_rows)
    remarks = page.shareable(test.warnings), about_classes(page.model) + page.shareable(test.notes)
    blind, judge = blind_guess(test, test.target), verdict.deciding_score(test)
    sections = [verdict.verdict(test, [blind], judge, *remarks), *page.on_the_model(None)]
    about = f"A saved model, tested on {count(len(test.target), 'row')} of {source}."
    sections.append(page.on_the_data("The data"))
    return render(f"Predicting {model.target.name}", f"{about} {privacy(with_rows)}", sections)


class _Sections:
    """What both reports have. `rows` are those to describe, of `total` in all."""

    def __init__(
        self, model: TableModel, test: Evaluation, rows: Rows, total: int, with_rows: bool
    ) -> None:
        self.rows, self.total, self.with_rows = rows, total, with_rows
        targets = [rows.target] if rows.target is test.target else [rows.target, test.target]
        self.rare = RareClasses(model, [] if with_rows else targets)
        self.importance = _importance(model, test)
        self.model, self.test = self.rare.model(), self.rare.evaluation(test)

    def shareable(self, notes: list[str]) -> list[str]:
        names = [*self.rows.features, self.model.target.name]
        return (
            notes if self.with_rows else without_cells(notes, names, self.total, self.rare.aliases)
        )

    def on_the_model(self, trained: Evaluation | None) -> list[Section]:
        trained, ranked = trained and self.rare.evaluation(trained), list(self.importance.index)
        return [
            errors(self.model, self.test, trained, ranked, self.with_rows),
            learning.learned(self.model, self.test, self.importance, self.with_rows),
        ]

    def on_the_data(self, title: str) -> Section:
        target, ranked = self.model.target, list(self.importance.index)
        frame = self.rows.features.join(self.rare.labels(self.rows.target).rename(target.name))
        classify = self.test.predictions.probabilities is not None
        columns = [column for column in self.model.columns if column.name in frame]
        columns.append(replace(target, kind="category" if classify else "number"))
        charted, classes = (ranked, target.name) if classify else ([target.name, *ranked], None)
        return data(title, Table(frame, columns, [], {}), charted, classes, self.with_rows)


def _importance(model: TableModel, test: Evaluation) -> pd.Series:
    probabilities = test.predictions.probabilities
    if probabilities is not None and not test.target.isin(probabilities.columns).any():
        return pd.Series(0.0, [column.name for column in model.encoder.columns])  # All wrong.
    return permutation_importance(model, test.features, test.target)
