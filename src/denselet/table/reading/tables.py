"""From a file's blocks of cells to typed frames."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from denselet.table.columns.cells import as_series
from denselet.table.columns.clues import Clues
from denselet.table.columns.frames import as_frame, unique_names
from denselet.table.columns.inference import check_types, first_rows, infer
from denselet.table.columns.parsing import read_column
from denselet.table.columns.schema import Column
from denselet.table.names import respellings, some
from denselet.table.reading.files import Source, name_of, naming, sources_of
from denselet.table.reading.formats import open_cells
from denselet.table.reading.options import ReadOptions
from denselet.table.reading.sampling import Reservoir, rows_in_memory

_DEFAULTS = ReadOptions()
_ROWS_PER_THREAD = 50_000
_ROWS_PER_CHUNK = 100_000
_CELLS_PER_CHUNK = 4_000_000
# A missing value would turn integers into floats, in which long IDs lose digits.
_NULLABLE = {pa.bool_(): pd.BooleanDtype()} | {
    pa.type_for_alias(name.lower()): pd.api.types.pandas_dtype(name)
    for name in (f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))
}


@dataclass(frozen=True)
class Table:
    """A file, or a chunk or sample of it. The frame's index counts the file's data rows from 0."""

    frame: pd.DataFrame
    columns: list[Column]
    notes: list[str]  # What was skipped or assumed, for the user.
    written: dict[str, pd.Series]  # Untouched cells of the columns asked for; a blank is NaN.
    # Why a column is left as text. It is an error only to use one.
    unreadable: dict[str, str] = field(default_factory=dict)
    lengths: Sequence[int] = ()  # The rows in each file. The frame may be a sample of them.

    def starting_at(self, row: int) -> Self:
        index = pd.RangeIndex(row, row + len(self.frame))
        written = {name: cells.set_axis(index) for name, cells in self.written.items()}
        return replace(self, frame=self.frame.set_axis(index), written=written)

    def require_readable(self, names: Iterable[str] | None = None) -> Self:
        for name in self.frame.columns if names is None else names:
            if name in self.unreadable:
                raise ValueError(self.unreadable[name])
        return self


def read_table(
    path: str | os.PathLike[str],
    *,
    types: Mapping[str, str] | None = None,
    columns: Sequence[Column] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read a file as the commands do. `options` are the fields of `ReadOptions`.

    `types` overrides the kind of some columns; `columns` is a model's schema to follow.
    What was skipped or assumed is listed in the frame's `attrs["notes"]`.
    """
    table = read(path, ReadOptions(**options), types=types, columns=columns)
    if table.notes:
        table.frame.attrs["notes"] = table.notes
    return table.frame


def read(
    path: str | os.PathLike[str],
    options: ReadOptions = _DEFAULTS,
    *,
    types: Mapping[str, str] | None = None,
    columns: Sequence[Column] | None = None,
    as_written: Collection[str] = (),
) -> Table:
    """Read all of a file, a folder or a pattern. See `read_chunks`."""
    reader = _Reader(options, columns, types, as_written)
    return _draw(path, reader, lambda width: Reservoir(sys.maxsize, 0)).require_readable()


def read_sample(
    path: Source | str,
    options: ReadOptions = _DEFAULTS,
    *,
    types: Mapping[str, str] | None = None,
    target: str | None = None,
    seed: int = 0,
) -> Table:
    """All of a small table, or a uniform sample of a large one with every class of `target`.

    Cells are drawn before they are typed, so the order of the rows has no say in a column's kind.
    """
    reader = _Reader(options, None, types, [target] if target else [])
    most = (lambda width: sys.maxsize) if isinstance(path, pd.DataFrame) else rows_in_memory
    return _draw(path, reader, lambda width: Reservoir(most(width), seed, target))


