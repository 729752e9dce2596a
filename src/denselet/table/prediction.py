"""Predict the rows of files, a chunk at a time and in order.

This takes the model without its estimator, as importing scikit-learn would double a short run.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from denselet.table import cluster
from denselet.table.heads import Numbers
from denselet.table.model import TableModel
from denselet.table.names import require_columns, some
from denselet.table.novelties import Novelties, count_novelties, novelty_notes
from denselet.table.reading import ReadOptions, read_chunks
from denselet.table.reading.files import find_files, naming


class _Piece(NamedTuple):
    results: pd.DataFrame
    notes: list[str]
    novelties: Novelties


@dataclass(frozen=True)
class _Request:
    model: TableModel
    files: list[Path]
    options: ReadOptions
    keep: Sequence[str]
    interval: float | None
    explain: bool


class Forecast:
    """A row of predictions for each row at `path`. `rows` and `notes` grow as it is read."""

    def __init__(
        self,
        model: TableModel,
        path: Path,
        options: ReadOptions,
        keep: Sequence[str] = (),
        interval: float | None = None,
        explain: bool = False,
    ) -> None:
        if interval is not None and not isinstance(model.head, Numbers):
            raise ValueError("--interval is for models of numbers. This one gives probabilities.")
        files = [file.absolute() for file in find_files(path)]
        self._request = _Request(model, files, options, keep, interval, explain)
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
    encoder, keep = request.model.encoder, request.keep
    needed = [used.name for used in encoder.columns]
    with naming(file, request.files):
        for table in read_chunks(file, request.options, encoder.columns, as_written=keep):
            lacking = [name for name in keep if name not in table.written]
            require_columns([*needed, *lacking], list(table.frame.columns), file.name)
            results = _results(request, table.frame).set_axis(table.frame.index)
            if clashes := [name for name in keep if name in results]:
                raise ValueError(f"Cannot keep {some(clashes)}, as the predictions use that name.")
            kept = pd.DataFrame({name: table.written[name] for name in keep}, results.index)
            yield _Piece(kept.join(results), table.notes, count_novelties(encoder, table.frame))


def _results(request: _Request, features: pd.DataFrame) -> pd.DataFrame:
    model, head = request.model, request.model.head
    raw = model.encoder.raw(features)
    if isinstance(head, Numbers):
        scores = model.run(raw)[:, 0]
        results = pd.DataFrame({"prediction": head.decode(scores)})
        if request.interval is not None:
            results[["low", "high"]] = head.interval(scores, request.interval)
    else:
        chances, labels = model.predict(raw), head.label_array
        results = pd.DataFrame(chances, columns=labels).add_prefix("probability_")
        results.insert(0, "prediction", labels[head.decide(chances)])
        if request.explain:
            results["explained"] = labels[1] if len(labels) == 2 else results["prediction"]
    return results.join(_contributions(model, features)) if request.explain else results


def _contributions(model: TableModel, features: pd.DataFrame) -> pd.DataFrame:
    from denselet.table.explanation import BASELINE, explain

    names = [column.name for column in model.encoder.columns]
    shares = explain(model, features, names).reset_index(drop=True)
    baseline = shares.pop(BASELINE).to_frame()
    return baseline.join(shares.set_axis(names, axis=1).add_prefix("contribution_"))
