"""Find a table's totals and subtotals by their arithmetic, a block of rows at a time.

Subtotals form a chain, each the sum of the rows since the last, so their evidence (`sums.py`) adds
up. The chain with the most is taken if that reaches `_PROOF`. A lone total is a chain of one.
"""

import heapq
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from denselet.table.columns.cells import Mask, Text, are_missing, matches
from denselet.table.columns.clues import Clues
from denselet.table.columns.numbers import (
    find_unit,
    plain_numbers,
    proven_mark,
    read_numbers,
    with_point,
)
from denselet.table.columns.schema import Column
from denselet.table.reading.layout import SAMPLE_ROWS, quote, row_at
from denselet.table.reading.sums import Floats, Rows, Sum, near

_SIGNS = "$€£¥₹% \xa0"  # Trimming the commonest is quicker than reading each cell.
_PROOF = 12  # Bits.
_AT_THE_EDGE = 7  # Bits for being the first or the last row.
_DOUBT = -2  # Bits for a row below a subtotal that could be a total or data.
_COLUMNS_SEARCHED = 100
_MOST_COLUMNS = 20
_MOST_COLUMNS_IF_LONG = 5  # Each is parsed twice, here and for its type.
_MOST_DOUBTS = 4  # Matches with negative evidence that are followed from one row.
_MOST_LEVELS = 5
_MOST_GROUPS = 200  # In a total of subtotals, unless it covers the whole table.
_DOUBTFUL_REACH = 1000  # Rows after which a chain with negative evidence is given up.


@dataclass(frozen=True)
class _Chain:
    """Totals that follow one another. The latest are the rows from `start` to `end`."""

    weight: float
    start: int
    end: int
    table: Sum  # Of all the data above them.
    subtotal: Floats
    earlier: "_Chain | None" = None

    def links(self) -> Iterator["_Chain"]:
        link = self
        while link.earlier:
            yield link
            link = link.earlier


