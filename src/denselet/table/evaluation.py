"""Score a fitted model on rows that have a target."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from denselet.table.cluster import spread
from denselet.table.columns import Column, parse
from denselet.table.estimators import TableClassifier, TableEstimator
from denselet.table.names import require_columns, some
from denselet.table.novelties import Novelties, count_novelties, novelty_notes
from denselet.table.reading import ReadOptions, Table, read_chunks
from denselet.table.reading.files import find_files, naming
from denselet.table.reading.sampling import Reservoir, joined, rows_in_memory
from denselet.table.scores import Predictions, Scores, score
from denselet.table.tally import Tally
from denselet.table.targets import Task, match_labels

Labelled = tuple[pd.DataFrame, pd.Series]


@dataclass(frozen=True)
class Totals:
    """The results on all the rows, where memory holds only a sample."""

    rows: int
    scores: Scores
    baseline: Scores


@dataclass(frozen=True)
class Evaluation:
    """A model's results on rows that have a target."""

    features: pd.DataFrame
    target: pd.Series
    predictions: Predictions
    scores: Scores
    baseline: Scores
    notes: list[str]
    warnings: list[str]
    dropped_rows: int = 0
    totals: Totals | None = None  # If the rows above, and their scores, are only a sample.

    @classmethod
    def of(
        cls, estimator: TableEstimator, features: pd.DataFrame, target: pd.Series, known: pd.Series
    ) -> "Evaluation":
        """Score a model, beside a baseline that has seen only the `known` targets."""
        predictions = Predictions.of(estimator, features)
        scores, baseline = score(target, predictions), score(target, predictions.trivial(known))
        labels = Counter(
            target.value_counts(sort=False).to_dict() if _classifies(estimator) else {}
        )
        warnings = _warnings(estimator, labels, scores, baseline, blind=known is not target)
        notes = novelty_notes(count_novelties(estimator.model_.encoder, features))
        return cls(features, target, predictions, scores, baseline, notes, warnings)

    def widened(
        self, estimator: TableEstimator, rows: Iterable[Labelled], known: pd.Series
    ) -> "Evaluation":
        """Add the scores on all the `rows` of which these are a sample."""
        return _widened(self, estimator, _tally(estimator, rows, _guess(estimator, known)), known)

    def summary(self) -> dict[str, Any]:
        task: Task = "regression"
        classes, totals = {}, self.totals or Totals(len(self.target), self.scores, self.baseline)
        if (chances := self.predictions.probabilities) is not None:
            task = "binary" if chances.shape[1] == 2 else "multiclass"
            classes = {"classes": chances.columns.tolist()}
        return {
            "target": self.target.name,
            "task": task,
            **classes,
            "test": totals.scores,
            "baseline": totals.baseline,
            "rows": {"test": totals.rows, "dropped": self.dropped_rows},
            "notes": self.notes,
            "warnings": self.warnings,
        }


@dataclass(frozen=True)
class LabelledFiles:
    """Files to test on."""

    files: list[Path]
    options: ReadOptions
    features: Sequence[Column]
    target: Column
    classes: list[Any] | None

    def check(self) -> None:
        for file in self.files:
            for _ in self.chunks(file):
                pass

    def chunks(self, file: Path) -> Iterator[Table]:
        """Classes come as text, since any label may turn up."""
        columns = [*self.features, replace(self.target, kind="text" if self.classes else "number")]
        with naming(file, self.files):
            for table in read_chunks(file, self.options, columns, as_written=[self.target.name]):
                require_columns([c.name for c in columns], list(table.frame.columns), file.name)
                yield table

    def labelled(self, table: Table) -> Labelled:
        """The rows of a chunk that have a target."""
        if self.classes:
            target = match_labels(table.written[self.target.name], self.classes, self.target)
        else:
            target = table.frame[self.target.name].dropna()
        return table.frame.loc[target.index, [column.name for column in self.features]], target


