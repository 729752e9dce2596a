"""Decide what kind each column is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from denselet.table.columns import labels, units
from denselet.table.columns.cells import (
    PROBE,
    Reading,
    Text,
    among,
    are_missing,
    as_text,
    distinct,
    matches,
)
from denselet.table.columns.clues import Clues
from denselet.table.columns.dates import look_like_dates
from denselet.table.columns.frames import as_frame
from denselet.table.columns.numbers import find_unit, plain_numbers
from denselet.table.columns.parsing import (
    examples,
    has_few_strays,
    like,
    read_booleans,
    read_column,
    read_values,
    stray_notes,
)
from denselet.table.columns.schema import MISSING_MARKS, Column, Kind
from denselet.table.names import require_columns, words_of

# Types that state a spelling too.
_SPELLINGS: dict[str, tuple[Kind, dict[str, Any]]] = {
    "decimal-point": ("number", {"decimal": "."}),
    "decimal-comma": ("number", {"decimal": ","}),
    "day-first": ("date", {"day_first": True}),
    "month-first": ("date", {"day_first": False}),
    "year-first": ("date", {"year_first": True}),
    "literal": ("category", {}),
}
TYPES = (*get_args(Kind), *_SPELLINGS)

# Names are matched as lower-case words: "PassengerId" is "passenger id".
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid)|id .*|index|idx|instant|row ?(names?|num|number|no)?|unnamed 0|no|nr"
    r"|(serial|sl|s|record|case|customer|account|order|invoice|transaction) (no|nr|number)"
)
_CODE_NAME = re.compile(r"(.* )?(id|no|nr|code|zip|zipcode|postcode|ticket|invoice|phone|sku|ref)")
_MEASURE_NAME = re.compile(r"(.* )?(x\d?|t|n|time|hour|day|week|month|year|age|rank|size|level)s?")
_ENOUGH_ROWS = 20  # With fewer, all cells can differ by chance.
_NEARLY_ALL = 0.95
_FEW_VALUES = 10
_UNIX_NANOSECONDS = (6e17, 2.5e18)  # From 1989 to 2049.
_RUN = 20
_SHORT_COLUMN = 2000


class Typed(NamedTuple):
    column: Column
    values: pd.Series
    notes: list[str]


def infer_columns(frame: pd.DataFrame, overrides: Mapping[str, str] = {}) -> list[Column]:
    """Describe each column, be it text or already typed. `overrides` maps names to `TYPES`."""
    return [typed.column for typed in infer_frame(frame, overrides)]


def infer_frame(
    frame: pd.DataFrame, overrides: Mapping[str, str], known: Mapping[str, Column] = {}
) -> list[Typed]:
    """The same with the values, and notes. The `known` columns have been read already."""
    frame = as_frame(frame)
    check_types(overrides, list(frame.columns), "The table")
    clues, width = (
        Clues(neighbours=first_rows(values for _, values in frame.items())),
        frame.shape[1],
    )
    return [
        Typed(known[name], frame[name], [])
        if name in known
        else infer(frame[name], overrides.get(name), clues, leads=position == 0 and width > 2)
        for position, name in enumerate(frame.columns)
    ]


def first_rows(columns: Iterable[pd.Series]) -> list[Text]:
    """The start of each text column, copied, as a slice would keep all of the text alive."""
    texts = (
        as_text(v if len(v) <= 1000 else v.iloc[:1000]) for v in columns if v.dtype.kind == "O"
    )
    return [pa.concat_arrays(pa.chunked_array(text).chunks) for text in texts]


def check_types(types: Mapping[str, str], names: Sequence[str], table: str) -> None:
    require_columns(types, names, table)
    for name, kind in types.items():
        if kind not in TYPES:
            raise ValueError(
                f"Expected a type among {', '.join(TYPES)} for {name!r}, got {kind!r}."
            )


def infer(values: pd.Series, stated: str | None, clues: Clues, leads: bool) -> Typed:
    """Describe and parse one column. `leads` says that it stands where row numbers usually do."""
    column = Column(str(values.name), "text", missing=clues.missing, zones=())
    if stated == "literal":
        column = replace(column, not_missing=tuple(sorted(MISSING_MARKS - {""})))
    if stated in _SPELLINGS:
        stated, spelling = _SPELLINGS[stated]
        clues = replace(clues, **spelling)
    if stated in (None, "number"):
        column = _apparent(values, column)
    column = replace(column, kind=cast(Kind, stated) or column.kind)

    notes: list[str] = []
    if column.kind in ("number", "date"):
        reading = read_values(values, column, clues)
        if stated or not _are_codes(values, reading):
            notes = [*reading.notes, *stray_notes(reading, values)]
            column, parsed = _with_range(reading), like(values, reading.values)
            return Typed(
                column if stated else _unless_useless(column, parsed, leads), parsed, notes
            )
        if reading.strays.any() and len(pd.unique(reading.values)) > _FEW_VALUES:
            found = examples(reading.strays, values)
            notes = [f"Column {column.name!r} is not read as {column.kind}s, as {found}."]
        column = replace(column, kind="category", unit=None)
    if stated == "boolean":
        notes = stray_notes(read_booleans(values, column), values)
    elif column.kind == "category":
        column = _describe_labels(values, column, clues, stated=bool(stated))
    parsed = read_column(values, column, clues)[0]
    if not stated and column.kind in ("category", "boolean"):
        column = _unless_useless(column, parsed, leads)
    return Typed(column, parsed, notes)


def _apparent(values: pd.Series, column: Column) -> Column:
    """With the kind that the type suggests, or else most of a sample of the cells, and its unit."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return replace(column, kind="category")
    if values.dtype.kind in "fium":
        return replace(column, kind="number")
    if values.dtype.kind in "bM":
        return replace(column, kind="boolean" if values.dtype.kind == "b" else "date")
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {column.name!r} has complex numbers.")
    text = as_text(values)
    sample = _sample(text)
    plain = None if column.missing else plain_numbers(sample)
    if plain is not None and np.isfinite(plain).sum() >= _ENOUGH_ROWS:
        return replace(column, kind="number")
    for some in (sample, text):  # A sparse column needs all of its rows.
        codes, cells = distinct(some)
        rows = np.bincount(codes, minlength=len(cells)) * ~are_missing(cells, column.missing)
        if rows.sum() >= _ENOUGH_ROWS:
            break
    most = max(0.8 * rows.sum(), 1)
    if rows[matches(cells, r"[\d\x{ff10}-\x{ff19}]|-|(?i:inf)")].sum() < most:
        return replace(column, kind="category")
    if rows[look_like_dates(cells)].sum() >= most:
        return replace(column, kind="date")
    unit, are_numbers = find_unit(cells, rows)
    if rows[are_numbers].sum() >= most:
        return replace(column, kind="number", unit=unit)
    return replace(column, kind="category")


