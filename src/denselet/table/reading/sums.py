"""Weigh the evidence that one row is the sum of some others.

A row can equal a sum by chance, so a match is weighed in bits: how unlikely it would be in a row
of data. 1, 2, 3 is weak evidence, as is a series that doubles; 231, 398, 137, 766 is proof.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from denselet.table.columns.cells import Mask
from denselet.table.reading.layout import SAMPLE_ROWS, row_at

Floats: TypeAlias = NDArray[np.float64]

TOTAL_WORDS = r"total[es]?|totaal|sum|summ[ae]|gesamt(summe|ergebnis)?|合計|合计|итого"
_NAMES_TOTAL = re.compile(rf"\b(sub|zwischen)?({TOTAL_WORDS})\b", re.I)

# Weights, in bits.
_PER_TOTAL = -3  # Any of several rows might have matched.
_PER_MISMATCH = -2  # Beside its sums, a total may hold a year or an average.
_NAMED = 10
_MOST_FOR_BLANKS = 8
_MOST_FOR_SIZE = 4

_ROUNDING = 0.01  # The most that rounding may change a sum by, as a share of it.
_POWERS = 10.0 ** np.arange(-9, 10)
_MOST_CANDIDATES = 32
_FIRST_SCAN = 64
_ZEROS = 20


@dataclass(frozen=True)
class Sum:
    """Some rows, added up. Each array has an entry for each column of numbers."""

    total: Floats
    terms: Floats  # How many are not zero.
    largest: Floats
    rows: int

    @staticmethod
    def of(values: Floats) -> "Sum":
        terms = np.array([np.count_nonzero(column != 0) for column in values], float)
        largest = np.maximum(values.max(1, initial=0), -values.min(1, initial=0))
        return Sum(values.sum(1), terms, largest, values.shape[1])

    def __add__(self, other: "Sum") -> "Sum":
        total, terms = self.total + other.total, self.terms + other.terms
        return Sum(total, terms, np.maximum(self.largest, other.largest), self.rows + other.rows)


class Rows:
    """A block's cells, and the `numbers` of some of its columns, shaped (columns, rows)."""

    def __init__(self, block: pa.Table, numbers: Floats) -> None:
        self.block, self.filled = block, np.isfinite(numbers)
        self.values = numbers if self.filled.all() else np.where(self.filled, numbers, 0)
        self.end = len(block) - int(np.flip(self.filled.any(0)).argmax())  # Only remarks follow.

    def candidates(self, start: int, stop: int, carried: Floats, final: bool) -> Iterator[int]:
        """The first rows that may be totals, and then the table's `final` row if asked for."""
        index = -1
        for index in islice(self._near_sums(start, stop, carried), _MOST_CANDIDATES):
            yield index
        if final and index < self.end - 1:
            yield self.end - 1

    def _near_sums(self, start: int, stop: int, carried: Floats) -> Iterator[int]:
        """The rows that come near the sum of `carried` and the rows from `start` up to them."""
        size = _FIRST_SCAN
        while (values := self.values[:, start : min(start + size, stop)]).size:
            low, high = values.min(1), values.max(1)
            live = (low < 0) | (carried <= 2 * high)  # Most sums soon outgrow every value.
            sums = np.cumsum(values[live], 1) + carried[live, None]
            close = np.asarray(near(values[live], sums - values[live]).any(0))
            if size == _FIRST_SCAN and not carried.any():  # A group of zeros has a subtotal too.
                close[:_ZEROS] |= ~np.logical_or.accumulate(values[:, :_ZEROS].any(0))
            yield from (start + np.flatnonzero(close)).tolist()
            start, size, carried = start + size, min(size * 4, 1 << 13), carried + values.sum(1)

    def weigh(self, index: int, rows: Sum) -> float:
        """The evidence that a row is the total of `rows`, or minus infinity if it is not."""
        row, filled = self.values[:, index], self.filled[:, index]
        size, error = np.abs(row), np.abs(row - rows.total)
        if not (filled & (error <= size * _ROUNDING)).any():
            return -np.inf
        slack = self._steps * (0.5 + np.sqrt(rows.terms)) + _last_digit(row) / 2 + size * 1e-6
        equal = filled & (error <= np.minimum(slack, size * _ROUNDING))
        mismatches = int((filled & ~equal).sum())
        telling = equal & (size > 0) & (rows.terms > 1) & ~self._grows_steadily(index)
        if not telling.any():  # A zero or a copy proves nothing, but may be a link in a chain.
            if not rows.rows or equal.sum() < max(mismatches, 1):
                return -np.inf
            if self._named(index):
                return 1
            return -1 if size[equal].any() and rows.rows == 1 else -np.inf
        ratios = size / rows.largest
        bits = np.log2(size / np.maximum(self._steps, 2 * error))
        # With terms of both signs, the running sum stays small and often equals one by chance.
        bits += np.where(
            ratios > 1, np.minimum(2 * np.log2(ratios), _MOST_FOR_SIZE), -np.log2(rows.terms)
        )
        bits = np.maximum(bits, 0) / np.where(rows.terms > 2, 1, 2)
        # Columns in proportion to one another count once.
        weight = sum(dict(zip(ratios[telling].round(6), bits[telling], strict=True)).values())
        label = _NAMED if self._named(index) else self._blanks(index)
        return float(weight + label + _PER_MISMATCH * min(mismatches, 5) + _PER_TOTAL)

    def _grows_steadily(self, index: int) -> Mask:
        """In a series such as 2, 4, 8 or 3, 5, 8, every term is near a sum of earlier ones."""
        steady = np.zeros(len(self.values), bool)
        before, after = self.values[:, max(index - 3, 0) :][:, :4], self.values[:, index:][:, :4]
        for series in (before, after[:, ::-1]):
            if series.shape[1] == 4:
                growth = series[:, 1:] / series[:, :-1]
                steady |= (growth.min(1) > 1.3) & (growth.max(1) < 1.35 * growth.min(1))
        return steady

    def _named(self, index: int) -> bool:
        beside = row_at(self.block, index - 1 if index else 1)
        cells = zip(row_at(self.block, index), beside, strict=True)
        return any(cell != other and _NAMES_TOTAL.search(cell) for cell, other in cells)

    def _blanks(self, index: int) -> float:
        """How unusual the row's blanks are."""
        counts = [text.null_count for text in self.block.columns if not text[index].is_valid]
        rarity = len(self.block) / min(counts, default=len(self.block))
        return min(float(np.log2(rarity)), _MOST_FOR_BLANKS)

    @cached_property
    def _steps(self) -> Floats:
        """What each column's values are multiples of: 0.01 for prices, 12 for dozens."""
        steps = np.ones(len(self.values))
        for column, values in enumerate(self.values):
            if (sample := values[values != 0][:SAMPLE_ROWS]).size:
                digit = np.sort(_last_digit(sample))[(len(sample) + 2) // 4]
                steps[column] = digit * max(np.gcd.reduce(np.rint(sample / digit).astype(int)), 1)
        return steps


def near(values: Floats, sums: Floats) -> Mask:
    """Which values might be those sums after rounding. A zero never counts."""
    return np.abs(values - sums) < np.abs(values) * (_ROUNDING * 1.001)


def _last_digit(values: Floats) -> Floats:
    """The place of each value's last digit that is not zero: 0.1 for 2.5, and 100 for 1,200."""
    scaled = values[:, None] / _POWERS
    whole = np.abs(scaled - np.rint(scaled)) <= np.abs(scaled) * 1e-13
    return np.asarray(np.where(whole, _POWERS, _POWERS[0]).max(1))
