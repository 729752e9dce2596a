"""Predict the rows of files, a chunk at a time and in order.

This takes the model without its estimator, as importing scikit-learn would double a short run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from denselet.table import cluster
from denselet.table.drift import OUT_OF_RANGE, Findings, Tally
from denselet.table.encoding import Raw
from denselet.table.explanation.shapley import BASELINE, shapley_values
from denselet.table.model import TableModel
from denselet.table.names import require_columns, some
from denselet.table.reading import ReadOptions, read_chunks
from denselet.table.reading.files import find_files, naming


class _Chunk(NamedTuple):
    results: pd.DataFrame
    notes: list[str]
    tally: Tally


@dataclass(frozen=True)
class _Request:
    model: TableModel
    files: list[Path]
    options: ReadOptions
    keep: Sequence[str]
    interval: float | None
    explain: bool


class FilePredictions:
    """A row of predictions for each row at `path`. Its `summary` grows as it is read."""

    def __init__(
        self,
        model: TableModel,
        path: Path,
        options: ReadOptions,
        keep: Sequence[str] = (),
        interval: float | None = None,
        explain: bool = False,
    ) -> None:
        model.head.columns(model.run(np.empty((0, 0))), interval, explain)  # Refuse these early.
        files = [file.absolute() for file in find_files(path)]
        self._request = _Request(model, files, options, keep, interval, explain)
        self.rows = 0
        self._notes: dict[str, None] = {}
        self._tally = Tally()

    def summary(self) -> dict[str, Any]:
        model = self._request.model
        drift = Findings.of(model.monitor, self._tally)
        return {
            "rows": self.rows,
            "notes": [*self._notes, *drift.notes],
            "warnings": [*model.warnings, *drift.warnings],
            "drift": drift.figures,
        }

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for results, notes, tally in self._chunks():
            self.rows += len(results)
            self._notes |= dict.fromkeys(notes)
            self._tally += tally
            yield results

    def _chunks(self) -> Iterator[_Chunk]:
        request, files = self._request, self._request.files
        if cluster.is_local():
            for file in files:
                yield from _predict_chunks(request, file)
            return
        at_once = cluster.capacity()  # A worker sends back a whole file's predictions.
        for start in range(0, len(files), at_once):
            for pieces in cluster.parallel_map(
                _predict_file, request, files[start : start + at_once]
            ):
                yield from pieces


def _predict_file(request: _Request, file: Path) -> list[_Chunk]:
    return list(_predict_chunks(request, file))


def _predict_chunks(request: _Request, file: Path) -> Iterator[_Chunk]:
    encoder, monitor, keep = request.model.encoder, request.model.monitor, request.keep
    needed = [used.name for used in encoder.columns]
    with naming(file, request.files):
        for table in read_chunks(file, request.options, encoder.columns, as_written=keep):
            lacking = [name for name in keep if name not in table.written]
            require_columns([*needed, *lacking], list(table.frame.columns), file.name)
            raw = encoder.raw(table.frame)
            results = _results(request, raw).set_axis(table.frame.index)
            if monitor.reference:
                results[OUT_OF_RANGE] = monitor.far_rows(raw)
            if clashes := [name for name in keep if name in results]:
                raise ValueError(f"Cannot keep {some(clashes)}, as the predictions use that name.")
            kept = pd.DataFrame({name: table.written[name] for name in keep}, results.index)
            yield _Chunk(kept.join(results), table.notes, monitor.tally(raw, table.frame))


def _results(request: _Request, raw: Raw) -> pd.DataFrame:
    model = request.model
    results = model.head.columns(model.run(raw), request.interval, request.explain)
    if not request.explain:
        return results
    baselines, shares = shapley_values(model, raw)
    names = [f"contribution_{column.name}" for column in model.encoder.columns]
    return results.assign(**{BASELINE: baselines}).join(pd.DataFrame(shares, columns=names))
