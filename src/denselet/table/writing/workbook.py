"""Write a table as an Excel workbook, in which text stays text."""

import io
import math
import tempfile
import traceback
from collections.abc import Iterable
from datetime import datetime
from itertools import chain
from typing import Any, BinaryIO

import pandas as pd
import xlsxwriter

from denselet.table.columns.cells import as_text

MAX_ROWS, MAX_COLUMNS, MAX_CELL = 1_048_575, 16_384, 32_767  # The header takes one more row.
_EXACT_BELOW = 10**15  # Excel keeps 15 digits.
_DATES = (pd.Timestamp("1900-03-01"), pd.Timestamp("9999-12-31 23:59:59"))
_COLUMN_WIDTH = 18  # Too narrow a column shows a date as ####.


def write_workbook(first: pd.DataFrame, rest: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    _check(first.shape[1], MAX_COLUMNS, "columns")
    frames, count = [], 0
    for frame in chain([first], rest):  # Writing is slow, so know first that the rows will fit.
        _check(count := count + len(frame), MAX_ROWS, "rows")
        frames.append(frame)
    rows = (zip(*(_cells(values) for _, values in f.items()), strict=True) for f in frames)
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        settings["default_date_format"] = "yyyy-mm-dd hh:mm:ss"
        try:
            with xlsxwriter.Workbook(packed := io.BytesIO(), settings) as book:
                sheet = book.add_worksheet()
                sheet.add_write_handler(str, _write_text)
                sheet.set_column(0, first.shape[1] - 1, _COLUMN_WIDTH)
                sheet.freeze_panes(1, 0)
                for position, row in enumerate(chain([map(str, first.columns)], *rows)):
                    sheet.write_row(position, 0, row)
        except xlsxwriter.exceptions.FileCreateError as error:
            (cause,) = error.args
            traceback.clear_frames(cause.__traceback__)  # Closes the half-made zip, quietly.
            raise cause from None
    file.write(packed.getbuffer())


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(
            f"A sheet holds up to {limit:,} {what}, but this table has more; "
            "write a .csv or .parquet file."
        )


def _cells(values: pd.Series) -> list[Any]:
    """Numbers, truths and dates that Excel can hold as they are, and all else as text."""
    if values.dtype.kind not in "biufM":
        return list(as_text(values).to_pylist())
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        values = values.dt.tz_convert(None)
    cells = zip(values.tolist(), values.isna(), strict=True)
    return [None if blank else cell if _fits(cell) else str(cell) for cell, blank in cells]


def _fits(cell: Any) -> bool:
    if isinstance(cell, datetime):
        return _DATES[0] <= cell <= _DATES[1]
    return math.isfinite(cell) if isinstance(cell, float) else bool(abs(cell) < _EXACT_BELOW)


def _write_text(sheet: Any, row: int, column: int, text: str, *_: object) -> Any:
    """Left to itself, XlsxWriter makes formulas and links of some texts, and markup of others."""
    _check(len(text), MAX_CELL, "characters in a cell")
    if text.startswith("<r>"):
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text)
