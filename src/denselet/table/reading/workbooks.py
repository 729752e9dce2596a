"""A sheet of a workbook, as one block in which numbers and dates keep their types."""

import pickle
import subprocess
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from denselet.table.columns.cells import Text, among, cast, spell
from denselet.table.columns.numbers import proven_mark
from denselet.table.names import some
from denselet.table.reading import bombs
from denselet.table.reading.body import data_rows
from denselet.table.reading.layout import SAMPLE_ROWS, Row, as_block, find_layout
from denselet.table.reading.options import ReadOptions

_LOADER = Path(__file__).with_name("sheet_loader.py")
_TYPES = (pa.int64(), pa.float64(), pa.timestamp("us"))


def read_sheet(
    path: Path, options: ReadOptions, expected: Collection[str], notes: list[str]
) -> tuple[Row, pa.Table]:
    """The names of the columns, and the rows of data."""
    sheet, sheets, top, cells = _load(path, options.sheet)
    if not options.sheet and len(sheets) > 1:
        notes.append(f"Read sheet {sheet!r} of {some(sheets)} (--sheet overrides).")
    above = min(top, options.skip_rows or 0)  # The empty rows on top count as skipped ones.
    rows = [list(map(spell, row)) for row in cells]
    head = [Row()] * above + rows[: (options.skip_rows or 0) + SAMPLE_ROWS]
    layout = find_layout(head, options, expected, notes)
    start, width = layout.start - above, len(layout.names)
    blocks = data_rows([as_block(rows[start:], width)], layout, bool(expected), notes)
    texts = [{row[i] for row in cells[start:] if type(row[i]) is str} for i in range(width)]
    block = pa.concat_tables(blocks)
    columns = [_typed(*pair, options.decimal) for pair in zip(block.columns, texts, strict=True)]
    return layout.names, pa.table(columns, names=block.column_names)


def _load(path: Path, sheet: str | None) -> Any:
    bombs.check_workbook(path)
    allowed = bombs.memory_allowed(path)
    command = [sys.executable, "-P", "-Xutf8", str(_LOADER), str(path), str(allowed)]
    done = subprocess.run([*command, sheet or ""], capture_output=True)
    if not done.returncode:
        return pickle.loads(done.stdout)
    said = done.stderr.decode(errors="replace").strip()
    if any(sign in said for sign in ("memory allocation", "MemoryError", "Cell limit")):
        raise ValueError(
            f"Cell limit reached: {path.name} may take {allowed >> 20:,} MiB of memory, but needs "
            "more; delete any stray cells far from the table, or save it as CSV."
        )
    reason = said.rpartition("\n")[2] or "it is damaged."
    raise ValueError(f"Cannot read the workbook {path.name}: {reason}")


def _typed(cells: Text, texts: set[str], decimal: str | None) -> pa.ChunkedArray:
    """Undo the spelling of the cells that were not among the `texts`, or make it match theirs."""
    is_text = among(cells, texts)
    if not is_text.any():
        for kind in _TYPES:
            with suppress(pa.ArrowInvalid):
                return cast(cells, kind)
    elif (decimal or proven_mark(cells.filter(is_text))) == ",":
        return pc.if_else(is_text, cells, pc.replace_substring(cells, ".", ","))
    return cells
