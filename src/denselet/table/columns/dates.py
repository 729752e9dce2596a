"""Dates and times as people write them. Those with a zone become UTC."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
from dateutil import parser
from numpy.typing import NDArray

from denselet.table.columns.cells import Mask, Text, cast, distinct, matches, value_gaps
from denselet.table.columns.clues import Clues
from denselet.table.columns.schema import Column

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_TIME = r"(?:,?[ T]+(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)? ?([ap]m)? ?(Z|UTC|GMT|[-+]\d\d:?\d*)?)?"
_NUMERIC = re.compile(rf"(\d{{4}}|\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{{4}}|\d\d?){_TIME}", re.I)
_WORDED = re.compile(
    rf"(?:[a-z]+,? )?(?:{_DAY}[-/ ]?{_MONTH}|{_MONTH}[-/ ]{_DAY}[-/, ])"
    rf",?[-/ ]?\d\d(?:\d\d)?{_TIME}",
    re.I,
)
_SHAPE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?[-/]\d\d?[-/]\d\d"
    rf"|\d\d\.\d\d\.\d\d){_TIME}$|^{_WORDED.pattern}$"
)
_OPTION = "--day-first or --month-first (or give it the type day-first or month-first)"
_FEW_DAYS = 15
_FIRST_SHORT_YEAR = 1969  # As in POSIX: 69 is 1969, and 68 is 2068.


def look_like_dates(cells: Text) -> Mask:
    return matches(cells, _SHAPE)


def read_dates(
    text: Text, column: Column, clues: Clues
) -> tuple[NDArray[np.datetime64], Mask, Column]:
    """The values, which cells are not dates, and `column` with the order that was found."""
    for zone in () if column.missing else (None, "UTC"):
        with suppress(pa.ArrowInvalid):  # ISO 8601 throughout.
            stamps = cast(text, pa.timestamp("us", zone))
            return np.array(stamps, "M8[us]"), np.zeros(len(text), bool), column

    codes, found = distinct(text)
    gaps, cells = value_gaps(found, column.missing), found.to_pylist()
    day_first = _order(cells, column, clues)
    if day_first is not None:
        column = replace(column, day_first=clues.hold(column.name, day_first, _OPTION))
    dates = [None if gap else _date(cell, day_first) for cell, gap in zip(cells, gaps, strict=True)]
    values = np.array(pa.array(dates, pa.timestamp("us")), "M8[us]")
    return values[codes], (np.isnat(values) & ~gaps)[codes], column


def _date(cell: str, day_first: bool | None) -> datetime | None:
    try:
        if (match := _NUMERIC.fullmatch(cell)) and len(match[1]) <= 2:
            day, month = (match[1], match[3]) if day_first else (match[3], match[1])
            date = _with_time(_full_year(match[4]), int(month), int(day), match)
        elif match:
            date = _with_time(int(match[1]), int(match[3]), int(match[4]), match)
        elif _WORDED.fullmatch(cell):
            date = parser.parse(cell, dayfirst=True)
            if str(date.year) not in cell:
                date = date.replace(year=_full_year(str(date.year)[2:]))
        else:
            date = datetime.fromisoformat(cell)
        return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
    except (ValueError, OverflowError):
        return None


def _full_year(year: str) -> int:
    if len(year) == 4:
        return int(year)
    return _FIRST_SHORT_YEAR + (int(year) - _FIRST_SHORT_YEAR) % 100


def _with_time(year: int, month: int, day: int, match: re.Match[str]) -> datetime:
    hour, minute, second, fraction, half, zone = match.groups("")[4:]
    hours = int(hour or 0)
    if half:
        hours = hours % 12 + 12 * (half.lower() == "pm")
    time = f"{hours:02}:{minute or '00'}:{second or '00'}{fraction}"
    offset = "" if zone.isalpha() else zone
    return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{time}{offset}")


def _ending_in_years(cells: Iterable[str]) -> list[re.Match[str]]:
    """The dates in figures that do not begin with a four-digit year."""
    return [match for match in map(_NUMERIC.fullmatch, cells) if match and len(match[1]) <= 2]


def _votes(dates: Iterable[re.Match[str]]) -> tuple[list[bool], re.Match[str] | None]:
    """A `day_first` for each date that allows only one order, and a date that allows both."""
    votes, unclear = [], None
    for date in dates:
        first, second = int(date[1]), int(date[3])
        if (first > 12) != (second > 12):
            votes.append(first > 12)
        elif first != second and first <= 12:
            unclear = unclear or date
    return votes, unclear


def _refuse_short_years_first(dates: list[re.Match[str]], column: Column) -> None:
    """Two-digit years are read last, but last numbers that run from 1 to 31 look like days."""
    lasts = {int(date[4]) for date in dates}
    if len(lasts) > _FEW_DAYS and lasts <= set(range(1, 32)) and max(lasts) >= 28:
        raise ValueError(
            f"In column {column.name!r}, {dates[0][0]!r} could have the year first. If so, write "
            f"years with four digits; if not, pass {_OPTION}."
        )


def _order(cells: list[str], column: Column, clues: Clues) -> bool | None:
    """Whether the day comes first; None if it makes no difference."""
    if clues.day_first is not None:
        return clues.day_first
    dates = _ending_in_years(cells)
    if column.day_first is None:
        _refuse_short_years_first(dates, column)
    votes, unclear = _votes(dates)
    if votes:
        return 2 * sum(votes) >= len(votes)
    if not unclear:
        return None
    if column.name in clues.chosen:
        return bool(clues.chosen[column.name])
    if "order" not in clues.shown:
        others = (text.filter(look_like_dates(text)).to_pylist() for text in clues.neighbours)
        clues.shown["order"] = {v for other in others for v in _votes(_ending_in_years(other))[0]}
    if unclear[2] == ".":  # Nobody who writes dots puts the month first.
        return True
    if column.day_first is not None:
        return column.day_first
    if len(clues.shown["order"]) == 1:
        return True in clues.shown["order"]
    raise ValueError(
        f"In column {column.name!r}, {unclear[0]!r} could have the day or the month first; "
        f"pass {_OPTION}."
    )
