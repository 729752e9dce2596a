"""Find the table in a grid of cells: below the titles, above the footers."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from denselet.table.columns.cells import Mask, value_gaps
from denselet.table.columns.dates import look_like_dates
from denselet.table.columns.frames import check_width
from denselet.table.columns.numbers import look_like_numbers
from denselet.table.reading.options import ReadOptions

Row = list[str]
SAMPLE_ROWS = 100
REMARK = re.compile(r"\s*(#\s|\*+\s*\w|(notes?|sources?)\s*:|©|```|\(?\d+ rows)", re.I)
_TOTAL = re.compile(r"(grand )?totals?:?|sum", re.I)
_MAX_FOOTER_ROWS = 50


@dataclass(frozen=True)
class Layout:
    start: int  # The number of rows above the data.
    names: Row  # Blank where the file gives none.


def find_layout(
    rows: Sequence[Row], options: ReadOptions, expected: Collection[str], notes: list[str]
) -> Layout:
    """Look for titles and a header in a file's first rows. A model `expected` some names."""
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = [place for place in range(options.skip_rows or 0, len(rows)) if any(rows[place])]
    if not filled:
        raise ValueError("The file is empty; expected a header and rows.")
    check_width(max(map(len, rows)))
    known = {name for name in expected if not name.isdigit()}
    top = filled[0]
    if options.skip_rows is None:
        top = filled[_count_titles([rows[place] for place in filled], known)]
    titles = [rows[place] for place in filled if place < top]
    notes.extend(f"Skipped a title: {quote(row)}." for row in titles)

    first, below = rows[top], [rows[place] for place in filled if place > top]
    header = options.header
    if header is None:
        header = bool(known.intersection(first)) or _is_header(first, below)
        if not header and titles and len(titles[-1]) > len(first) / 2 - 1 and len(first) <= 3:
            raise ValueError(
                f"{quote(titles[-1])} could be a title, or a header with too few names; "
                "pass --separator, or --no-header."
            )
        if not header:
            notes.append("Found no header, so columns are named 1, 2, ... (--header overrides).")
    if not header:
        return Layout(top, [""] * len(first))
    if len(below) > 2 and _is_units(below[0], below[1:]):
        notes.append(f"Skipped a row of units: {quote(below[0])}.")
        top = filled[filled.index(top) + 1]
    return Layout(top + 1, first)


def quote(row: Row) -> str:
    text = ", ".join(filter(None, row))
    return repr(text if len(text) <= 60 else text[:57] + "...")


def are_values(cells: Sequence[str]) -> Mask:
    text = pa.array(cells, pa.large_string())
    return look_like_numbers(text) | look_like_dates(text)


