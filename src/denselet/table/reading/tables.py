"""From a file's blocks of cells to typed frames."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from denselet.table.columns.cells import as_series
from denselet.table.columns.clues import Clues
from denselet.table.columns.frames import unique_names
from denselet.table.columns.inference import check_types, first_rows, infer
from denselet.table.columns.parsing import parse
from denselet.table.columns.schema import Column
from denselet.table.reading.formats import open_source
from denselet.table.reading.options import ReadOptions

_DEFAULTS = ReadOptions()
_ROWS_PER_THREAD = 50_000


@dataclass(frozen=True)
class Table:
    """A file, or one chunk of it. The frame's index counts the file's data rows from 0."""

    frame: pd.DataFrame
    columns: list[Column]
    notes: list[str]  # What was skipped or assumed, for the user.
    written: dict[str, pd.Series]  # Untouched cells of the columns asked for; a blank is NaN.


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
    """Read a whole file. See `read_chunks`."""
    [table] = read_chunks(path, options, columns, None, types=types, as_written=as_written)
    return table


def read_chunks(
    path: str | os.PathLike[str],
    options: ReadOptions = _DEFAULTS,
    columns: Sequence[Column] | None = None,
    rows_per_chunk: int | None = 100_000,
    *,
    types: Mapping[str, str] | None = None,
    as_written: Collection[str] = (),
) -> Iterator[Table]:
    """Read a file a chunk at a time. Each note comes once, with the chunk that raised it.

    Without `columns`, the first chunk decides each column's kind. With them, the file's other
    columns are text, unless `types` names them. Names that the file lacks are left to the caller.
    """
    if rows_per_chunk is not None and rows_per_chunk < 1:
        raise ValueError(f"Expected at least 1 row a chunk, got {rows_per_chunk}.")
    notes: list[str] = []
    types, start = types or {}, 0
    known = {
        column.name: replace(column, missing=(*column.missing, *options.missing))
        for column in columns or ()
    }
    with open_source(Path(path).expanduser(), options, list(known), notes) as source:
        given = [name.strip() for name in source.names]
        names = unique_names(given)
        check_types(types, names, Path(path).name)
        notes.extend(
            f"Renamed a repeated column {old!r} to {new!r}."
            for old, new in zip(given, names, strict=True)
            if old and old != new
        )
        unnamed = {new for old, new in zip(given, names, strict=True) if not old}
        padding: set[str] = set()
        clues = Clues(options.decimal, options.day_first, options.missing, source.separator)

        def type_column(cells: dict[str, pd.Series], name: str) -> tuple[pd.Series, list[str]]:
            values = cells.pop(name)  # Each column's text is freed as soon as it is typed.
            if name in known:
                return _follow(values, known[name], clues)
            stated = types.get(name, None if columns is None else "text")
            known[name], parsed = infer(values, stated, clues, name == names[0] and len(names) > 2)
            return parsed, []

        for cells in _chunks(source.blocks, names, rows_per_chunk):
            if not start:
                padding = {n for n in unnamed - {*known} if any(given) and cells[n].isna().all()}
                # A copy, as a slice would keep all of the text alive.
                sample = {name: values.iloc[:1000] for name, values in cells.items()}
                clues.neighbours = [
                    pa.concat_arrays(pa.chunked_array(text).chunks)
                    for text in first_rows(pd.DataFrame(sample))
                ]
            rows = len(cells[names[0]])
            for name in padding:
                if cells.pop(name).notna().any():
                    raise ValueError(
                        f"Column {name} has no name, but has values after row {start}."
                    )
            written = {name: cells[name] for name in as_written if name in cells}
            typed = dict.fromkeys(cells)
            with ThreadPoolExecutor(min(pa.cpu_count(), 1 + rows // _ROWS_PER_THREAD)) as threads:
                results = threads.map(partial(type_column, cells), list(typed))
                for name, (parsed, remarks) in zip(typed, results, strict=True):
                    typed[name] = parsed
                    notes.extend(remarks)
            start += rows
            pa.default_memory_pool().release_unused()
            frame = pd.DataFrame(typed, copy=False)
            yield Table(frame, [known[name] for name in typed], notes.copy(), written)
            notes.clear()
    if not start:
        raise ValueError(f"{Path(path).name} has no rows of data.")


def _follow(values: pd.Series, column: Column, clues: Clues) -> tuple[pd.Series, list[str]]:
    parsed, notes = parse(values, column, clues), []
    if column.kind == "boolean" and parsed.hasnans:
        strays = parse(values[parsed.isna()], replace(column, kind="text")).dropna()
        if len(strays):
            notes.append(
                f"Column {column.name!r} holds yes or no, so {strays.iloc[0]!r} is read as a gap "
                f"({len(strays):,} such in all)."
            )
    return parsed, notes


def _chunks(
    blocks: Iterable[pa.Table], names: list[str], rows: int | None
) -> Iterator[dict[str, pd.Series]]:
    """Regroup blocks into chunks of `rows`. The last comes only once the file has ended."""
    held: list[pa.Table] = []
    start = 0

    def take(count: int) -> dict[str, pd.Series]:
        whole = pa.concat_tables(held)
        held[:] = [whole[count:]] if count < len(whole) else []
        index = pd.RangeIndex(start, start + count)
        arrays = zip(names, whole[:count].columns, strict=True)
        return {name: _series(cells, index).rename(name) for name, cells in arrays}

    for block in blocks:
        held.append(block)
        while rows and sum(map(len, held)) > rows:
            yield take(rows)
            start += rows
    if names and (rest := sum(map(len, held))):
        yield take(rest)


def _series(cells: pa.ChunkedArray, index: pd.Index) -> pd.Series:
    if pa.types.is_large_string(cells.type) or pa.types.is_string(cells.type):
        return as_series(cells, index)
    # As floats, which integers with gaps would become, long IDs lose digits.
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    values: pd.Series = cells.to_pandas(types_mapper=nullable.get, date_as_object=False)
    return values.set_axis(index)
