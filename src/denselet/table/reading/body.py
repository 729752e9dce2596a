"""Keep a table's rows of data, and drop its footers, totals and repeated headers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from denselet.table.columns.cells import Mask
from denselet.table.reading.layout import (
    REMARK,
    SAMPLE_ROWS,
    Layout,
    Row,
    are_values,
    as_block,
    quote,
    row_at,
    trimmed,
)
from denselet.table.reading.options import ReadOptions
from denselet.table.reading.sums import TOTAL_WORDS
from denselet.table.reading.totals import Totals

_TOTAL = re.compile(
    rf"((grand|overall) )?({TOTAL_WORDS})( général| general| geral)?( \(.*\))?:?", re.I
)
_SUBTOTAL = re.compile(r"sub-? ?total.*|.+ total", re.I)
_STATISTIC = re.compile(
    r"(average|avg|mean|median|min(imum)?|max(imum)?|count|std ?(dev)?):?", re.I
)
OPENS_SUMMARY = re.compile(rf"{_TOTAL.pattern}|(average|avg|mean|median):?", re.I)
_MAX_FOOTER_ROWS = 50


def data_rows(
    blocks: Iterable[pa.Table],
    layout: Layout,
    options: ReadOptions,
    predicting: bool,
    notes: list[str],
) -> Iterator[pa.Table]:
    """The blocks without totals, footers, repeated headers and empty rows.

    When `predicting`, the output must line up with the input, so whatever might be data stays.
    """
    dropped: Counter[str] = Counter()
    footers: list[str] = []
    totals, example = Totals(notes), ""
    width, skippable = len(layout.names), dict[str, Row]()
    if width > 1 and any(layout.names):
        skippable["repeated header"] = layout.names
    if width > 1 and not predicting:
        skippable["empty row"] = [""] * width

    def tidy(block: pa.Table, sums: Mask) -> pa.Table:
        unwanted = sums
        for what, row in skippable.items():
            found = _rows_of(block, row)
            dropped[what] += int(found.sum())
            unwanted = unwanted | found
        return block.filter(~unwanted) if unwanted.any() else block

    held, summed = as_block([], width), 0  # Rows that may turn out to be the last.
    for block, following in pairwise(chain(blocks, [None])):
        held = pa.concat_tables([held, block])
        count = len(held)
        if following is not None:
            count = max(0, _end_of_content(held) - _MAX_FOOTER_ROWS - SAMPLE_ROWS)
        sums = np.zeros(count, bool) if options.keep_totals else totals.find(held, count)
        count = len(sums)
        if sums.any():
            summed += int(sums.sum())
            example = example or quote(row_at(held, int(sums.argmax())))
        if following is None:
            count = _end_of_data(held, sums, predicting or options.keep_totals, footers)
            dropped["empty row"] += int(_empty(held[count:]).sum())
        yield tidy(held[:count], sums[:count])
        held = held[count:]
    notes.extend(footers)
    if summed:
        what = f"{summed:,} totals of other rows, such as" if summed > 1 else "a row of totals:"
        notes.append(f"Skipped {what} {example} (--keep-totals overrides).")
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


def _end_of_data(block: pa.Table, sums: Mask, predicting: bool, notes: list[str]) -> int:
    """Where the footers begin: remarks alone in their rows, and a summary of the table."""
    end = content = _end_of_content(block)
    if block.num_columns > 1 and (body := _end_of_content(block.remove_column(0))):
        top = max(0, body - _MAX_FOOTER_ROWS - SAMPLE_ROWS)
        end = top + _start_of_summary(block[top:body], sums[top:body], predicting)
        if end == body:
            end = top + _start_of_remarks(block[top:content], body - top, predicting)
    footers = (row_at(block, index) for index in range(end, content) if not sums[index])
    notes.extend(f"Skipped a footer: {quote(row)}." for row in footers if any(row))
    return len(block) if predicting and end == content else _end_of_content(block[:end])


def _start_of_remarks(block: pa.Table, body: int, predicting: bool) -> int:
    """Below the `body`, rows have only a first cell. Where do those turn from data to remarks?"""
    firsts = trimmed(block[0])
    values = are_values(firsts)
    longest = max(len(cell.split()) for cell in firsts[:body])
    for position in range(body, len(block)):
        cell = firsts[position]
        prose = len(cell.split()) > longest + 1
        set_apart = position > body and not firsts[position - 1]
        misplaced = set_apart or values[:body].mean() > 0.9
        likely = (prose and misplaced) if predicting else (prose or misplaced)
        if cell and not values[position] and (likely or REMARK.match(cell)):
            return position
    return len(block)


def _start_of_summary(block: pa.Table, sums: Mask, predicting: bool) -> int:
    """Where the last rows turn to totals and averages. Labels mark those that are no sums."""
    labels = trimmed(next(text for text in block.columns if text.null_count < len(block)))
    empty, start = _empty(block), len(block)

    def is_summary(index: int) -> bool:
        label = labels[index]
        named = _TOTAL.fullmatch(label) or _STATISTIC.fullmatch(label) or not (label or predicting)
        above = (labels[i] for i in np.flatnonzero(~(empty | sums)[:index]))
        return bool(sums[index] or empty[index] or (named and label not in above))

    while start > 2 and is_summary(start - 1):
        start -= 1
    rows = range(start, len(block))
    if predicting or not any(_TOTAL.fullmatch(labels[i]) for i in rows):
        return next((i for i in rows if sums[i]), len(block))
    if _SUBTOTAL.fullmatch(labels[start - 1]):
        raise ValueError(
            f"Expected one row for each case, but the table has subtotals such as "
            f"{labels[start - 1]!r} that are not the sums of their rows; delete them."
        )
    # Above the total, a row may be Max's, or may only lack its first cell.
    return next(i for i in rows if sums[i] or OPENS_SUMMARY.fullmatch(labels[i]))