def read_chunks(
    path: Source | str,
    options: ReadOptions = _DEFAULTS,
    columns: Sequence[Column] | None = None,
    rows_per_chunk: int = _ROWS_PER_CHUNK,
    *,
    types: Mapping[str, str] | None = None,
    as_written: Collection[str] = (),
    predicting: bool = True,
) -> Iterator[Table]:
    """Read one file a chunk at a time. Each note comes once, with the chunk that raised it.

    Without `columns`, the first chunk decides each column's kind. With them, the file's other
    columns are text, unless `types` names them. Names that the file lacks are left to the caller.
    Every row that may be data is then kept too, unless `predicting` is false.
    """
    if rows_per_chunk < 1:
        raise ValueError(f"Expected at least 1 row a chunk, got {rows_per_chunk}.")
    reader = _Reader(options, columns, types, as_written)
    chunks = reader.cells(Path(path) if isinstance(path, str) else path, rows_per_chunk, predicting)
    return (reader.table(cells).require_readable() for cells in chunks)


def _draw(
    path: Source | str | os.PathLike[str],
    reader: "_Reader",
    reservoir_for: Callable[[int], Reservoir],
) -> Table:
    files, reservoir, names, ends = sources_of(path), None, set[str](), [0]
    for file in files:
        with naming(file, files):
            for cells in reader.cells(file, _ROWS_PER_CHUNK, predicting=True):
                reservoir, names = reservoir or reservoir_for(len(cells)), names or set(cells)
                if odd := sorted(names.symmetric_difference(cells)):
                    raise ValueError(
                        f"Expected the same columns as in {name_of(files[0])}, "
                        f"but only one of the two has {some(odd)}."
                    )
                chunk = pd.DataFrame(cells, copy=False)
                start = reservoir.offered
                reservoir.offer(chunk.set_axis(pd.RangeIndex(start, start + len(chunk))))
        assert reservoir
        ends.append(reservoir.offered)
    assert reservoir
    return replace(reader.table(reservoir.take()), lengths=np.diff(ends).tolist())


