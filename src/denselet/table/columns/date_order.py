"""Settle what dates in figures leave open: which number is which, and a short year's century."""

from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from denselet.table.columns.cells import Mask, Text
from denselet.table.columns.clues import Clues
from denselet.table.columns.schema import Column

Integers = NDArray[np.int64]

OPTION = "--day-first or --month-first (or give it the type day-first or month-first)"
_NEARLY_ALL = 0.95
_YEARS_AROUND = 5  # How far outside its training years a column is expected to go.


class Figures(NamedTuple):
    """Dates such as 01/02/24, which do not begin with a four-digit year."""

    cells: Text
    first: Integers
    second: Integers
    last: Integers
    short: Mask  # Whether the last number has two digits or fewer.
    marks: Text

    def votes(self) -> Mask:
        """A `day_first` for each date that allows only one order."""
        return np.extract((self.first > 12) != (self.second > 12), self.first > 12)


def is_year_first(dates: Figures, column: Column, clues: Clues) -> bool | None:
    """Whether 24-03-01 begins with its year. None if no year has two digits."""
    if not dates.short.any():
        return None
    first, last = dates.first, dates.last
    if clues.year_first is not None or clues.day_first is not None or not dates.short.all():
        return bool(clues.year_first)
    if ((dates.second <= 12) & (last >= 1) & (last <= 31)).mean() < _NEARLY_ALL:
        return False
    if ((first >= 1) & (first <= 31)).mean() < _NEARLY_ALL:
        return True
    if (known := clues.chosen.get(f"{column.name} year", column.year_first)) is not None:
        return bool(known)
    if column.years:
        low, high = column.years[0] - _YEARS_AROUND, column.years[1] + _YEARS_AROUND
        as_first, as_last = (((years - low) % 100 <= high - low).all() for years in (first, last))
        if as_first != as_last:
            return bool(as_first)
    if column.day_first is None and _may_begin_with_years(dates):
        raise ValueError(
            f"In column {column.name!r}, {dates.cells[0].as_py()!r} could have the year first. If "
            f"so, give it the type year-first; if not, pass {OPTION}."
        )
    return False


def _may_begin_with_years(dates: Figures) -> bool:
    """Two-digit years usually come last. That is in doubt if the last numbers behave like days."""
    firsts, lasts = np.unique(dates.first), np.unique(dates.last)
    all_recent_years = firsts[0] > 12 and firsts[-1] < 30
    if all_recent_years and (dates.marks[0].as_py() == "-" or len(lasts) > len(firsts)):
        return True
    return bool((len(lasts) > 15 and lasts[-1] >= 28) or (lasts[-1] == 1 and firsts[-1] < 28))


def is_day_first(dates: Figures, column: Column, clues: Clues, shown: set[object]) -> bool | None:
    """None if it makes no difference. `shown` has the orders that other columns prove."""
    if clues.day_first is not None:
        return clues.day_first
    if len(votes := dates.votes()):
        day_first = bool(votes.mean() >= 0.5)
        if (votes == day_first).mean() < _NEARLY_ALL:
            odd = dates.cells.filter((dates.second if day_first else dates.first) > 12)[0].as_py()
            raise ValueError(
                f"Column {column.name!r} has dates with the day first and with the month first, "
                f"such as {odd!r}; write them all in one way."
            )
        return day_first
    if not (unclear := (dates.first != dates.second) & (dates.first <= 12)).any():
        return None
    if column.name in clues.chosen:
        return bool(clues.chosen[column.name])
    if dates.marks.filter(unclear)[0].as_py() == ".":  # Nobody puts the month first with dots.
        return True
    if column.day_first is not None:
        return column.day_first
    if len(shown) == 1:
        return True in shown
    raise ValueError(
        f"In column {column.name!r}, {dates.cells.filter(unclear)[0].as_py()!r} could have the day "
        f"or the month first; pass {OPTION}."
    )


def with_centuries(short: Integers, span: tuple[int, ...], name: str) -> Integers:
    """Two-digit years in full: nearest to a known `span`, or else close together and to today."""
    if span:
        start = (span[0] + span[1]) // 2 - 49
        years = start + (short - start) % 100
        if (doubtful := (years - 100 >= span[0]) | (years + 100 <= span[1])).any():
            raise ValueError(
                f"Column {name!r} runs from {span[0]} to {span[1]}, so the year "
                f"{short[doubtful][0]:02} could be in either century; write it with four digits."
            )
        return years
    today = date.today().year
    starts = np.arange(today - 150, today)[:, None]
    readings = starts + (np.unique(short) - starts) % 100
    ahead = readings.max(axis=1) - today
    # Tables reach further into the past than into the future.
    start = starts[np.argmin(np.ptp(readings, axis=1) + np.maximum(1.2 * ahead, -0.5 * ahead))]
    return np.asarray(start + (short - start) % 100)
