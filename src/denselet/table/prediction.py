"""Predict the rows of files, a chunk at a time and in order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from denselet.table import cluster
from denselet.table.estimators import TableEstimator, TableRegressor
from denselet.table.evaluation import Novelties, count_novelties, novelty_notes
from denselet.table.explanation import BASELINE
from denselet.table.names import require_columns, some
from denselet.table.reading import ReadOptions, read_chunks
from denselet.table.reading.files import find_files, naming
from denselet.table.scores import Predictions


class _Piece(NamedTuple):
    results: pd.DataFrame
    notes: list[str]
    novelties: Novelties


@dataclass(frozen=True)
class _Request:
    estimator: TableEstimator
    files: list[Path]
    options: ReadOptions
    keep: Sequence[str]
    interval: float | None
    explain: bool


class Forecast:
    """A row of predictions for each row at `path`. `rows` and `notes` grow as it is read."""

    def __init__(
        self,
        estimator: TableEstimator,
        path: Path,
        options: ReadOptions,
        keep: Sequence[str] = (),
        interval: float | None = None,
        explain: bool = False,
    ) -> None:
        if interval is not None and not isinstance(estimator, TableRegressor):
            raise ValueError("--interval is for models of numbers. This one gives probabilities.")
        files = [file.absolute() for file in find_files(path)]
        self._request = _Request(estimator, files, options, keep, interval, explain)
        self.rows = 0
        self._notes: dict[str, None] = {}
        self._novelties: Novelties = Counter()

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *novelty_notes(self._novelties)]

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for results, notes, novelties in self._pieces():
            self.rows += len(results)
            self._notes |= dict.fromkeys(notes)
            self._novelties += novelties
            yield results

    def _pieces(self) -> Iterator[_Piece]:
        request, files = self._request, self._request.files
        if cluster.is_local():
            for file in files:
                yield from _predict_chunks(request, file)
            return
        at_once = cluster.capacity()  # A worker sends back a whole file's predictions.
        for start in range(0, len(files), at_once):
            for pieces in cluster.spread(_predict_file, request, files[start : start + at_once]):
                yield from pieces


def _predict_file(request: _Request, file: Path) -> list[_Piece]:
    return list(_predict_chunks(request, file))


def _predict_chunks(request: _Request, file: Path) -> Iterator[_Piece]:
    estimator, keep = request.estimator, request.keep
    needed = [*(used.name for used in estimator.used_columns_), *keep]
    with naming(file, request.files):
        for table in read_chunks(file, request.options, estimator.used_columns_, as_written=keep):
            require_columns(needed, list(table.frame.columns), file.name)
            results = _results(request, table.frame).set_axis(table.frame.index)
            if clashes := [name for name in keep if name in results]:
                raise ValueError(f"Cannot keep {some(clashes)}, as the predictions use that name.")
            kept = pd.DataFrame({name: table.written[name] for name in keep}, results.index)
            yield _Piece(kept.join(results), table.notes, count_novelties(estimator, table.frame))


def _results(request: _Request, features: pd.DataFrame) -> pd.DataFrame:
    estimator = request.estimator
    predictions = Predictions.of(estimator, features)
    results = pd.DataFrame({"prediction": predictions.values})
    if predictions.probabilities is not None:
        results = results.join(predictions.probabilities.add_prefix("probability_"))
    if request.interval is not None:
        results[["low", "high"]] = estimator.predict_interval(features, request.interval)
    if request.explain:
        results = results.join(_explanations(estimator, features, predictions))
    return results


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
