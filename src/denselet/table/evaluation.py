"""Apply a fitted model to other rows: to predict them, or to score it on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from denselet.table.columns import Column
from denselet.table.estimators import TableClassifier, TableEstimator, TableRegressor
from denselet.table.explanation import BASELINE
from denselet.table.names import require_columns, some
from denselet.table.reading import ReadOptions, Table, read
from denselet.table.scores import Predictions, Scores, score
from denselet.table.targets import Task, match_labels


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

    @classmethod
    def of(
        cls, estimator: TableEstimator, features: pd.DataFrame, target: pd.Series, known: pd.Series
    ) -> "Evaluation":
        """Score a model, beside a baseline that has seen only the `known` targets."""
        predictions = Predictions.of(estimator, features)
        scores, warnings = score(target, predictions), []
        baseline = score(target, predictions.trivial(known))
        if isinstance(estimator, TableClassifier):
            unseen = target[~target.isin(estimator.classes_)]
            if len(unseen):
                warnings.append(
                    f"Rows with a label not seen in training, which count as wrong: "
                    f"{len(unseen):,} ({some(unseen.unique().tolist())})."
                )
        error = "rmse" if predictions.probabilities is None else "log_loss"
        blind = known is not target  # A baseline that saw a few answers is hard to beat.
        if blind and (scores[error] or 0) > (baseline[error] or 0):
            warnings.append(f"The model's {error} is worse than the baseline's.")
        notes = _novelties(estimator, features)
        return cls(features, target, predictions, scores, baseline, notes, warnings)

    @classmethod
    def of_table(
        cls, estimator: TableEstimator, table: Table, known: pd.Series | None = None
    ) -> "Evaluation":
        """The same, for a file. With no `known` targets, the baseline sees the file's own."""
        column = estimator.target_
        written = table.written[column.name]
        if isinstance(estimator, TableClassifier):
            target = match_labels(written, estimator.classes_.tolist(), column)
        else:
            target = table.frame[column.name].dropna()
        if target.empty:
            raise ValueError(f"No row has a value of {column.name!r} to compare predictions with.")
        features = table.frame.loc[target.index, [used.name for used in estimator.used_columns_]]
        result = cls.of(estimator, features, target, target if known is None else known)
        dropped = len(written) - len(target)
        gaps = [f"Rows not scored, for having no {column.name}: {dropped:,}."] if dropped else []
        return replace(result, notes=[*table.notes, *gaps, *result.notes], dropped_rows=dropped)

    def summary(self) -> dict[str, Any]:
        task: Task = "regression"
        classes = {}
        if (chances := self.predictions.probabilities) is not None:
            task = "binary" if chances.shape[1] == 2 else "multiclass"
            classes = {"classes": chances.columns.tolist()}
        return {
            "target": self.target.name,
            "task": task,
            **classes,
            "test": self.scores,
            "baseline": self.baseline,
            "rows": {"test": len(self.target), "dropped": self.dropped_rows},
            "notes": self.notes,
            "warnings": self.warnings,
        }


def read_labelled(
    file: Path, options: ReadOptions, features: Sequence[Column], target: Column, classify: bool
) -> Table:
    """Read a file to test on. Classes come as text, since any label may turn up."""
    columns = [*features, replace(target, kind="text" if classify else "number")]
    table = read(file, options, columns=columns, as_written=[target.name])
    require_columns([column.name for column in columns], list(table.frame.columns), file.name)
    return table


def evaluate(
    estimator: TableEstimator, file: Path, options: ReadOptions, target: str | None = None
) -> Evaluation:
    if target:
        estimator.target_ = replace(estimator.target_, name=target)
    classify = isinstance(estimator, TableClassifier)
    table = read_labelled(file, options, estimator.used_columns_, estimator.target_, classify)
    return Evaluation.of_table(estimator, table)


def predict(
    estimator: TableEstimator,
    file: Path,
    options: ReadOptions,
    keep: Sequence[str] = (),
    interval: float | None = None,
    explain: bool = False,
) -> tuple[pd.DataFrame, list[str]]:
    """A row of predictions for each row of `file`, and notes on the input."""
    if interval is not None and not isinstance(estimator, TableRegressor):
        raise ValueError("--interval is for models of numbers. This one gives probabilities.")
    table = read(file, options, columns=estimator.used_columns_, as_written=keep)
    needed = [*(used.name for used in estimator.used_columns_), *keep]
    require_columns(needed, list(table.frame.columns), file.name)
    predictions = Predictions.of(estimator, table.frame)
    results = pd.DataFrame({"prediction": predictions.values})
    if predictions.probabilities is not None:
        results = results.join(predictions.probabilities.add_prefix("probability_"))
    if interval is not None:
        results[["low", "high"]] = estimator.predict_interval(table.frame, interval)
    if explain:
        results = results.join(_explanations(estimator, table.frame, predictions))
    if clashes := [name for name in keep if name in results]:
        raise ValueError(f"Cannot keep {some(clashes)}, as the predictions use that name.")
    kept = pd.DataFrame({name: table.written[name] for name in keep}, results.index)
    return kept.join(results), [*table.notes, *_novelties(estimator, table.frame)]


def _explanations(
    estimator: TableEstimator, features: pd.DataFrame, predictions: Predictions
) -> pd.DataFrame:
    shares = estimator.explain(features).reset_index(drop=True)
    found = shares.pop(BASELINE).to_frame()
    if (chances := predictions.probabilities) is not None:
        label: Any = chances.columns[1] if chances.shape[1] == 2 else predictions.values
        found.insert(0, "explained", label)
    shares.columns = pd.Index([column.name for column in estimator.columns_])
    used = [column.name for column in estimator.used_columns_]
    return found.join(shares[used].add_prefix("contribution_"))


def _novelties(estimator: TableEstimator, features: pd.DataFrame) -> list[str]:
    found: dict[str, list[str]] = {}
    for name, counts in estimator.novelties(features).items():
        for novelty, count in counts.items():
            if count:
                found.setdefault(novelty, []).append(f"{name} ({count:,})")
    return [f"Rows with {novelty}: {', '.join(where)}." for novelty, where in found.items()]
