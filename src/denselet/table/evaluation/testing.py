"""Score a fitted model on rows that have a target."""

import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import pandas as pd

from denselet.data.rows import Array
from denselet.table.columns import Column
from denselet.table.data import Dataset, Files, Roles, Rows
from denselet.table.drift import Findings, Monitor, Tally
from denselet.table.heads import Classes, Head, Predictions
from denselet.table.heads.scores import Scores, finished
from denselet.table.heads.targets import Target
from denselet.table.model import TableModel
from denselet.table.names import some
from denselet.table.reading import ReadOptions
from denselet.table.reading.files import Source, sources_of


class Results(NamedTuple):
    rows: int
    scores: Scores
    baseline: Scores


@dataclass(frozen=True)
class Evaluation:
    """A model's results on some rows. If those are a sample, `whole` is on all of them."""

    head: Head
    features: pd.DataFrame
    target: pd.Series
    predictions: Predictions
    scores: Scores
    baseline: Scores
    whole: Results
    notes: list[str]
    warnings: list[str]
    dropped_rows: int = 0
    drift: Findings | None = None  # If it was looked for.

    def summary(self) -> dict[str, Any]:
        return {
            "target": self.target.name,
            **self.head.summary(),
            "test": self.whole.scores,
            "baseline": self.whole.baseline,
            "rows": {"test": self.whole.rows, "dropped": self.dropped_rows},
            "notes": self.notes,
            "warnings": self.warnings,
            **({"drift": self.drift.figures} if self.drift else {}),
        }


class TestRows(NamedTuple):
    data: Dataset
    dropped: int = 0
    notes: Sequence[str] = ()


def read_test_rows(
    table: Source, options: ReadOptions, features: Sequence[Column], target: Target
) -> TestRows:
    """Read a table by a model's columns. Classes come as text, since any label may turn up."""
    columns = [*features, replace(target.column, kind="text" if target.classes else "number")]
    roles = Roles([column.name for column in features], target)
    data, dropped, notes = Dataset.sampled(Files(sources_of(table), options, columns, roles, True))
    note = f"Rows not scored, for having no {target.column.name}: {dropped:,}."
    return TestRows(data, dropped, notes + [note] * bool(dropped))


def evaluate(
    model: TableModel, test: TestRows, known: pd.Series | None = None, drift: bool = False
) -> Evaluation:
    """The baseline sees the `known` targets. With none, it sees the test rows' own.

    With `drift`, the rows are also compared with those that the model was trained on.
    """
    monitor = model.monitor if drift else Monitor(model.encoder, None)
    head, rows, notes = model.head, test.data.rows, list(test.notes)
    seen = rows.target if known is None else known
    predictions, tally = _predict(model, monitor, rows, seen)
    results = whole = tally.results(head)
    if test.data.files:
        parts = test.data.map(_tally_chunks, (model, monitor, seen, rows.target))
        tally = reduce(operator.add, filter(None, parts))
        whole = tally.results(head)
        figures = ", ".join(f"{name} {x:.4g}" for name, x in whole.scores.items() if x is not None)
        notes.append(
            f"Scores on all {whole.rows:,} test rows: {figures}. "
            f"A report and any other models' scores rest on a sample of {len(rows):,}."
        )
    warnings = model.warnings
    if isinstance(head, Classes):
        warnings += head.missed_classes(tally.totals[0], rows.target, predictions)
    if tally.unseen:
        warnings.append(
            "Rows with a label not seen in training, which count as wrong: "
            f"{tally.unseen.total():,} ({some(list(tally.unseen))})."
        )
    # A baseline that saw the answers is hard to beat.
    if known is not None and (whole.scores[head.error] or 0) > (whole.baseline[head.error] or 0):
        warnings.append(f"The model's {head.error} is worse than the baseline's.")
    found = Findings.of(monitor, tally.drift)
    notes, warnings = notes + found.notes, warnings + found.warnings
    described = predictions, results.scores, results.baseline, whole, notes, warnings, test.dropped
    return Evaluation(head, rows.features, rows.target, *described, found if drift else None)


@dataclass
class _Tally:
    """Every field is a sum over rows, so the tallies of chunks and of files add up."""

    rows: int
    totals: list[dict[str, Array]]  # The model's, and the baseline's.
    unseen: Counter[Any]
    drift: Tally

    def __add__(self, other: "_Tally") -> "_Tally":
        pairs = zip(self.totals, other.totals, strict=True)
        totals = [{name: ours[name] + theirs[name] for name in ours} for ours, theirs in pairs]
        counts = self.unseen + other.unseen, self.drift + other.drift
        return _Tally(self.rows + other.rows, totals, *counts)

    def results(self, head: Head) -> Results:
        return Results(self.rows, *(finished(head.scores, each) for each in self.totals))


def _predict(
    model: TableModel,
    monitor: Monitor,
    rows: Rows,
    known: pd.Series,
    sample: pd.Series | None = None,
) -> tuple[Predictions, _Tally]:
    head, target, raw = model.head, rows.target, model.encoder.raw(rows.features)
    predictions, guess = head.predictions(model.predict(raw)), head.guess(known, len(rows))
    totals = [head.totals(target, each, sample) for each in (predictions, guess)]
    unseen = Counter(target[head.classes_of(head.y(target)) < 0].tolist())
    return predictions, _Tally(len(rows), totals, unseen, monitor.tally(raw, rows.features))


def _tally_chunks(
    job: tuple[TableModel, Monitor, pd.Series, pd.Series], chunks: Iterable[Rows]
) -> _Tally | None:
    (model, monitor, known, sample), total = job, None
    for rows in chunks:
        _, tally = _predict(model, monitor, rows, known, sample)
        total = total + tally if total else tally
    return total
