"""Turn a column's cells into values, as its record says."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from denselet.table.columns.cells import (
    GAPS,
    Mask,
    among,
    as_series,
    as_text,
    distinct,
    requiring_unicode,
    spell,
)
from denselet.table.columns.clues import Clues
from denselet.table.columns.dates import read_dates
from denselet.table.columns.numbers import read_numbers, without_marks
from denselet.table.columns.schema import Column

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
TRUTH = dict.fromkeys(["true", "yes", "t", "y", "1"], True) | dict.fromkeys(
    ["false", "no", "f", "n", "0"], False
)


def parse(values: pd.Series, column: Column, clues: Clues | None = None) -> pd.Series:
    """`values` as float64, category, nullable boolean, datetime64 or str, by the column's kind.

    A cell that is no number or date, in a column of them, is an error. A new word in a boolean
    column is a gap. IDs, constants and empty columns keep the type they held if they can.
    """
    if column.kind in ("number", "date"):
        parsed, bad, _ = read_values(values, column, clues or Clues())
        refuse_any(bad, values, column)
        return parsed
    if column.kind == "category":
        return _categories(values, column)
    if column.kind == "boolean":
        return _booleans(values, column)
    if column.kind != "text" and column.holds != "text":
        try:
            return parse(values, replace(column, kind=column.holds), clues)
        except ValueError:
            pass  # No model reads this column, so nothing in it is an error.
    text = pc.utf8_trim_whitespace(as_text(values))
    text = pc.if_else(among(text, GAPS.union(column.missing)), None, text)
    return as_series(text, values.index, values.name)


def read_values(values: pd.Series, column: Column, clues: Clues) -> tuple[pd.Series, Mask, Column]:
    """Numbers or dates, which cells are neither those nor gaps, and the spelling found."""
    dtype, bad = values.dtype, np.zeros(len(values), bool)
    if column.kind == "number" and dtype.kind in "fiub":
        if dtype != np.float64 or column.missing:
            numbers = values.to_numpy(np.float64, na_value=np.nan)
            values = _like(values, without_marks(numbers, column.missing))
        return values, bad, column
    if column.kind == "date" and dtype.kind == "M":
        if dtype != "M8[us]":
            values = _like(values, pd.to_datetime(values, utc=True).to_numpy("M8[us]"))
        if marks := [mark for mark in column.missing if _ISO_DATE.match(mark)]:
            gaps = pd.to_datetime(marks, errors="coerce", format="ISO8601", utc=True)
            values = values.mask(values.isin(gaps.tz_convert(None)))
        return values, bad, column
    if column.kind == "number" and dtype.kind == "m":
        return values.dt.total_seconds().astype(np.float64), bad, column
    read = read_numbers if column.kind == "number" else read_dates
    parsed, bad, column = read(as_text(values), column, clues)
    return _like(values, parsed), bad, column


def refuse_any(bad: Mask, values: pd.Series, column: Column) -> None:
    if bad.any():
        place = int(bad.argmax())
        start = values.index.start if isinstance(values.index, pd.RangeIndex) else 0
        others = f" (and {bad.sum() - 1:,} more)" if bad.sum() > 1 else ""
        raise ValueError(
            f"Column {column.name!r} holds {column.kind}s, but row {start + place + 1} has "
            f"{spell(values.iloc[place])[:60]!r}{others}; correct it, name it a gap with "
            "--missing, or train with another --type for the column."
        )


def _like(values: pd.Series, parsed: Any) -> pd.Series:
    return pd.Series(parsed, index=values.index, name=values.name, copy=False)


def label_of(cell: str, column: Column) -> str | None:
    """The label that a trimmed cell names, or None for a gap."""
    return None if cell in GAPS or cell in column.missing else column.label(cell)


def _labels(values: pd.Series, column: Column) -> tuple[Any, list[str | None]]:
    """Each row's place in a list of labels, in which None is a gap."""
    if isinstance(values.array, pd.Categorical):
        codes: Any = values.array.codes
        cells = [*(spell(cell).strip() for cell in values.array.categories.to_numpy()), ""]
    else:
        codes, found = distinct(as_text(values))
        cells = found.to_pylist()
    return codes, [label_of(cell, column) for cell in cells]


def _categories(values: pd.Series, column: Column) -> pd.Series:
    codes, labels = _labels(values, column)
    places = {label: i for i, label in enumerate(sorted(filter(None, set(labels))))}
    with requiring_unicode(values.name):
        dtype = pd.CategoricalDtype(pd.Index(list(places), dtype=str))
    lookup = [places[label] if label else -1 for label in labels]
    recoded = np.array(lookup, np.min_scalar_type(-len(places) - 1)).take(codes)
    return _like(values, pd.Categorical.from_codes(recoded, dtype=dtype, validate=False))


def _booleans(values: pd.Series, column: Column) -> pd.Series:
    if isinstance(values.dtype, pd.BooleanDtype):
        return values
    codes, labels = _labels(values, column)
    truth = np.array([TRUTH.get(label or "", -1) for label in labels], np.int8).take(codes)
    return _like(values, pd.arrays.BooleanArray(truth == 1, truth < 0))
