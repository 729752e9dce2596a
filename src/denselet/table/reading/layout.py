"""Find the table in a grid of cells: below the titles, above the footers."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise, repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from denselet.table.columns.cells import Mask, value_gaps
from denselet.table.columns.clues import Clues
from denselet.table.columns.dates import look_like_dates
from denselet.table.columns.frames import check_width
from denselet.table.columns.numbers import look_like_numbers, read_numbers
from denselet.table.columns.schema import Column
from denselet.table.names import respellings
from denselet.table.reading.options import ReadOptions

Row = list[str]
SAMPLE_ROWS = 100
REMARK = re.compile(r"\s*(#\s|\*+\s*\w|(notes?|sources?)\s*:|©|```|\x1a|\(?\d+ rows)", re.I)
_TOTAL = re.compile(
    r"((grand|overall) )?(total[es]?|totaal|sum|summ[ae]|gesamt(summe|ergebnis)?|合計|合计|итого)"
    r"( général| general| geral)?( \(.*\))?:?",
    re.I,
)
_SUBTOTAL = re.compile(r"sub-? ?total.*|.+ total", re.I)
_STATISTIC = re.compile(
    r"(average|avg|mean|median|min(imum)?|max(imum)?|count|std ?(dev)?):?", re.I
)
_RULE = re.compile(r"(:?-+:?)?")
_MAX_FOOTER_ROWS = 50
_ROWS_TO_SUM = 10
_LABEL_COLUMNS = 50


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
        named = known.intersection(first) or len(respellings(first, known)) > 1
        header = bool(named) or _is_header(first, below)
        if not header and titles and len(titles[-1]) > len(first) / 2 - 1 and len(first) <= 3:
            raise ValueError(
                f"{quote(titles[-1])} could be a title, or a header with too few names; "
                "pass --separator, or --no-header."
            )
        if not header:
            notes.append("Found no header, so columns are named 1, 2, ... (--header overrides).")
    if not header:
        return Layout(top, [""] * len(first))
    if len(below) > 2 and _is_subheader(below[0], below[1:]):
        top = filled[filled.index(top) + 1]
        if _repeats(first):
            notes.append(f"Joined two rows of names: {quote(first)} and {quote(below[0])}.")
            first = _joined(first, below[0])
        else:
            notes.append(f"Skipped a row of units: {quote(below[0])}.")
    elif _repeats(first) and titles and sum(map(bool, titles[-1])) > 1:
        notes[-1] = f"Joined two rows of names: {quote(titles[-1])} and {quote(first)}."
        first = _joined(titles[-1], first)
    elif _has_row_names(first, below):
        first = ["", *first]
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


def _repeats(names: Row) -> bool:
    return len(set(filter(None, names))) < sum(map(bool, names))


def _joined(groups: Row, names: Row) -> Row:
    """A group's title is written once, above the first of its columns."""
    joined, group = [], ""
    for above, name in zip(chain(groups, repeat("")), names, strict=False):
        group = above or group
        joined.append(f"{group} {name}".strip() if name else above)
    return joined


def _has_row_names(names: Row, below: list[Row]) -> bool:
    """R numbers the rows in a first column, and leaves its cell out of the header."""
    counted = (len(row) == len(names) + 1 and row[0] == str(n) for n, row in enumerate(below, 1))
    return len(names) > 1 and len(below) > 2 and all(counted) and any(row[-1] for row in below)


