"""Keep a table's rows of data, and drop its footers, totals and repeated headers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from denselet.table.columns.cells import Mask
from denselet.table.columns.clues import Clues
from denselet.table.columns.numbers import read_numbers
from denselet.table.columns.schema import Column
from denselet.table.reading.layout import (
    REMARK,
    SAMPLE_ROWS,
    Layout,
    Row,
    are_values,
    as_block,
    quote,
)

_TOTAL = re.compile(
    r"((grand|overall) )?(total[es]?|totaal|sum|summ[ae]|gesamt(summe|ergebnis)?|合計|合计|итого)"
    r"( général| general| geral)?( \(.*\))?:?",
    re.I,
)
_SUBTOTAL = re.compile(r"sub-? ?total.*|.+ total", re.I)
_STATISTIC = re.compile(
    r"(average|avg|mean|median|min(imum)?|max(imum)?|count|std ?(dev)?):?", re.I
)
_OPENS_SUMMARY = re.compile(rf"{_TOTAL.pattern}|(average|avg|mean|median):?", re.I)
_MAX_FOOTER_ROWS = 50
_FEWEST_SUMMED = 4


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
    whole = True
    for block in blocks:
        held = pa.concat_tables([held, block])
        sure = max(0, _end_of_content(held) - _MAX_FOOTER_ROWS - SAMPLE_ROWS)
        if sure:
            yield tidy(held[:sure])
            held, whole = held[sure:], False
    end = _end_of_data(held[: _end_of_content(held)], whole, notes)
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


def _end_of_data(block: pa.Table, whole: bool, notes: list[str]) -> int:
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
    leading = next(cells for cells in block[:body].columns if cells.null_count < body)
    labels = [(cell or "").strip() for cell in leading.to_pylist()]
    if (summary := _start_of_summary(block[:body], labels, whole)) < body:
        end = summary
    firsts[:body] = [label or "(totals)" for label in labels]
    notes.extend(f"Skipped a footer: {quote([cell])}." for cell in firsts[end:] if cell)
    return _end_of_content(block[:end])


def _start_of_summary(block: pa.Table, labels: Row, whole: bool) -> int:
    """Where the last rows turn to totals and averages."""
    start = len(labels)
    while start > 2 and _is_summary(labels[start - 1], labels[: start - 1]):
        start -= 1
    if not any(map(_TOTAL.fullmatch, labels[start:])):
        return len(labels) - (not labels[-1] and _ends_in_sums(block, whole))
    if _SUBTOTAL.fullmatch(labels[start - 1]):
        raise ValueError(
            f"Expected one row for each case, but the table has subtotals such as "
            f"{labels[start - 1]!r}; delete those rows."
        )
    # Above the total, a row may be Max's, or may only lack its first cell.
    return next(i for i in range(start, len(labels)) if _OPENS_SUMMARY.fullmatch(labels[i]))


def _is_summary(label: str, above: Row) -> bool:
    named = _TOTAL.fullmatch(label) or _STATISTIC.fullmatch(label)
    return not label or (bool(named) and label not in above)


def _ends_in_sums(block: pa.Table, whole: bool) -> bool:
    """Whether the last row holds its columns' sums. Unless `whole`, early rows have gone by."""
    last = [(column[-1].as_py() or "").strip() for column in block.columns]
    filled = [place for place, cell in enumerate(last) if cell and not _TOTAL.fullmatch(cell)]
    if len(block) < _FEWEST_SUMMED or not are_values([last[i] for i in filled]).all():
        return False
    sums = 0
    for place in filled:
        with suppress(ValueError):  # An ambiguous spelling is for the typist to refuse.
            numbers = read_numbers(block[place], Column("", "number"), Clues(separator=","))[0]
            above, total = numbers[:-1], numbers[-1]
            seen = np.nansum(above)
            fits = abs(total - seen) <= abs(seen) / 1000 if whole else total >= seen
            sums += bool(fits and total > 1.2 * np.nanmax(above, initial=0) > 0)
    return 2 * sums > len(filled)
