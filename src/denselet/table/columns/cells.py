"""Cells as Arrow text: the form in which every spelling is examined."""

from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from denselet.table.columns.schema import Column

Text: TypeAlias = Any  # An Arrow array of strings, whole or in chunks.
Mask: TypeAlias = NDArray[np.bool_]

STR = pd.StringDtype("pyarrow", na_value=np.nan)
MISSING_VALUE = (
    r"(?i)^(n\.?/?[ad]\.?|na[nt]|<na>|null|none|nil|missing|unknown|\\n|#[a-z/0]+[!?]?"
    r"|0000-00-00( 00:00:00)?|[-*?.\x{2013}\x{2014}]*)$"
)
PROBE = 200  # Rows that tell how a column begins.
_FLOATS = (float, np.floating)


class Reading(NamedTuple):
    """What was made of a column's cells."""

    values: Any
    strays: Mask  # The cells that are neither values nor marks for a missing one.
    column: Column  # With the spelling that was found.
    notes: tuple[str, ...] = ()


def spell(value: object) -> str:
    """One value of any type, as a file would have it."""
    if isinstance(value, _FLOATS):
        return str(value).removesuffix(".0")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def as_text(values: pd.Series) -> Text:
    """A column of any type as text, with nulls for its missing values."""
    if isinstance(values.dtype, pd.StringDtype):
        return pa.array(values.array, pa.large_string())
    with requiring_unicode(values.name):
        if values.dtype == object:
            cells = values.to_numpy()
            spelt = [cell if type(cell) is str else spell(cell) for cell in cells]
            return pa.array(spelt, pa.large_string(), mask=pd.isna(cells))
        codes, found = values.array.factorize()
        spelt = list(map(spell, found))
        if values.dtype.kind == "M":
            spelt = [moment.removesuffix(" 00:00:00") for moment in spelt]
        return pa.array(spelt, pa.large_string()).take(pa.array(codes, mask=codes < 0))


@contextmanager
def requiring_unicode(column: Hashable) -> Iterator[None]:
    """Python's strings can hold lone surrogates, and Arrow's cannot."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise ValueError(
            f"Column {column!r} has {error.object[:60]!r}, which is not valid Unicode; "
            "read the table with the encoding that it was written in."
        ) from None


def as_series(text: Text, index: pd.Index | None = None, name: Hashable = None) -> pd.Series:
    array = STR.__from_arrow__(text)  # type: ignore[attr-defined]
    return pd.Series(array, index=index, name=name, copy=False)


def distinct(text: Text) -> tuple[NDArray[np.int32], Text]:
    """Each row's index among the different cells, and those cells, trimmed. Null counts as ""."""
    encoded = pc.dictionary_encode(text, null_encoding="encode")
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.indices.to_numpy(), pc.utf8_trim_whitespace(encoded.dictionary.fill_null(""))


def cast(text: Text, kind: pa.DataType) -> Any:
    if len(text) > PROBE:
        pc.cast(text[:PROBE], kind)  # A cast that fails is slow, so try the first rows first.
    return pc.cast(text, kind)


def matches(text: Text, pattern: str) -> Mask:
    found = pc.match_substring_regex(text, pattern)
    return np.asarray(found.fill_null(False) if found.null_count else found, bool)


def extract(text: Text, pattern: str) -> tuple[Mask, dict[str, Text]]:
    """Which cells match, and the text of each named group, which is empty if it took no part."""
    found = pc.extract_regex(text, pattern)
    groups = {group.name: pc.struct_field(found, group.name).fill_null("") for group in found.type}
    return np.array(found.is_valid(), bool), groups


def integers(text: Text, digits: int = 0) -> NDArray[np.int64]:
    """Whole numbers, with 0 for empty text; or else the first `digits` decimals of a fraction."""
    if digits:
        text = pc.utf8_rpad(pc.utf8_slice_codeunits(text, 0, digits), digits, "0")
    return np.array(pc.utf8_lpad(text, 1, "0").cast(pa.int64()))


def among(text: Text, cells: Collection[str]) -> Mask:
    return np.asarray(pc.is_in(text, pa.array(list(cells), pa.large_string())), bool)


def are_missing(cells: Text, missing: Collection[str] = ()) -> Mask:
    """Which trimmed cells stand for a missing number or date."""
    return matches(cells, MISSING_VALUE) | among(cells, missing)
