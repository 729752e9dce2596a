"""Find where a table begins in a grid of cells: its titles, its header and its units."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, repeat

import numpy as np
import pyarrow as pa

from denselet.table.columns.cells import Mask, are_missing
from denselet.table.columns.dates import look_like_dates
from denselet.table.columns.frames import check_width
from denselet.table.columns.numbers import NO_NUMBER, look_like_numbers, units_of
from denselet.table.names import respellings
from denselet.table.reading.options import ReadOptions

Row = list[str]
SAMPLE_ROWS = 100
REMARK = re.compile(r"\s*(#\s|\*+\s*\w|(notes?|sources?)\s*:|©|```|\x1a|\(?\d+ rows)", re.I)
_RULE = re.compile(r"(:?-{3,}:?)?")
_MEASURE = (
    r"(1|[kcmµμndMG]?(m|g|s|[lL]|W|Wh|V|A|Hz|Pa|J|N|B|mol|bar)|h|min|d|t|K|hPa|ha|ft|in|lbs?|mph"
    r"|rpm|pp[mb]|[bh]?hp|sq ?ft|(day|year|hour)s?|EUR|USD|GBP|CHF|JPY|[$€£¥%]|°[CF]?)\^?[23²³]?"
)
_UNIT = re.compile(rf"|-+|\[.*\]|\({_MEASURE}(/{_MEASURE})*\)|(?!1$){_MEASURE}(/{_MEASURE})*")
_LABEL = re.compile(rf"{_UNIT.pattern}|\(.*\)|(?i:int|float|double|num)\w*")


@dataclass(frozen=True)
class Layout:
    start: int  # The number of rows above the data.
    names: Row  # Blank where the file gives none.


def find_layout(
    rows: Sequence[Row], options: ReadOptions, expected: Collection[str], notes: list[str]
) -> Layout:
    """Look for titles and a header in a file's first rows.

    If a model `expected` some names, a row is skipped only if it cannot be one to predict.
    """
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = [
        position for position in range(options.skip_rows or 0, len(rows)) if any(rows[position])
    ]
    if not filled:
        raise ValueError("The file is empty; expected a header and rows.")
    check_width(max(map(len, rows)))
    known = {name for name in expected if not name.isdigit()}
    top = filled[0]
    if options.skip_rows is None:
        top = filled[_count_titles([rows[position] for position in filled], known)]
    titles = [rows[position] for position in filled if position < top]

    first, below = rows[top], [rows[position] for position in filled if position > top]
    header = options.header
    if header is None:
        named = known.intersection(first) or len(respellings(first, known)) > 1
        # Blank names become "1", "2", ..., so a row with blanks could pass for the model's header.
        nameless = bool(expected) and not known and not {*expected} & {*first} and "" in first
        header = bool(named) or (not nameless and _is_header(first, below))
        doubtful = titles and len(titles[-1]) > len(first) / 2 - 1 and len(first) <= 3
        if not header and doubtful and not (expected and len(titles[-1]) == len(first)):
            raise ValueError(
                f"{quote(titles[-1])} could be a title, or a header with too few names; "
                "pass --separator, or --no-header."
            )
        if not header:
            notes.append("Found no header, so columns are named 1, 2, ... (--header overrides).")
    if not header and expected:
        top = _first_possible_row(rows, options.skip_rows or 0, top)
    notes.extend(
        f"Skipped a title: {quote(rows[position])}." for position in filled if position < top
    )
    if not header:
        return Layout(top, [""] * len(first))
    second = below[0] if below else []
    subheader = len(below) > 2 and _is_subheader(second, below[1:], _repeats(first))
    joins = subheader and _repeats(first)
    if expected:  # Words where numbers belong, such as "tbd", do not prove that a row is no data.
        joins = _repeats(first) and bool(known.intersection(_joined(first, second)) - {*first})
        subheader &= all(_UNIT.fullmatch(cell) or _RULE.fullmatch(cell) for cell in second)
    if joins or subheader:
        top = filled[filled.index(top) + 1]
        if joins:
            notes.append(f"Joined two rows of names: {quote(first)} and {quote(second)}.")
            first = _joined(first, second)
        else:
            notes.append(f"Skipped a row of units: {quote(second)}.")
    elif titles and sum(map(bool, titles[-1])) > 1 and _tells_apart(titles[-1], first):
        notes[-1] = f"Joined two rows of names: {quote(titles[-1])} and {quote(first)}."
        first = _joined(titles[-1], first)
    elif _has_row_names(first, below):
        first = ["", *first]
    return Layout(top + 1, first)


def quote(row: Row) -> str:
    text = ", ".join(filter(None, row))
    return repr(text if len(text) <= 60 else text[:57] + "...")


def trimmed(cells: Iterable[pa.Scalar]) -> Row:
    return [(cell.as_py() or "").strip() for cell in cells]


def row_at(block: pa.Table, index: int) -> Row:
    return trimmed(text[index] for text in block.columns)


def are_values(cells: Sequence[str]) -> Mask:
    text = pa.array(cells, pa.large_string())
    return look_like_numbers(text) | look_like_dates(text)


def _count_titles(rows: list[Row], known: set[str]) -> int:
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    sizes = [sum(map(bool, row)) for row in rows]
    usual = sorted(sizes)[len(sizes) // 2]
    for position, row in enumerate(rows[:-1]):
        spans = len(row) >= width and bool(row[-1]) and not REMARK.match(row[0])
        if spans or known.intersection(row):
            return position
        if sizes[position] > max(1, usual / 2) and not REMARK.match(row[0]):
            following = rows[position + 1]
            above_header = len(row) != len(following) == width and not are_values(following).any()
            if not (above_header and are_values(rows[-1]).any()):
                return position
        elif are_values(row[:1]).any() and len(row) == width:
            return position  # A sparse row of data.
    return len(rows) - 1 if sizes[-1] > 1 and not are_values(rows[-1]).any() else 0


def _first_possible_row(rows: list[Row], start: int, top: int) -> int:
    """With no header to mark the start, any row of the table's width may be sparse data."""
    width = len(rows[top])
    while top > start:
        row = rows[top - 1] or [""]
        if len(row) != width or (REMARK.match(row[0]) and not any(row[1:])):
            break
        top -= 1
    return top