def _values_and_words(first: Row, below: list[Row]) -> tuple[Mask, Mask]:
    """Two grids, for `first` and a sample of the rows below it. A gap is in neither."""
    width = len(first)
    below = [(row + [""] * width)[:width] for row in below[: max(5, 20_000 // width)]]
    cells = [cell for row in (first, *below) for cell in row]
    values = are_values(cells).reshape(-1, width)
    gaps = value_gaps(pa.array(cells, pa.large_string())).reshape(-1, width)
    return values, ~values & ~gaps


def _is_subheader(first: Row, below: list[Row]) -> bool:
    """Whether a row holds units, more names or a rule, above columns of nothing but values."""
    values, words = _values_and_words(first, below)
    measured = np.asarray(values.any(0) & ~words[1:].any(0))
    if values[0].any() or not measured.any() or any(re.match(r"(?!1/)\d", cell) for cell in first):
        return False
    if not words[0].any():
        return all(map(_RULE.fullmatch, first))
    if measured[words[0]].all():
        return bool(measured.sum() > 1 or "" in first)
    return bool(
        measured.sum() > 1 and words[0][measured].all() and not any(_recur(first, below, words[0]))
    )


def _recur(first: Row, below: list[Row], among: Mask) -> list[bool]:
    """For some cells of a row, whether their columns have them again."""
    return [any(row[i : i + 1] == [first[i]] for row in below) for i in np.flatnonzero(among)]


def _is_header(first: Row, below: list[Row]) -> bool:
    """Whether the first row is unlike the rest."""
    values, words = _values_and_words(first, below)
    if not below:
        return not values.any()
    measured = values[1:].sum(0) > words[1:].sum(0)
    if (measured & words[0]).any():
        return True
    recurs = _recur(first, below, words[0])
    if not (measured & values[0]).any():
        return not recurs or 2 * sum(recurs) <= len(recurs)
    # Columns can be named by numbers: 0, 1, 2 or a run of years.
    names = [first[i] for i in np.flatnonzero(values[0])]
    if any(recurs) or len(names) < 2 or not all(map(str.isdecimal, names)):
        return False
    if words[0].any() and len(set(names)) > 1:
        names = list(dict.fromkeys(names))  # Each group of columns may have the same years.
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
    """Where the footers begin: remarks alone in their rows, and rows of totals."""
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
    leading = zip(
        *(cells.to_pylist() for cells in block[:body].columns[:_LABEL_COLUMNS]), strict=True
    )
    labels = [next(filter(None, row), "").strip() for row in leading]
    if (summary := _start_of_summary(block[:body], labels)) < body:
        end = summary
    firsts[:body] = labels
    notes.extend(f"Skipped a footer: {quote([cell])}." for cell in firsts[end:] if cell)
    return _end_of_content(block[:end])


def _start_of_summary(block: pa.Table, labels: Row) -> int:
    """Where the last rows turn to totals and averages. A row's label is its first filled cell."""
    start = len(labels)
    while start > 2 and _is_summary(labels[start - 1], labels[: start - 1]):
        start -= 1
    if any(map(_TOTAL.fullmatch, labels[start:])):
        if _SUBTOTAL.fullmatch(labels[start - 1]):
            raise ValueError(
                f"Expected one row for each case, but the table has subtotals such as "
                f"{labels[start - 1]!r}; delete those rows."
            )
        return start
    return len(labels) - _ends_in_sums(block)


def _is_summary(label: str, above: Row) -> bool:
    named = _TOTAL.fullmatch(label) or _STATISTIC.fullmatch(label)
    return not label or (bool(named) and label not in above)


def _ends_in_sums(block: pa.Table) -> bool:
    """Whether the last row has no label, and only numbers as large as all those above together."""
    last = [(column[-1].as_py() or "").strip() for column in block.columns]
    filled = [place for place, cell in enumerate(last) if cell]
    if len(block) < _ROWS_TO_SUM or last[0] or not are_values([last[i] for i in filled]).all():
        return False
    sums = 0
    for place in filled:
        with suppress(ValueError):  # An ambiguous spelling is for the typist to refuse.
            numbers = read_numbers(block[place], Column("", "number"), Clues(separator=","))[0]
            above, total = numbers[:-1], numbers[-1]
            # A long table's early rows have gone by, so its total may be larger.
            reached = total >= 0.999 * np.nansum(above) and total > 2 * np.nanmax(above, initial=0)
            sums += bool(reached and (above > 0).sum() >= _ROWS_TO_SUM // 2)
    return 2 * sums > len(filled)
