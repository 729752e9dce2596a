"""Numbers as people write them: 1,234.5 and 1.234,5, 12%, $3 and (4)."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from denselet.table.columns.cells import (
    GAPS,
    PROBE,
    Mask,
    Text,
    among,
    cast,
    distinct,
    matches,
    value_gaps,
)
from denselet.table.columns.clues import Clues
from denselet.table.columns.schema import Column

_OTHER = {".": ",", ",": "."}
_SPACE = r" '\x{a0}\x{202f}\x{2009}\x{2019}"
_CURRENCY = (
    r"(?:US|R|A|C)?\p{Sc}|EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|CZK|kr\.?|zł|Kč"
)
_UNIT = rf"[\s\x{{a0}}\x{{202f}}]*(?:{_CURRENCY}|%)[\s\x{{a0}}\x{{202f}}]*"
_NUMBER = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}(([{group}{_SPACE}]\d{{3}})+"
    rf"|([{group}]\d\d)+[{group}]\d{{3}}))"
    rf"([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$|^[-+]?(?i:inf|infinity)$"
    for mark, group in _OTHER.items()
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})?")
_OPTION = "--decimal . or --decimal , (or give it the type decimal-point or decimal-comma)"


def look_like_numbers(cells: Text) -> Mask:
    bare = _bare(cells)
    return matches(bare, _NUMBER["."]) | matches(bare, _NUMBER[","])


def proven_mark(text: Text) -> str | None:
    """The decimal mark, if all of the cells are numbers by one mark and not by the other."""
    _, cells = distinct(text)
    bare = _bare(cells.filter(~value_gaps(cells)))
    fitting = [mark for mark, pattern in _NUMBER.items() if matches(bare, pattern).all()]
    return fitting[0] if len(fitting) == 1 else None


def read_numbers(
    text: Text, column: Column, clues: Clues
) -> tuple[NDArray[np.float64], Mask, Column]:
    """The values, which cells are not numbers, and `column` with the spelling that was found."""
    if not column.missing and clues.decimal != "," and (values := plain_numbers(text)) is not None:
        start = text[:PROBE].to_pylist()
        if any(cell and "." in cell and not _EITHER.fullmatch(cell) for cell in start):
            column = replace(column, decimal=clues.hold(column.name, ".", _OPTION))
            return values, np.zeros(len(values), bool), column
        if not pc.any(pc.match_substring(text, ".")).as_py():
            return values, np.zeros(len(values), bool), column

    codes, cells = distinct(text)
    gaps, bare = value_gaps(cells, column.missing), _bare(cells)
    fits = {mark: matches(bare, pattern) & ~gaps for mark, pattern in _NUMBER.items()}
    marked = matches(bare, "[.,]") & (fits["."] | fits[","])
    mark = clues.decimal or "."
    if marked.any():
        proof = {mark: int((fits[mark] & ~fits[other]).sum()) for mark, other in _OTHER.items()}
        if not clues.decimal and any(proof.values()):
            mark = max(proof, key=proof.__getitem__)
        elif not clues.decimal:
            unmarked = bool((fits["."] & ~marked).any())
            mark = _settle(cells[int(marked.argmax())].as_py(), unmarked, column, clues)
        grouped = bool(matches(bare, f"[{_OTHER[mark]}]").any())
        column = replace(column, decimal=clues.hold(column.name, mark, _OPTION), grouped=grouped)
    digits = pc.replace_substring_regex(bare, f"[{_OTHER[mark]}{_SPACE}]", "")
    digits = pc.if_else(fits[mark], pc.replace_substring(digits, ",", "."), None)
    values = without_marks(_floats(digits), column.missing, mark)
    if bare is not cells and (percent := matches(cells, "%") & fits[mark]).any():
        column = _reconcile_shares(values, percent, cells, column)
    return values[codes], (~fits[mark] & ~gaps)[codes], column


def without_marks(
    values: NDArray[np.float64], missing: Collection[str], decimal: str = "."
) -> NDArray[np.float64]:
    """A user's mark for a gap is that number however it is spelt: -200 is also -200.0."""
    plain = (mark for mark in missing if re.fullmatch(rf"-?[0-9]+([{decimal}][0-9]+)?", mark))
    marks = [float(mark.replace(",", ".")) for mark in plain]
    return np.where(np.isin(values, marks), np.nan, values) if marks else values


def are_fractions(values: NDArray[np.float64]) -> bool:
    """Whether the numbers could be shares of 1, as a spreadsheet stores its percentages."""
    if (np.abs(values[:PROBE]) > 1).any():
        return False
    sizes = np.abs(values)
    return bool(not (sizes > 1).any() and ((sizes > 0) & (sizes < 1)).any())


def _reconcile_shares(
    values: NDArray[np.float64], percent: Mask, cells: Text, column: Column
) -> Column:
    """Read 81% as 81, or in place as 0.81 where the column is known to hold fractions."""
    if column.share == "fraction":
        values[percent] /= 100
        return column
    if not column.share and are_fractions(values[~percent]) and np.abs(values[percent]).max() > 1:
        cell = cells.filter(~percent & (np.abs(values) > 0))[0].as_py()
        raise ValueError(
            f"Column {column.name!r} mixes percentages with fractions such as {cell!r}; "
            "write them all in one way."
        )
    return replace(column, share="percent")


def _floats(text: Text) -> NDArray[np.float64]:
    return np.require(cast(text, pa.float64()), np.float64, ["W", "E"])


def plain_numbers(text: Text) -> NDArray[np.float64] | None:
    """The values, if they are written as programs write them."""
    with suppress(pa.ArrowInvalid):
        return _floats(text)
    with suppress(pa.ArrowInvalid):
        for part in (text[:PROBE], text):
            values = _floats(pc.if_else(among(part, GAPS), None, part))
        return values
    return None


def _bare(cells: Text) -> Text:
    """The cells without their units, and with an ordinary minus sign."""
    if not matches(cells, r"[^-\d.,]|\d-$").any():
        return cells
    for pattern, replacement in (
        (r"\x{2212}|\x{2013}(\D*\d)", r"-\1"),
        (rf"^(?:{_CURRENCY})\s*-$|^-\s*(?:{_CURRENCY})$", "0"),  # An accountant's zero.
        (r"^\((.+)\)$", r"-\1"),
        (rf"^([-+]?){_UNIT}|{_UNIT}$", r"\1"),
        (r"^\((.+)\)$|^(\d[\d.,]*[.,]\d+)-$", r"-\1\2"),
    ):
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _settle(cell: str, beside_unmarked: bool, column: Column, clues: Clues) -> str:
    """The decimal mark of a column in which every mark could also set thousands apart."""
    seen = "," if "," in cell else "."
    if column.name in clues.chosen:
        return str(clues.chosen[column.name])
    if column.decimal == seen and clues.separator != {",": ",", ".": ";"}[seen]:
        return seen
    if len(shown := _shown_by_neighbours(clues)) == 1:
        return str(*shown)
    if column.decimal and (column.decimal == seen or column.grouped):
        return column.decimal
    if "$" in cell or "£" in cell:
        return "."
    if clues.separator != ";" and (seen == "." or clues.separator == "," or beside_unmarked):
        return "."
    raise ValueError(
        f"In column {column.name!r}, the {seen!r} of {cell!r} could mark decimals or thousands; "
        f"pass {_OPTION}."
    )


def _shown_by_neighbours(clues: Clues) -> set[object]:
    if "decimal" not in clues.shown:
        neighbours = clues.neighbours if clues.separator else ()
        clues.shown["decimal"] = {mark for mark in map(proven_mark, neighbours) if mark}
    return clues.shown["decimal"]
