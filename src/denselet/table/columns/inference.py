"""Decide what kind each column is."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from denselet.table.columns.cells import (
    GAPS,
    PROBE,
    Mask,
    Text,
    among,
    as_text,
    distinct,
    matches,
    value_gaps,
)
from denselet.table.columns.clues import Clues
from denselet.table.columns.dates import look_like_dates
from denselet.table.columns.frames import as_frame
from denselet.table.columns.numbers import are_fractions, look_like_numbers, plain_numbers
from denselet.table.columns.parsing import TRUTH, parse, read_values, refuse_any
from denselet.table.columns.schema import Column, Kind
from denselet.table.names import require_columns

_DECIMALS = {"decimal-point": ".", "decimal-comma": ","}
_ORDERS = {"day-first": True, "month-first": False}
TYPES = (*get_args(Kind), *_DECIMALS, *_ORDERS)

# Names are matched as lower-case words: "PassengerId" is "passenger id".
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid)|id .*|index|idx|instant|row ?(names?|num|number|no)?|unnamed 0|no|nr"
    r"|(serial|sl|s|record|case|customer|account|order|invoice|transaction) (no|nr|number)"
)
_CODE_NAME = re.compile(r"(.* )?(id|no|nr|code|zip|zipcode|postcode|ticket|invoice|phone|sku|ref)")
_MEASURE_NAME = re.compile(r"(.* )?(x\d?|t|n|time|hour|day|week|month|year|age|rank|size|level)s?")
_WHOLE_DATE = r"^\s*[0-3]?\d[-/.][0-3]?\d[-/.](19|20)\d\d\b"
_ENOUGH_ROWS = 20  # With fewer, all cells can differ by chance.
_NEARLY_ALL = 0.95
_RUN = 20
_SHORT_COLUMN = 2000


def infer_columns(frame: pd.DataFrame, overrides: Mapping[str, str] = {}) -> list[Column]:
    """Describe each column, be it text or already typed. `overrides` maps names to `TYPES`."""
    frame = as_frame(frame)
    check_types(overrides, list(frame.columns), "The table")
    clues, width = Clues(neighbours=first_rows(frame)), frame.shape[1]
    return [
        infer(frame[name], overrides.get(name), clues, leads=place == 0 and width > 2)[0]
        for place, name in enumerate(frame.columns)
    ]


def first_rows(frame: pd.DataFrame) -> list[Text]:
    texts = (frame[name] for name, dtype in frame.dtypes.items() if dtype.kind == "O")
    return [as_text(values.iloc[:1000]) for values in texts]


def check_types(types: Mapping[str, str], names: Sequence[str], table: str) -> None:
    require_columns(types, names, table)
    for name, kind in types.items():
        if kind not in TYPES:
            raise ValueError(
                f"Expected a type among {', '.join(TYPES)} for {name!r}, got {kind!r}."
            )


def infer(
    values: pd.Series, stated: str | None, clues: Clues, leads: bool
) -> tuple[Column, pd.Series]:
    """Describe and parse one column. `leads` says that it stands where row numbers usually do."""
    column = Column(str(values.name), "text", missing=clues.missing)
    if stated in _DECIMALS:
        stated, clues = "number", replace(clues, decimal=_DECIMALS[stated])
    elif stated in _ORDERS:
        stated, clues = "date", replace(clues, day_first=_ORDERS[stated])
    kind = cast(Kind, stated) or _apparent_kind(values, column)

    if kind in ("number", "date"):
        parsed, bad, spelt = read_values(values, replace(column, kind=kind), clues)
        if stated or not _are_codes(values, parsed, bad):
            refuse_any(bad, values, spelt)
            if kind == "number" and not spelt.share and are_fractions(parsed.to_numpy()):
                spelt = replace(spelt, share="fraction")
            return (spelt if stated else _unless_useless(spelt, parsed, leads)), parsed
        kind = "category"
    if kind == "category":
        column = _describe_labels(values, column, stated=bool(stated))
    else:
        column = replace(column, kind=kind)
    parsed = parse(values, column)
    if stated == "boolean":
        refuse_any(
            (parsed.isna() & parse(values, replace(column, kind="text")).notna()).to_numpy(),
            values,
            column,
        )
    if not stated and column.kind in ("category", "boolean"):
        column = _unless_useless(column, parsed, leads)
    return column, parsed


def _words(name: object) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+", str(name))).lower()


def _apparent_kind(values: pd.Series, column: Column) -> Kind:
    """The kind that the type suggests, or else most of a sample of the cells."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "category"
    if values.dtype.kind in "fium":
        return "number"
    if values.dtype.kind in "bM":
        return "boolean" if values.dtype.kind == "b" else "date"
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {column.name!r} has complex numbers.")
    text = as_text(values)
    sample = _sample(text)
    plain = None if column.missing else plain_numbers(sample)
    if plain is not None and np.isfinite(plain).sum() >= _ENOUGH_ROWS:
        return "number"
    for rows in (sample, text):  # A sparse column needs all of its rows.
        codes, cells = distinct(rows)
        filled = codes[~value_gaps(cells, column.missing)[codes]]
        if len(filled) >= _ENOUGH_ROWS:
            break
    if len(filled) and look_like_numbers(cells)[filled].mean() >= 0.8:
        return "number"
    return "date" if len(filled) and look_like_dates(cells)[filled].mean() >= 0.8 else "category"