def _count_titles(rows: list[Row], known: set[str]) -> int:
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    sizes = [sum(map(bool, row)) for row in rows]
    usual = sorted(sizes)[len(sizes) // 2]
    for place, row in enumerate(rows[:-1]):
        spans = len(row) >= width and bool(row[-1]) and not REMARK.match(row[0])
        if spans or known.intersection(row):
            return place
        if sizes[place] > max(1, usual / 2) and not REMARK.match(row[0]):
            following = rows[place + 1]
            above_header = len(row) != len(following) == width and not are_values(following).any()
            if not (above_header and are_values(rows[-1]).any()):
                return place
        elif are_values(row[:1]).any() and len(row) == width:
            return place  # A sparse row of data.
    return len(rows) - 1 if sizes[-1] > 1 and not are_values(rows[-1]).any() else 0


def _values_and_words(first: Row, below: list[Row]) -> tuple[Mask, Mask]:
    """Two grids, for `first` and a sample of the rows below it. A gap is in neither."""
    width = len(first)
    below = [(row + [""] * width)[:width] for row in below[: max(5, 20_000 // width)]]
    cells = [cell for row in (first, *below) for cell in row]
    values = are_values(cells).reshape(-1, width)
    gaps = value_gaps(pa.array(cells, pa.large_string())).reshape(-1, width)
    return values, ~values & ~gaps


def _is_units(first: Row, below: list[Row]) -> bool:
    """Whether a row has no value, and has words only above columns of nothing but values."""
    values, words = _values_and_words(first, below)
    measured = np.asarray(values.any(0) & ~words[1:].any(0))
    fitting = words[0].any() and measured[words[0]].all() and not values[0].any()
    return bool(fitting and measured.sum() > 1 and not any(c[:1].isdigit() for c in first))


def _is_header(first: Row, below: list[Row]) -> bool:
    """Whether the first row is unlike the rest."""
    values, words = _values_and_words(first, below)
    if not below:
        return not values.any()
    measured = values[1:].sum(0) > words[1:].sum(0)
    if (measured & words[0]).any():
        return True
    recurs = [any(row[i : i + 1] == [first[i]] for row in below) for i in np.flatnonzero(words[0])]
    if not (measured & values[0]).any():
        return not recurs or 2 * sum(recurs) <= len(recurs)
    # Columns can be named by numbers: 0, 1, 2 or a run of years.
    names = [first[i] for i in np.flatnonzero(values[0])]
    if any(recurs) or len(names) < 2 or not all(map(str.isdecimal, names)):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(names)}
    years = all(1800 < int(name) < 2200 for name in names) and steps <= {1, 5, 10}
    counts = names[0] == "0" or (names[0] == "1" and len(names) > 3)
    return years or (counts and steps == {1} and first not in below)


def as_block(rows: Sequence[Row], width: int) -> pa.Table:
    """Rows of equal width as Arrow text, with nulls for blanks."""
    columns = zip(*rows, strict=True) if rows else [()] * width
    arrays = [pa.array([cell or None for cell in cells], pa.large_string()) for cells in columns]
    return pa.table(arrays, names=list(map(str, range(width))))


def data_rows(
    blocks: Iterable[pa.Table], layout: Layout, keep_empty: bool, notes: list[str]
) -> Iterator[pa.Table]:
    """The blocks without footers, repeated headers and empty rows.

    With `keep_empty`, empty rows between others stay, so that predictions line up with them.
    """
    dropped: Counter[str] = Counter()

    def tidy(block: pa.Table) -> pa.Table:
        unwanted = {"repeated header": _rows_of(block, layout.names)}
        if not any(layout.names) or len(layout.names) == 1:
            unwanted.clear()
        if not keep_empty and block.num_columns > 1:
            unwanted["empty row"] = _empty(block)
        dropped.update({what: int(rows.sum()) for what, rows in unwanted.items()})
        rows = np.logical_or.reduce([np.zeros(len(block), bool), *unwanted.values()])
        return block.filter(~rows) if rows.any() else block

    held = as_block([], len(layout.names))  # Rows that may turn out to be the last.
    for block in blocks:
        held = pa.concat_tables([held, block])
        sure = max(0, _end_of_content(held) - _MAX_FOOTER_ROWS - SAMPLE_ROWS)
        if sure:
            yield tidy(held[:sure])
            held = held[sure:]
    end = _end_of_data(held[: _end_of_content(held)], notes)
    dropped["empty row"] += int(_empty(held[end:]).sum())
    yield tidy(held[:end])
    notes.extend(f"Skipped {n:,} {what}{'s' * (n > 1)}." for what, n in dropped.items() if n)


def _rows_of(block: pa.Table, row: Row) -> Mask:
    """The rows that equal `row`."""
    rows = np.ones(len(block), bool)
    for text, cell in zip(block.itercolumns(), row, strict=True):
        if not rows.any():
            break
        candidates = pc.ascii_trim_whitespace(text if rows.all() else text.filter(rows))
        rows[rows] = pc.equal(candidates, cell).fill_null(not cell)
    return rows


def _empty(block: pa.Table) -> Mask:
    return _rows_of(block, [""] * block.num_columns)


def _end_of_content(block: pa.Table) -> int:
    if len(block) and not _empty(block[-1:])[0]:
        return len(block)
    return int(np.flatnonzero(~_empty(block)).max(initial=-1)) + 1


def _end_of_data(block: pa.Table, notes: list[str]) -> int:
    """Where the footers begin: remarks alone in their rows, and a row of totals."""
    if block.num_columns == 1 or not len(block):
        return len(block)
    firsts = [(cell or "").strip() for cell in block[0].to_pylist()]
    alone = _empty(block.remove_column(0))
    body = int(np.flatnonzero(~alone).max(initial=-1)) + 1
    if not body:
        return len(block)
    values = are_values(firsts)
    longest = max(len(cell.split()) for cell in firsts[:body])
    end = len(block)
    for place in range(body, len(block)):
        cell = firsts[place]
        prose = REMARK.match(cell) or len(cell.split()) > longest + 1
        set_apart = place > body and not firsts[place - 1]
        if cell and not values[place] and (prose or set_apart or values[:body].mean() > 0.9):
            end = place
            break
    totals = [place for place in range(body) if _TOTAL.fullmatch(firsts[place])]
    if body > 2 and totals == [body - 1]:
        end = body - 1
    notes.extend(f"Skipped a footer: {quote([cell])}." for cell in firsts[end:] if cell)
    return _end_of_content(block[:end])