def evaluate(
    estimator: TableEstimator,
    path: Path,
    options: ReadOptions,
    target: str | None = None,
    known: pd.Series | None = None,
) -> Evaluation:
    """Score a model on files. With no `known` targets, the baseline sees the files' own."""
    if target:
        estimator.target_ = replace(estimator.target_, name=target)
    name, used = estimator.target_.name, estimator.used_columns_
    classes = estimator.classes_.tolist() if _classifies(estimator) else None
    files = [file.absolute() for file in find_files(path)]
    source = LabelledFiles(files, options, used, estimator.target_, classes)

    # Each file has a share of the sample, by its size, so that it can be read on its own.
    sizes = np.array([file.stat().st_size + 1 for file in files])
    quotas = np.ceil(sizes / sizes.sum() * rows_in_memory(len(used) + 1)).astype(int)
    draws = spread(_draw, source, list(enumerate(quotas.tolist())))
    if not (drawn := [draw for draw in draws if draw.rows]):
        raise ValueError(f"No row has a value of {name!r} to compare predictions with.")
    starts = np.cumsum([0, *(draw.rows + draw.dropped for draw in drawn)])
    places = np.concatenate(
        [d.sample[name].index + at for d, at in zip(drawn, starts, strict=False)]
    )
    sample = {
        n: joined([d.sample.pop(n) for d in drawn]).set_axis(places) for n in [*drawn[0].sample]
    }
    features = pd.DataFrame({column.name: parse(sample[column.name], column) for column in used})
    truth = sample[name].infer_objects()

    result = Evaluation.of(estimator, features, truth, truth if known is None else known)
    if len(truth) < sum(draw.rows for draw in drawn):
        total, job = (
            _Count(),
            (source, estimator, _guess(estimator, truth if known is None else known)),
        )
        for part in spread(_tally_file, job, files):
            total.tally.merge(part.tally)
            total.novelties += part.novelties
        result = _widened(result, estimator, total, known)
    dropped = sum(draw.dropped for draw in draws)
    notes = dict.fromkeys(note for draw in draws for note in draw.notes)
    gaps = [f"Rows not scored, for having no {name}: {dropped:,}."] if dropped else []
    return replace(result, notes=[*notes, *gaps, *result.notes], dropped_rows=dropped)


@dataclass
class _Draw:
    sample: dict[str, pd.Series]
    rows: int
    dropped: int
    notes: list[str]


def _draw(source: LabelledFiles, share: tuple[int, int]) -> _Draw:
    number, quota = share
    reservoir, rows, notes = Reservoir(quota, seed=number), 0, []
    for table in source.chunks(source.files[number]):
        features, target = source.labelled(table)
        if len(target):  # As objects, labels keep their types when chunks are joined.
            target = target.astype(object if source.classes else float)
            reservoir.offer(features.join(target.rename(source.target.name)))
        rows += len(table.frame)
        notes += table.notes
    return _Draw(reservoir.take(), reservoir.offered, rows - reservoir.offered, notes)


@dataclass
class _Count:
    tally: Tally = field(default_factory=Tally)
    novelties: Novelties = field(default_factory=Counter)


def _tally_file(job: tuple[LabelledFiles, TableEstimator, float], file: Path) -> _Count:
    source, estimator, guess = job
    return _tally(estimator, map(source.labelled, source.chunks(file)), guess)


def _tally(estimator: TableEstimator, rows: Iterable[Labelled], guess: float) -> _Count:
    count = _Count()
    for features, target in rows:
        if len(target):
            count.tally.add(target, Predictions.of(estimator, features), guess)
            count.novelties += count_novelties(estimator.model_.encoder, features)
    return count


def _widened(
    sample: Evaluation, estimator: TableEstimator, count: _Count, known: pd.Series | None
) -> Evaluation:
    tally, chances = count.tally, sample.predictions.probabilities
    if chances is None:
        scores, baseline = tally.of_numbers()
    else:
        one_row = Predictions(sample.predictions.values[:1], chances[:1])
        scores, baseline = tally.of_classes(
            one_row.trivial(sample.target if known is None else known)
        )
    figures = ", ".join(
        f"{name} {value:.4g}" for name, value in scores.items() if value is not None
    )
    note = (
        f"Scores on all {tally.rows:,} test rows: {figures}. "
        f"A report and any other models' scores rest on a sample of {len(sample.target):,}."
    )
    return replace(
        sample,
        notes=[note, *novelty_notes(count.novelties)],
        warnings=_warnings(estimator, tally.labels, scores, baseline, blind=known is not None),
        totals=Totals(tally.rows, scores, baseline),
    )


def _warnings(
    estimator: TableEstimator, labels: Counter[Any], scores: Scores, baseline: Scores, blind: bool
) -> list[str]:
    """`blind` says that the baseline saw no answers. One that did is hard to beat."""
    warnings, classes = [], set(getattr(estimator, "classes_", ()))
    if unseen := [label for label in labels if label not in classes]:
        warnings.append(
            f"Rows with a label not seen in training, which count as wrong: "
            f"{sum(labels[label] for label in unseen):,} ({some(unseen)})."
        )
    error = "log_loss" if classes else "rmse"
    if blind and (scores[error] or 0) > (baseline[error] or 0):
        warnings.append(f"The model's {error} is worse than the baseline's.")
    return warnings


def _classifies(estimator: TableEstimator) -> bool:
    return isinstance(estimator, TableClassifier)


def _guess(estimator: TableEstimator, known: pd.Series) -> float:
    return 0 if _classifies(estimator) else float(known.mean())