def _sample(text: Text) -> Text:
    """Short runs of rows from all along a column."""
    if len(text) <= _SHORT_COLUMN:
        return text
    step = len(text) // _RUN
    runs = (pa.chunked_array(text[start : start + _RUN]) for start in range(0, len(text), step))
    return pa.chunked_array([chunk for run in runs for chunk in run.chunks], text.type)


def _are_codes(values: pd.Series, parsed: pd.Series, bad: Mask) -> bool:
    """Whether cells that mostly read as numbers or dates are labels all the same."""
    if unreadable := int(bad.sum()):
        if parsed.dtype.kind == "M" and matches(as_text(values[bad]), _WHOLE_DATE).all():
            return False  # Some have the day first, and others the month.
        # A few strays among many different values are mistakes; "3+" after 0, 1 and 2 is not.
        strays = unreadable <= max(1, (1 - _NEARLY_ALL) * parsed.count())
        varied = parsed.nunique() > min(10, parsed.count() / 2)
        return not (strays and varied) or bool(_CODE_NAME.fullmatch(_words(values.name)))
    if parsed.dtype.kind != "f" or values.dtype.kind == "f":
        return False
    numbers = parsed.to_numpy()
    if any((np.floor(part) < part).any() for part in (numbers[:_RUN], numbers)):
        return False
    if values.dtype.kind != "O":
        return bool((np.abs(numbers) > 2**53).any() and _ID_NAME.fullmatch(_words(values.name)))
    text = as_text(values)
    if max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0)) > 2**53:
        return bool(matches(text, r"^\d{16,}$").any())  # More digits than a float keeps.
    suspects = (text[:PROBE], pc.unique(text.filter(pc.starts_with(text, "0"))))
    return any(matches(cells, r"^\s*0\d+\s*$").any() for cells in suspects)


def _describe_labels(values: pd.Series, column: Column, stated: bool) -> Column:
    """Tell categories from booleans, IDs and prose, and find each category's usual spelling."""
    codes, cells = distinct(as_text(values))
    filled = ~among(cells, GAPS.union(column.missing))
    counts, cells = np.bincount(codes, minlength=len(cells))[filled], cells.filter(filled)
    if not stated and (kind := _unrepeated_kind(cells, int(counts.sum()), _words(column.name))):
        return replace(column, kind=kind)

    spellings = cells.take(np.argsort(-counts, kind="stable")).to_pylist()
    variants = Counter(map(column.key, set(spellings)))
    if not stated and not isinstance(values.dtype, pd.CategoricalDtype):
        truths = {TRUTH.get(key) for key in variants}
        worded = any(len(key) > 1 for key in variants)  # A lone "F" or "N" may mean anything.
        if None not in truths and (worded or len(truths) == 2) and {*variants} != {"0", "1"}:
            return replace(column, kind="boolean")
    # Many short codes in both cases are an alphabet, not slips of the shift key.
    clashes = [key for key, count in variants.items() if count > 1]
    cased = len(clashes) > 2 and all(len(key) <= 2 for key in clashes)
    column = replace(column, kind="category", cased=cased)
    usual = {column.key(spelling): spelling for spelling in reversed(spellings)}
    return replace(column, labels=tuple(sorted(usual.values())))


def _unrepeated_kind(cells: Text, rows: int, name: str) -> Kind | None:
    """IDs or prose, if the cells repeat too little to be categories."""
    if rows < 2 or len(cells) <= rows / 2:
        return None
    words = float(np.mean(pc.count_substring(cells[:1000], " ").to_numpy())) + 1
    if len(cells) >= _NEARLY_ALL * rows:
        if _ID_NAME.fullmatch(name):
            return "id"
        if rows >= _ENOUGH_ROWS or name == "name":
            return "text" if words > 1.5 else "id"
    return "text" if words > 5 and rows >= _ENOUGH_ROWS else None


def _unless_useless(column: Column, parsed: pd.Series, leads: bool) -> Column:
    """Mark a column that is empty, constant or numbers its rows."""
    gaps = parsed.isna().to_numpy()
    if gaps.all():
        return replace(column, kind="empty", holds="text")
    if not gaps.any():  # One value with gaps still says something.
        if parsed.iloc[-1] == parsed.iloc[0] and (parsed == parsed.iloc[0]).all():
            return replace(column, kind="constant", holds=column.kind)
        if column.kind == "number" and _identifies_rows(parsed, _words(column.name), leads):
            return replace(column, kind="id", holds="number")
    return column


def _identifies_rows(parsed: pd.Series, name: str, leads: bool) -> bool:
    """Being unique or sorted is not enough: so are years and prices."""
    numbers = parsed.to_numpy()
    if _ID_NAME.fullmatch(name):
        whole = (np.floor(numbers) == numbers).all()
        return bool(whole and parsed.nunique() >= _NEARLY_ALL * len(numbers))
    if name.endswith("id") or (
        leads and numbers[0] in (0, 1) and not _MEASURE_NAME.fullmatch(name)
    ):
        return len(numbers) >= _ENOUGH_ROWS and bool((np.diff(numbers) == 1).all())
    return False
