"""Turn a column's cells into values, as its record says."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from denselet._warnings import warn
from denselet.table.columns.cells import (
    Mask,
    Reading,
    among,
    as_series,
    as_text,
    distinct,
    requiring_unicode,
    spell,
)
from denselet.table.columns.clues import Clues
from denselet.table.columns.dates import read_dates, stored_dates
from denselet.table.columns.numbers import read_numbers, stored_numbers
from denselet.table.columns.schema import HOURS, Column

MOST_STRAYS = 0.05  # The share of a column's cells that may be mistakes.
_FEWEST_READ = 4  # Beside this many values, one stray cell is a mistake too.
_EXAMPLES = 3


def parse(values: pd.Series, column: Column) -> pd.Series:
    """`read_column`'s values. Its notes come as warnings."""
    if column.share == "percent" and values.dtype.kind == "f":
        column = replace(column, share=None)  # They are on the training scale already.
    parsed, notes = read_column(values, column, Clues())
    for note in notes:
        warn(note)
    return parsed


def read_column(values: pd.Series, column: Column, clues: Clues) -> tuple[pd.Series, list[str]]:
    """`values` as float64, category, nullable boolean, datetime64 or str, and notes for the user.

    A few cells that are not of the column's kind are missing values, and more are an error.
    IDs, constants and empty columns keep the type that they held if they can.
    """
    if column.kind in ("number", "date"):
        reading = read_values(values, column, clues)
        return like(values, reading.values), [*reading.notes, *stray_notes(reading, values)]
    if column.kind == "category":
        return _categories(values, column), []
    if column.kind == "boolean":
        reading = read_booleans(values, column)
        return like(values, reading.values), _describe_strays(reading, values)
    if column.kind != "text" and column.holds != "text":
        try:
            return read_column(values, replace(column, kind=column.holds), clues)[0], []
        except ValueError:
            pass  # No model reads this column, so nothing in it is an error.
    text = pc.utf8_trim_whitespace(as_text(values))
    text = pc.if_else(among(text, column.missing_marks), None, text)
    return as_series(text, values.index, values.name), []


def read_values(values: pd.Series, column: Column, clues: Clues) -> Reading:
    """Numbers or dates, from text or from a type of their own."""
    kind = values.dtype.kind
    if column.kind == "date":
        return (
            stored_dates(values, column)
            if kind == "M"
            else read_dates(as_text(values), column, clues)
        )
    if kind == "m":
        values, column = values.dt.total_seconds(), replace(column, unit=column.unit or HOURS)
    if kind in "fiubm":
        plain = values.dtype == np.float64
        numbers = values.to_numpy() if plain else values.to_numpy(np.float64, na_value=np.nan)
        return stored_numbers(numbers, column, clues)
    return read_numbers(as_text(values), column, clues)


def read_booleans(values: pd.Series, column: Column) -> Reading:
    if isinstance(values.dtype, pd.BooleanDtype):
        return Reading(values.array, np.zeros(len(values), bool), column)
    codes, cells = _cells(values)
    truths = [column.truth(cell) for cell in cells]
    known = np.array([truth is not None for truth in truths], bool)
    strays = ~known & np.array([cell not in column.missing_marks for cell in cells], bool)
    array = pd.arrays.BooleanArray(np.array(truths, bool).take(codes), ~known.take(codes))
    return Reading(array, strays.take(codes), column)


def has_few_strays(reading: Reading) -> bool:
    strays = int(reading.strays.sum())
    read = int(pd.notna(reading.values).sum()) if strays else 0
    if reading.column.had_strays:  # In a sorted table, they may all be in one place.
        return strays <= max(1, read)
    return strays <= max(read >= _FEWEST_READ, MOST_STRAYS * (strays + read))


def stray_notes(reading: Reading, values: pd.Series) -> list[str]:
    """A note on a few cells that could not be read, or an error for more."""
    if has_few_strays(reading):
        return _describe_strays(reading, values)
    column = reading.column
    raise ValueError(
        f"Column {column.name!r} holds {_contents(column)}, but {examples(reading.strays, values)}"
        "; correct the cells, name them with --missing, or train with another --type."
    )


def examples(rows: Mask, values: pd.Series) -> str:
    """Quote the first few different cells among `rows`, each with its row."""
    positions = np.flatnonzero(rows)
    numbers = values.index[positions] if values.index.dtype.kind in "iu" else positions
    firsts: dict[str, int] = {}
    for cell, number in zip(values.iloc[positions[:1000]], numbers, strict=False):
        firsts.setdefault(spell(cell).strip()[:60], int(number) + 1)
    shown = [f"row {number} has {cell!r}" for cell, number in list(firsts.items())[:_EXAMPLES]]
    return ", ".join(shown) + (f" ({len(positions):,} such in all)" if positions.size > 1 else "")


def like(values: pd.Series, parsed: Any) -> pd.Series:
    return pd.Series(parsed, index=values.index, name=values.name, copy=False)


def label_of(cell: str, column: Column) -> str | None:
    """The label that a trimmed cell names, or None for a missing value."""
    return None if cell in column.missing_marks else column.label(cell)


def _describe_strays(reading: Reading, values: pd.Series) -> list[str]:
    if not reading.strays.any():
        return []
    column, found = reading.column, examples(reading.strays, values)
    return [f"Column {column.name!r} holds {_contents(column)}, but {found}: read as missing."]


def _contents(column: Column) -> str:
    if column.kind == "boolean":
        return "yes or no"
    return f"{column.kind}s" + (f" in {column.unit}" if column.unit else "")


def _cells(values: pd.Series) -> tuple[Any, list[str]]:
    """Each row's index in a list of trimmed cells, in which a missing value is empty."""
    if isinstance(values.array, pd.Categorical):
        spelt = (spell(cell).strip() for cell in values.array.categories.to_numpy())
        return values.array.codes, [*spelt, ""]
    codes, found = distinct(as_text(values))
    return codes, found.to_pylist()


def _categories(values: pd.Series, column: Column) -> pd.Series:
    codes, cells = _cells(values)
    labels = [label_of(cell, column) for cell in cells]
    positions = {label: i for i, label in enumerate(sorted(filter(None, set(labels))))}
    with requiring_unicode(values.name):
        dtype = pd.CategoricalDtype(pd.Index(list(positions), dtype=str))
    lookup = [positions[label] if label else -1 for label in labels]
    recoded = np.array(lookup, np.min_scalar_type(-len(positions) - 1)).take(codes)
    return like(values, pd.Categorical.from_codes(recoded, dtype=dtype, validate=False))