def _sample(text: Text) -> Text:
    """Short runs of rows from all along a column."""
    if len(text) <= _SHORT_COLUMN:
        return text
    step = len(text) // _RUN
    runs = (pa.chunked_array(text[start : start + _RUN]) for start in range(0, len(text), step))
    return pa.chunked_array([chunk for run in runs for chunk in run.chunks], text.type)


def _with_range(reading: Reading) -> Column:
    """Note what settles a later table's centuries and percentages."""
    values, column = reading.values, replace(reading.column, had_strays=bool(reading.strays.any()))
    if column.kind == "date":
        ends = pd.Series(values).agg(["min", "max"]).dropna()
        return replace(column, years=tuple(end.year for end in ends))
    share = column.share or ("fraction" if units.are_fractions(values) else None)
    return replace(column, share=share, magnitudes=units.magnitudes(values))


def _are_codes(values: pd.Series, reading: Reading) -> bool:
    """Whether cells that mostly read as numbers or dates are labels all the same."""
    numbers = reading.values
    if strays := int(reading.strays.sum()):
        # A few strays among many different values are mistakes; "3+" after 0, 1 and 2 is not.
        known = pd.Series(numbers).dropna()
        varied = known.nunique() > min(_FEW_VALUES, len(known) / 2)
        are_mistakes = has_few_strays(reading) and (varied or strays <= len(known) / 100)
        if not are_mistakes or _CODE_NAME.fullmatch(words_of(values.name)):
            return True
    if numbers.dtype.kind != "f" or values.dtype.kind in "fm":
        return False
    if any((np.floor(part) < part).any() for part in (numbers[:_RUN], numbers)):
        return False
    if max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0)) > 2**53:
        return _are_long_codes(values, numbers)
    if values.dtype.kind != "O":
        return False
    text = as_text(values)
    suspects = (text[:PROBE], pc.unique(text.filter(pc.starts_with(text, "0"))))
    if reading.column.unit and matches(text.drop_null(), r"^\d[A-Z]$").all():  # 3D, 4G
        return True
    return any(matches(cells, r"^\s*0\d+(\s*|[A-Za-z])$").any() for cells in suspects)


def _are_long_codes(values: pd.Series, numbers: Any) -> bool:
    """Whether the digits that a float drops matter. They do not in an amount or in nanoseconds."""
    cells, known = distinct(as_text(values))[1], numbers[~np.isnan(numbers)]
    if not (long := matches(cells, r"^\d{16,}$")).any():
        return False
    if _ID_NAME.fullmatch(name := words_of(values.name)) or _CODE_NAME.fullmatch(name):
        return True
    if _UNIX_NANOSECONDS[0] < known.min() and known.max() < _UNIX_NANOSECONDS[1]:
        return bool(np.ptp(known) < 10**9)
    return bool(long.sum() > len(np.unique(known[known >= 1e15])) or known.max() < 10 * known.min())


def _describe_labels(values: pd.Series, column: Column, clues: Clues, stated: bool) -> Column:
    """Tell categories from booleans, IDs and prose, and find each category's usual spelling."""
    codes, cells = distinct(as_text(values))
    is_typed = isinstance(values.dtype, pd.CategoricalDtype)
    if not column.not_missing and labels.na_is_a_label(cells, clues):
        column = replace(column, not_missing=("NA",))
    filled = ~among(cells, column.missing_marks)
    rows, cells = np.bincount(codes, minlength=len(cells))[filled], cells.filter(filled)
    if not stated and (kind := _unrepeated_kind(cells, int(rows.sum()), words_of(column.name))):
        return replace(column, kind=kind)
    order = np.argsort(-rows, kind="stable")
    counts: dict[str, int] = {}
    for cell, count in zip(cells.take(order).to_pylist(), rows[order].tolist(), strict=True):
        counts[cell] = counts.get(cell, 0) + count
    boolean = None if stated or is_typed else labels.as_boolean(counts, column)
    return boolean or labels.as_category(counts, column)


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
    missing = np.asarray(parsed.array.isna())
    if missing.all():
        return replace(column, kind="empty", holds="text")
    if not missing.any():  # Where values are missing, even one value says something.
        if parsed.array[-1] == parsed.array[0] and (parsed == parsed.array[0]).all():
            return replace(column, kind="constant", holds=column.kind)
        if column.kind == "number" and _identifies_rows(parsed, words_of(column.name), leads):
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