class Totals:
    """Follows one table from its first block to its last."""

    def __init__(self, notes: list[str]) -> None:
        self._notes = notes
        self._columns: dict[int, Column] = {}  # Those to add up.
        self._restart()

    def _restart(self) -> None:
        self._nothing = Sum.of(np.zeros((len(self._columns), 0)))
        self._group = self._table = self._nothing  # The data since the last total, and all of it.
        self._subtotals: deque[Floats] = deque(maxlen=_MOST_GROUPS)
        self._opening: Rows | None = None  # Its first row has been taken for the table's total.

    def find(self, block: pa.Table, count: int) -> Mask:
        """Which of the first `count` rows are totals. If those are all, the table ends here.

        The mask runs on to the end of a run of totals. The next block begins where it stops.
        """
        last = count == len(block)
        if first := not self._table.rows:
            most = _MOST_COLUMNS if last else _MOST_COLUMNS_IF_LONG
            self._columns = dict(islice(_numeric_columns(block), most))
        if not self._columns or not count:
            return np.zeros(count, bool)
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            texts = map(block.column, self._columns)
            numbers = np.array(list(threads.map(_numbers, texts, self._columns.values())))
        with np.errstate(all="ignore"):
            if first:
                found = self._from_the_top(block, numbers, count)
                return self._above_groups(block, numbers) if last and not found.any() else found
            found = self._follow(Rows(block, numbers), count)
            if last and self._opening and not _is_grand_total(self._opening, 0, self._table):
                raise ValueError(
                    "Expected the first row to be data or a total, but it dwarfs the rows below "
                    f"and is not their sum: {quote(row_at(self._opening.block, 0))}; "
                    "delete it, or move it down if it is data."
                )
        return found

    def _from_the_top(self, block: pa.Table, numbers: Floats, count: int) -> Mask:
        rows = Rows(block, numbers)
        self._restart()
        if count > 2 and (np.abs(rows.values).argmax(1) == 0).any():
            found = self._follow(Rows(block[1:], numbers[:, 1:]), count - 1)
            # In a long table the proof comes only at the end, too late to drop the row.
            dwarfs = np.abs(rows.values[:, 0]) > np.abs(self._table.total) / 2
            dwarfs &= np.abs(rows.values[:, 0]) > 10 * self._table.largest
            likely = count < len(block) and 2 * dwarfs.sum() >= rows.filled[:, 0].sum() > 0
            if likely or _is_grand_total(rows, 0, self._table):
                self._opening = rows
                return np.append(True, found)
            self._restart()
        return self._follow(rows, count)

    def _above_groups(self, block: pa.Table, numbers: Floats) -> Mask:
        """Subtotals that head their groups, unless they are the branches of an outline."""
        backwards = block.take(np.arange(len(block))[::-1])
        found = self._from_the_top(backwards, numbers[:, ::-1], len(block))[::-1]
        blanks = (np.asarray(text.is_null()) for text in block.columns)
        if found.sum() > 1 and any(b[~found].all() and not b[found].all() for b in blanks):
            self._notes.append(
                f"Kept rows that add up the rows below them, as they alone name their groups, "
                f"such as {quote(row_at(block, int(found.argmax())))}."
            )
            return np.zeros_like(found)
        return found

    def _follow(self, rows: Rows, count: int) -> Mask:
        """Mark the totals that stand below their rows, and add up the rest."""
        found, start = np.zeros(len(rows.block), bool), 0
        last = count == len(rows.block)
        for link in reversed(list(self._best_chain(rows, last).links())):
            if link.start >= count:
                break
            found[link.start : link.end], start = True, link.end
            self._subtotals.append(link.subtotal)
            self._group, self._table = self._nothing, link.table
        if last and self._subtotals and start < (final := rows.end - 1):
            # A grand total needs no subtotal before it.
            table = self._table + Sum.of(rows.values[:, start:final])
            if _is_grand_total(rows, final, table):
                found[final], self._table = True, table
                return found
        rest = Sum.of(rows.values[:, start:count])
        self._group, self._table = self._group + rest, self._table + rest
        return found[: max(start, count)]

    def _best_chain(self, rows: Rows, last: bool) -> _Chain:
        """A longest-path search, in which a node is the row at which a group starts."""
        best = root = _Chain(_PROOF * bool(self._subtotals), 0, 0, self._table, self._group.total)
        chains, starts = {0: root}, [0]
        while starts:
            chain = chains.pop(heapq.heappop(starts))
            if chain.weight > best.weight:
                best = chain
            if chain.weight <= best.weight - _PROOF:
                continue
            for longer in self._next_links(chain, rows, last):
                if longer.end not in chains:
                    heapq.heappush(starts, longer.end)
                if longer.end not in chains or longer.weight > chains[longer.end].weight:
                    chains[longer.end] = longer
        return best if best.weight >= _PROOF else root

    def _next_links(self, chain: _Chain, rows: Rows, last: bool) -> Iterator[_Chain]:
        start, doubts = chain.end, 0
        carried = self._nothing if start else self._group
        stop = rows.end if chain.weight >= 0 else min(rows.end, start + _DOUBTFUL_REACH)
        for index in rows.candidates(start, stop, carried.total, final=last and not start):
            own = Sum.of(rows.values[:, start:index])
            weight = rows.weigh(index, group := carried + own)
            ends = last and index + 1 == rows.end
            if weight == -np.inf or (weight < 0 and doubts >= _MOST_DOUBTS and not ends):
                continue
            doubts += weight < 0
            table = chain.table + own
            link = _Chain(chain.weight + weight, index, index + 1, table, group.total, chain)
            for run in self._with_higher_totals(link, rows, last and weight > 0):
                bonus = _AT_THE_EDGE * (last and run.end == rows.end)
                yield replace(run, weight=run.weight + bonus)
            if weight >= _PROOF:
                return

    def _with_higher_totals(self, link: _Chain, rows: Rows, averaged: bool) -> Iterator[_Chain]:
        """`link`, and then with each total of subtotals that follows it.

        If the table may be `averaged`, a last row of its columns' means counts as one.
        """
        yield link
        table = link.table
        earlier = [earlier.subtotal for earlier in islice(link.links(), _MOST_GROUPS)]
        sums = np.cumsum([*earlier, *reversed(self._subtotals)][:_MOST_GROUPS], axis=0)
        sums = np.vstack([table.total, sums])
        # Only the columns that this total adds up can tell: not IDs, say.
        total = rows.values[:, link.start]
        summed = near(total, link.subtotal) | (rows.filled[:, link.start] & (total == 0))
        for end in range(link.end, min(link.end + _MOST_LEVELS, rows.end)):
            row = rows.values[:, end]
            close = sums[2 * (near(row, sums) & summed).sum(1) >= max(summed.sum(), 1)]
            weight = max((rows.weigh(end, replace(table, total=s)) for s in close), default=-np.inf)
            means = near(row, table.total / table.rows)[rows.filled[:, end]]
            if weight >= 0 and (np.abs(row) > table.largest)[summed].any():
                gain = 0.1
            elif weight >= _DOUBT or (averaged and end + 1 == rows.end and means.all()):
                gain = _DOUBT  # It could be data, so only the rest of the chain can tell.
            else:
                return
            yield (link := replace(link, end=end + 1, weight=link.weight + gain))


def _is_grand_total(rows: Rows, index: int, table: Sum) -> bool:
    return rows.weigh(index, table) + _AT_THE_EDGE >= _PROOF


def _numeric_columns(block: pa.Table) -> Iterator[tuple[int, Column]]:
    """Each column of numbers with its spelling, from the right, where amounts usually are."""
    for index in reversed(range(block.num_columns)[-_COLUMNS_SEARCHED:]):
        cells = block[index].drop_null()[:SAMPLE_ROWS]
        if not matches(cells, r"\d").any():
            continue
        unit, mark = None, None
        if plain_numbers(cells) is None:
            cells = pc.utf8_trim_whitespace(cells)
            filled = ~are_missing(cells)
            unit, numbers = find_unit(cells, filled.astype(int))
            if 2 * numbers.sum() <= filled.sum():
                continue
            mark = proven_mark(cells.filter(numbers), unit)
        yield index, Column("", "number", decimal=mark or ".", unit=unit)


def _numbers(text: Text, column: Column) -> Floats:
    """A column's values, with NaN for any other cell."""
    if column.decimal == "." and (values := plain_numbers(text)) is not None:
        return values
    bare = with_point(pc.utf8_trim(text, _SIGNS), column.decimal or ".")
    if (values := plain_numbers(bare)) is not None:
        return values
    with suppress(ValueError):  # A spelling that makes no sense is for the typing stage to refuse.
        return np.asarray(read_numbers(text, column, Clues(column.decimal)).values)
    return np.full(len(text), np.nan)
