"""A sheet of a workbook, as one block in which numbers, dates and durations keep their types."""

import pickle
import subprocess
import sys
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_rowcol_to_cell

from denselet.table.columns.cells import Text, among, cast, spell
from denselet.table.columns.numbers import proven_mark
from denselet.table.names import some
from denselet.table.reading import bombs
from denselet.table.reading.body import OPENS_SUMMARY, data_rows
from denselet.table.reading.layout import SAMPLE_ROWS, Row, as_block, find_layout
from denselet.table.reading.options import ReadOptions

_LOADER = Path(__file__).with_name("sheet_loader.py")
_DURATIONS = (time, timedelta)
_TYPES = (pa.int64(), pa.float64(), pa.timestamp("us"))


class Sheet(NamedTuple):
    """Positions are a row and a column of the sheet, from 0."""

    name: str
    names: list[str]  # Of all the workbook's sheets.
    corner: tuple[int, int]  # Where `cells` begin.
    merged: list[tuple[tuple[int, int], tuple[int, int]]]
    uncalculated: list[tuple[int, int]]
    cells: list[list[Any]]


def read_sheet(
    path: Path, options: ReadOptions, expected: Collection[str], notes: list[str]
) -> tuple[Row, pa.Table]:
    """The names of the columns, and the rows of data."""
    sheet = _load(path, options.sheet)
    if not options.sheet and len(sheet.names) > 1:
        notes.append(f"Read sheet {sheet.name!r} of {some(sheet.names)} (--sheet overrides).")
    # The empty rows on top count as skipped ones.
    above = min(sheet.corner[0], options.skip_rows or 0)
    rows = [list(map(_spell, row)) for row in sheet.cells]
    head = [Row()] * above + rows[: (options.skip_rows or 0) + SAMPLE_ROWS]
    layout = find_layout(head, options, expected, notes)
    start, width = max(layout.start - above, 0), len(layout.names)
    _fill_merged(sheet, rows, start, bool(expected))
    blocks = data_rows([as_block(rows[start:], width)], layout, options, bool(expected), notes)
    block = pa.concat_tables(blocks)
    _check_formulas(sheet, rows, range(start - any(layout.names), start + len(block)))
    columns = [
        _typed(text, [row[index] for row in sheet.cells[start:]], options.decimal)
        for index, text in enumerate(block.columns)
    ]
    return layout.names, pa.table(columns, names=block.column_names)


def _fill_merged(sheet: Sheet, rows: list[Row], start: int, predicting: bool) -> None:
    """Repeat a merged value down its column, in the rows of data, which begin at `start`."""
    top, left = sheet.corner
    # A row with nothing of its own only makes the one above it taller.
    own = [predicting or any(row) for row in rows] if sheet.merged else []
    for (first, column), (last, _) in sheet.merged:
        first, column = first - top, column - left
        if start <= first < len(rows) and 0 <= column < len(rows[first]):
            for index in range(first + 1, min(last - top + 1, len(rows))):
                if own[index]:
                    rows[index][column] = rows[first][column]


def _check_formulas(sheet: Sheet, rows: list[Row], table: range) -> None:
    """A formula needs no result in a title, or in a last row of totals."""
    for row, column in sheet.uncalculated:
        index = row - sheet.corner[0]
        below = rows[index] if table.stop <= index < len(rows) else []
        if index >= table.start and not any(OPENS_SUMMARY.match(cell) for cell in below):
            raise ValueError(
                f"Expected a value in cell {xl_rowcol_to_cell(row, column)} of sheet "
                f"{sheet.name!r}, got a formula that was never calculated; open the workbook in "
                "Excel or LibreOffice, recalculate it and save it, or write values instead."
            )


def _duration(cell: time | timedelta) -> timedelta:
    """A time of day is the time since midnight."""
    return datetime.combine(datetime.min, cell) - datetime.min if isinstance(cell, time) else cell


def _spell(cell: object) -> str:
    if not isinstance(cell, _DURATIONS):
        return spell(cell)
    length = _duration(cell)
    hours, rest = divmod(abs(length), timedelta(hours=1))
    return f"{'-' * (length.days < 0)}{hours}{str(rest).removeprefix('0')}"


def _load(path: Path, sheet: str | None) -> Sheet:
    bombs.check_workbook(path)
    allowed = bombs.memory_allowed(path)
    command = [sys.executable, "-P", "-Xutf8", str(_LOADER), str(path), str(allowed)]
    done = subprocess.run([*command, sheet or ""], capture_output=True)
    if not done.returncode:
        return Sheet(*pickle.loads(done.stdout))
    said = done.stderr.decode(errors="replace").strip()
    if any(sign in said for sign in ("memory allocation", "MemoryError", "Cell limit")):
        raise ValueError(
            f"Cell limit reached: {path.name} may take {allowed >> 20:,} MiB of memory, but needs "
            "more; delete any stray cells far from the table, or save it as CSV."
        )
    reason = said.rpartition("\n")[2] or "it is damaged."
    raise ValueError(f"Cannot read the workbook {path.name}: {reason}")


def _typed(cells: Text, stored: list[Any], decimal: str | None) -> pa.ChunkedArray:
    """Undo the spelling of the cells that were not `stored` as text, or make it match theirs."""
    is_text = among(cells, {cell for cell in stored if type(cell) is str})
    if not is_text.any():
        if durations := {_spell(c): _duration(c) for c in stored if isinstance(c, _DURATIONS)}:
            found = pc.index_in(cells, pa.array(durations, pa.large_string()))
            if found.null_count == cells.null_count:
                return pc.take(pa.array(durations.values(), pa.duration("us")), found)
        for kind in _TYPES:
            with suppress(pa.ArrowInvalid):
                return cast(cells, kind)
    elif (decimal or proven_mark(cells.filter(is_text))) == ",":
        return pc.if_else(is_text, cells, pc.replace_substring(cells, ".", ","))
    return cells