class _Reader:
    """Reads cells and types them, keeping to what earlier chunks have settled."""

    def __init__(
        self,
        options: ReadOptions,
        columns: Sequence[Column] | None,
        types: Mapping[str, str] | None,
        as_written: Collection[str],
    ) -> None:
        self.options, self.types, self.as_written = options, types or {}, as_written
        self.unstated = None if columns is None else "text"
        self.known = {
            column.name: replace(column, missing=(*column.missing, *options.missing))
            for column in columns or ()
        }
        self.clues = Clues(options.decimal, options.day_first, options.missing)
        self.notes: list[str] = []
        self.leading: str | None = None  # The column that stands where row numbers usually do.
        self.padding: set[str] = set()  # Columns with no name, in a file that names others.
        self.respelt: dict[str, str] = {}  # The model's name for a column, by the file's.
        self.unreadable: dict[str, str] = {}
        self.started = False

    def cells(self, path: Source, rows: int, predicting: bool) -> Iterator[dict[str, pd.Series]]:
        if isinstance(path, pd.DataFrame):
            yield self._of_frame(as_frame(path).reset_index(drop=True))
            return
        expected = list(self.known) if predicting else []
        with open_cells(path.expanduser(), self.options, expected, self.notes) as source:
            given = [name.strip() for name in source.names]
            names = unique_names(given)
            check_types(self.types, names, path.name)
            renamed = [(old, new) for old, new in zip(given, names, strict=True) if old != new]
            self.notes += [f"Renamed a repeated column {a!r} to {b!r}." for a, b in renamed if a]
            self.padding = {new for old, new in renamed if any(given) and not old} - {*self.known}
            self.respelt = respellings(names, self.known)
            self.notes += [f"Took the column {a!r} for {b!r}." for a, b in self.respelt.items()]
            names = [self.respelt.get(name, name) for name in names]
            self.leading = names[0] if len(names) > 2 else None
            self.clues.separator = self.clues.separator or source.separator
            self.clues.quotes_na |= source.quotes_na
            rows = min(rows, _CELLS_PER_CHUNK // max(len(names), 1))
            empty = True
            for cells in _chunks(source.blocks, names, rows):
                empty = False
                yield cells
        if empty:
            raise ValueError(f"{path.name} has no rows of data.")

    def _of_frame(self, frame: pd.DataFrame) -> dict[str, pd.Series]:
        check_types(self.types, list(frame.columns), "The frame")
        if not frame.size:
            raise ValueError(
                f"Expected some rows and columns, but the frame's shape is {frame.shape}."
            )
        self.leading = frame.columns[0] if frame.shape[1] > 2 else None
        return {name: frame[name] for name in frame.columns}

    def table(self, cells: dict[str, pd.Series]) -> Table:
        index = next(iter(cells.values())).index
        if not self.started:
            self.started = True
            self.padding = {name for name in self.padding if cells[name].isna().all()}
            self.clues.neighbours = first_rows(cells.values())
        for name in self.padding:
            if cells.pop(name).notna().any():
                raise ValueError(f"Column {name} has no name, but has values after row {index[0]}.")
        asked = {name: self.respelt.get(name, name) for name in self.as_written}
        written = {name: cells[own] for name, own in asked.items() if own in cells}
        typed = dict.fromkeys(cells)
        with ThreadPoolExecutor(min(pa.cpu_count(), 1 + len(index) // _ROWS_PER_THREAD)) as threads:
            results = threads.map(partial(self._column, cells), list(typed))
            for name, (parsed, remarks) in zip(typed, results, strict=True):
                typed[name] = parsed
                self.notes += remarks
        pa.default_memory_pool().release_unused()
        notes = list(dict.fromkeys(self.notes))
        self.notes.clear()
        columns = [self.known[name] for name in typed]
        return Table(pd.DataFrame(typed, copy=False), columns, notes, written, self.unreadable)

    def _column(self, cells: dict[str, pd.Series], name: str) -> tuple[pd.Series, list[str]]:
        values = cells.pop(name)  # Each column's text is freed as soon as it is typed.
        if name in self.known:
            return read_column(values, self.known[name], self.clues)
        stated, leads = self.types.get(name, self.unstated), name == self.leading
        try:
            column, parsed, notes = infer(values, stated, self.clues, leads)
        except ValueError as error:
            self.unreadable[name] = str(error)
            column, parsed, notes = infer(values, "text", self.clues, leads)
        if not stated and column.kind == "number" and (run := _unbroken_count(parsed)) is not None:
            kind = infer(run, None, self.clues, leads).column.kind
            column = replace(column, kind="id", holds="number") if kind == "id" else column
        self.known[name] = column
        return parsed, notes


def _unbroken_count(numbers: pd.Series) -> pd.Series | None:
    """If a sample's numbers count the table's rows, the same with none skipped."""
    values, rows = numbers.to_numpy(), numbers.index
    offset = values[0] - rows[0]
    if values[-1] - rows[-1] != offset or not (values - rows.to_numpy() == offset).all():
        return None
    return pd.Series(offset + np.arange(len(numbers)), name=numbers.name)


def _chunks(
    blocks: Iterable[pa.Table], names: list[str], rows: int
) -> Iterator[dict[str, pd.Series]]:
    """Regroup blocks into chunks of `rows`. The last comes only once the file has ended."""
    held: list[pa.Table] = []
    start = 0

    def take(count: int) -> dict[str, pd.Series]:
        whole = pa.concat_tables(held)
        held[:] = [whole[count:]] if count < len(whole) else []
        index = pd.RangeIndex(start, start + count)
        arrays = zip(names, whole[:count].columns, strict=True)
        return {name: _series(cells, index, name) for name, cells in arrays}

    for block in blocks:
        held.append(block)
        while sum(map(len, held)) > rows:
            yield take(rows)
            start += rows
    if names and (rest := sum(map(len, held))):
        yield take(rest)


def _series(cells: pa.ChunkedArray, index: pd.Index, name: str) -> pd.Series:
    if pa.types.is_large_string(cells.type) or pa.types.is_string(cells.type):
        return as_series(cells, index, name)
    values: pd.Series = cells.to_pandas(types_mapper=_NULLABLE.get, date_as_object=False)
    return values.set_axis(index).rename(name)