def _repeats(names: Row) -> bool:
    return len(set(filter(None, names))) < sum(map(bool, names))


def _tells_apart(groups: Row, names: Row) -> bool:
    return _repeats(names) and not _repeats(_joined(groups, names))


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
    """Two grids, for `first` and a sample of the rows below it. A missing value is in neither."""
    width = len(first)
    below = [(row + [""] * width)[:width] for row in below[: max(5, 20_000 // width)]]
    cells = pa.array(chain(first, *below), pa.large_string())
    units = units_of(cells).reshape(-1, width)
    # 5 kg is a value above 7 kg, but 2B and 08:00 can name columns of bare numbers.
    alike = (units == units[-1]) & (units != NO_NUMBER) & bool(below)
    values = (units == "") | alike | look_like_dates(cells).reshape(-1, width)
    return values, ~values & ~are_missing(cells).reshape(-1, width)


def _is_subheader(first: Row, below: list[Row], names_repeat: bool) -> bool:
    """Whether a row holds units, more names or a rule, above columns of nothing but values."""
    if any(re.match(r"(?!1/)\d", cell) for cell in first):
        return False
    values, words = _values_and_words(first, below)
    measured = np.asarray(values.any(0) & ~words[1:].any(0))
    if values[0].any() or not measured.any():
        return False
    if not words[0].any():
        return all(map(_RULE.fullmatch, first))
    if measured[words[0]].all():
        return bool(measured.sum() > 1 or "" in first)
    names = {first[i] for i in np.flatnonzero(measured & words[0])}
    # In "west,tbd,ask" above "north,50,2", the two words may be stray cells in a row of data.
    texts = np.flatnonzero(words[0] & ~measured).tolist()
    capitals = {(i, cell[:1].isupper()) for row in below for i, cell in enumerate(row) if cell}
    fits = all((i, first[i][0].isupper()) in capitals for i in texts)
    if fits and len(names) < 3 and not (names_repeat or any(map(_LABEL.fullmatch, names))):
        return False
    return bool(1 < len(names) == measured.sum() and not any(_recur(first, below, words[0])))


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
