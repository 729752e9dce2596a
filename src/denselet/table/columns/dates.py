"""Dates and times as people write them."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from denselet.table.columns import date_order
from denselet.table.columns.cells import (
    Mask,
    Reading,
    Text,
    are_missing,
    cast,
    distinct,
    extract,
    integers,
    matches,
)
from denselet.table.columns.clues import Clues
from denselet.table.columns.date_order import Figures, Integers
from denselet.table.columns.durations import hours_of_day
from denselet.table.columns.schema import Column
from denselet.table.columns.zones import Moments, on_one_clock

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH, _MONTH_END, _DAY_END = "|".join(_MONTHS), r"[a-z]*\.?", r"(?:st|nd|rd|th|\.)?"
_MINUTE = np.timedelta64(1, "m")
_WEEKDAY = r"(?:[a-z]+,? )?"
# Hours ahead of UTC. Names that mean several zones have none, so their times stay as written.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2}
_ZONES |= {"EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_ZONE = (
    rf"(?P<zone>{'|'.join(_ZONES)}|CST|IST)?(?:(?P<hours_ahead>[-+]\d\d??):?(?P<minutes_ahead>\d\d)?"
    r"(?: [a-z]{3,4}|\[[\w/]+\])?)?"
)
_TIME = (
    r"(?:(?:,?[ T]+|:| at )(?P<hour>\d\d?):(?P<minute>\d\d)"
    rf"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)? ?(?P<half>[ap]\.?m\.?)? ?{_ZONE})?"
)
_MONTH_FIRST = rf"(?i)^{_WEEKDAY}((?:{_MONTH}){_MONTH_END})[-/ ](\d\d?){_DAY_END}[-/, ]"
_DATE = (
    rf"(?i)^{_WEEKDAY}(?P<first>\d{{4}}|\d\d?)(?:(?P<mark>[-/.年]) ?(?P<middle>\d\d?)[-/.月] ?"
    rf"|{_DAY_END}[-/ ]?(?P<month>{_MONTH}){_MONTH_END}[-/, ]{{0,3}})"
    rf"(?P<last>\d{{4}}|\d\d?)[.日]?{_TIME}$"
)
# Stricter than what is read in a column of dates, so that 1.2.3 stays a version.
_SHAPE = (
    rf"(?i)^(\d{{4}}([-/.年] ?\d\d?[-/.月] ?|-({_MONTH})-)\d\d?[.日]?"
    r"|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?[-/]\d\d?[-/]\d\d"
    rf"|\d\d\.\d\d\.\d\d|{_WEEKDAY}(\d\d?{_DAY_END}[-/ ]?({_MONTH}){_MONTH_END}"
    rf"|({_MONTH}){_MONTH_END}[-/ ]\d\d?{_DAY_END}[-/, ]),?[-/ ]?\d\d(\d\d)?){_TIME}$"
)


def look_like_dates(cells: Text) -> Mask:
    maybe = matches(cells, r"\d\D+\d+\D+\d|\d\d?\W*[A-Za-z]{3}.*\d|[A-Za-z]{3}.*\d\D+\d")
    return matches(cells, _SHAPE) if maybe.any() else maybe  # The full pattern is slow to compile.


def read_dates(text: Text, column: Column, clues: Clues) -> Reading:
    """Read the cells on the column's clock and in its span of years, if it has any yet."""
    with suppress(pa.ArrowInvalid):  # ISO 8601 throughout, and no zones.
        return _finished(np.array(cast(text, pa.timestamp("us")), "M8[us]"), column)
    with suppress(pa.ArrowInvalid):  # ISO 8601 throughout, with zones.
        utc = np.array(cast(text, pa.timestamp("us", "UTC")), "M8[us]")
        local = pc.ascii_rtrim(pc.ascii_rtrim(text, "0123456789:"), "Z+-")
        clock = np.array(cast(local, pa.timestamp("us")), "M8[us]")
        return _finished(*on_one_clock(clock, (clock - utc) / _MINUTE, column))

    codes, cells = distinct(text)
    missing = are_missing(cells, column.missing)
    cells = pc.if_else(missing, "", cells)
    found, fields = _fields(cells)
    (year, month, day), column, notes = _calendar(cells, found, fields, column, clues)
    hour, minute, second = (integers(fields[name]) for name in ("hour", "minute", "second"))
    hour = hours_of_day(hour, fields["half"])

    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1)
    found &= (year > 0) & (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    found &= (hour < 24) & (minute < 60) & (second < 60)
    micros = (3600 * hour + 60 * minute + second) * 10**6 + integers(fields["fraction"], digits=6)
    clock = np.where(found, days + micros.astype("m8[us]"), np.datetime64("NaT", "us"))
    clock, column = on_one_clock(clock, _offsets(fields), column)
    return _finished(clock[codes], column, (~found & ~missing)[codes])._replace(notes=notes)


def stored_dates(values: pd.Series, column: Column) -> Reading:
    """Dates that came with no spelling, but perhaps with a zone."""
    moments = pd.DatetimeIndex(values).as_unit("us")
    clock = moments.tz_localize(None).to_numpy()
    if moments.tz and column.zones:
        offsets = (clock - moments.tz_convert(None).to_numpy()) / _MINUTE
        clock, column = on_one_clock(clock, offsets, column)
    elif moments.tz:
        column = replace(column, zones=(pa.timestamp("us", moments.tz).tz,))
    return _finished(clock, column)


def date_marks(column: Column) -> Moments:
    """Those of a user's marks for a missing value that are dates, such as 1900-01-01."""
    marks, unmarked = [], replace(column, missing=())
    for mark in (pa.array([mark], pa.large_string()) for mark in column.missing):
        with suppress(ValueError):  # An ambiguous mark counts only as it is spelt.
            if look_like_dates(mark)[0]:
                marks += [*read_dates(mark, unmarked, Clues()).values]
    return np.array(marks, "M8[us]")


def _finished(clock: Moments, column: Column, strays: Mask | None = None) -> Reading:
    if column.missing:
        clock = np.where(np.isin(clock, date_marks(column)), np.datetime64("NaT"), clock)
    return Reading(clock, np.zeros(len(clock), bool) if strays is None else strays, column)


def _fields(cells: Text) -> tuple[Mask, dict[str, Text]]:
    found, fields = extract(pc.replace_substring_regex(cells, _MONTH_FIRST, r"\2 \1 "), _DATE)
    rare = ~found & matches(cells, r"^\d{4}")  # Such as 20240131 and 2024-W05-3.
    if rare.any():
        usual = pa.array(map(_as_usual_iso, cells.filter(rare).to_pylist()), cells.type)
        if pc.any(pc.not_equal(usual, "")).as_py():
            return _fields(pc.replace_with_mask(cells, pa.array(rare), usual))
    return found, fields


def _as_usual_iso(cell: str) -> str:
    with suppress(ValueError):
        usual = datetime.fromisoformat(cell).isoformat()
        return "" if usual == cell else usual
    return ""


def _figures(cells: Text, fields: dict[str, Text]) -> tuple[Mask, Figures]:
    rows = matches(fields["mark"], ".") & matches(fields["first"], r"^\d\d?$")
    first, middle, last, marks = (
        fields[name].filter(rows) for name in ("first", "middle", "last", "mark")
    )
    short = matches(last, r"^\d\d?$")
    numbers = integers(first), integers(middle), integers(last)
    return rows, Figures(cells.filter(rows), *numbers, short, marks)


def _calendar(
    cells: Text, found: Mask, fields: dict[str, Text], column: Column, clues: Clues
) -> tuple[tuple[Integers, Integers, Integers], Column, tuple[str, ...]]:
    """Each cell's year, month and day, the column with the order that was found, and notes."""
    first, middle, last = (integers(fields[name]) for name in ("first", "middle", "last"))
    worded = pc.index_in(pc.ascii_lower(fields["month"]), pa.array(_MONTHS, cells.type))
    month = middle + worded.fill_null(-1).to_numpy() + 1
    begins_with_year = matches(fields["first"], r"\d{4}")
    short = found & ~begins_with_year & matches(fields["last"], r"^\d\d?$")

    in_figures, figures = _figures(cells, fields)
    if (year_first := date_order.is_year_first(figures, column, clues)) is not None:
        held = clues.hold(f"{column.name} year", year_first, date_order.OPTION)
        column = replace(column, year_first=held)
    if year_first:
        begins_with_year |= in_figures & short
    elif in_figures.any():
        day_first = date_order.is_day_first(figures, column, clues, _shown_by_neighbours(clues))
        if day_first is not None:
            held = clues.hold(column.name, day_first, date_order.OPTION)
            column = replace(column, day_first=held)
        if not day_first:
            first, month = np.where(in_figures, [month, first], [first, month])
    year, day = np.where(begins_with_year, [first, last], [last, first])

    notes: tuple[str, ...] = ()
    if short.any():
        full = year[found & ~short]
        span = column.years or ((int(full.min()), int(full.max())) if len(full) else ())
        year[short] = years = date_order.with_centuries(year[short], span, column.name)
        if not span and not 1969 <= years.min() <= years.max() <= datetime.now().year:
            span_text = f"{years.min()} to {years.max()}"
            notes = (f"Read the two-digit years of {column.name!r} as {span_text}.",)
    return (year, month, day), column, notes


def _offsets(fields: dict[str, Text]) -> NDArray[np.float64]:
    """Minutes ahead of UTC, or NaN."""
    minutes = 60 * integers(pc.utf8_ltrim(fields["hours_ahead"], "+-"))
    minutes += integers(fields["minutes_ahead"])
    signed = np.where(matches(fields["hours_ahead"], "-"), -minutes, minutes)
    codes, names = distinct(fields["zone"])
    named = np.array([60 * _ZONES.get(name.upper(), np.nan) for name in names.to_pylist()])
    return np.where(matches(fields["hours_ahead"], "."), signed, named[codes])


def _shown_by_neighbours(clues: Clues) -> set[object]:
    if "order" not in clues.shown:
        dates = (distinct(text.filter(look_like_dates(text)))[1] for text in clues.neighbours)
        figures = (_figures(cells, _fields(cells)[1])[1] for cells in dates if len(cells))
        clues.shown["order"] = {vote for each in figures for vote in each.votes().tolist()}
    return clues.shown["order"]
