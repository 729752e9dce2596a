"""Numbers as people write them: 1,234.5 and 1.234,5, 12%, $3, (4) and 74 bhp."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from denselet.table.columns import units
from denselet.table.columns.cells import (
    PROBE,
    Mask,
    Reading,
    Text,
    among,
    are_missing,
    cast,
    distinct,
    matches,
)
from denselet.table.columns.clues import Clues
from denselet.table.columns.durations import duration_unit, read_durations
from denselet.table.columns.schema import HOURS, MINUTES, MISSING_MARKS, Column
from denselet.table.names import some

_OTHER = {".": ",", ",": "."}
_SPACE = r" '\x{a0}\x{202f}\x{2009}\x{2019}"
_NUMBER = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}(([{group}{_SPACE}]\d{{3}})+"
    rf"|([{group}]\d\d)+[{group}]\d{{3}}))"
    rf"([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$|^[-+]?(?i:inf|infinity)$"
    for mark, group in _OTHER.items()
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})?")
_OPTION = "--decimal . or --decimal , (or give it the type decimal-point or decimal-comma)"


def look_like_numbers(cells: Text) -> Mask:
    """Which cells are numbers, with at most a currency or a percent sign."""
    return _are_numbers(units.without_signs(cells))


def find_unit(cells: Text, rows: NDArray[np.int64]) -> tuple[str | None, Mask]:
    """The unit of most of the numbers, if any, and which cells are numbers in it or in none."""
    if unit := duration_unit(cells.filter(rows > 0)):
        return unit, ~np.isnan(read_durations(cells, unit))
    amounts = units.split_units(cells)
    numbers = _are_numbers(amounts.numbers)
    unit = units.commonest(amounts.words[numbers], rows[numbers])
    return unit or None, numbers & np.isin(amounts.words, ["", unit])


def proven_mark(text: Text) -> str | None:
    """The decimal mark, if all of the cells are numbers by one mark and not by the other."""
    _, cells = distinct(text)
    bare = units.without_signs(cells.filter(~are_missing(cells)))
    fitting = [mark for mark, pattern in _NUMBER.items() if matches(bare, pattern).all()]
    return fitting[0] if len(fitting) == 1 else None


def read_numbers(text: Text, column: Column, clues: Clues) -> Reading:
    """Read the cells in the column's unit, currency and percent scale, if it has any yet."""
    if not column.missing and clues.decimal != "," and (values := plain_numbers(text)) is not None:
        start = text[:PROBE].to_pylist()
        if any(cell and "." in cell and not _EITHER.fullmatch(cell) for cell in start):
            decimal = clues.hold(column.name, ".", _OPTION)
            return stored_numbers(values, replace(column, decimal=decimal), clues)
        if not pc.any(pc.match_substring(text, ".")).as_py():
            return stored_numbers(values, column, clues)

    codes, cells = distinct(text)
    gaps = are_missing(cells, column.missing)
    if column.unit in (HOURS, MINUTES):
        values = np.where(gaps, np.nan, read_durations(cells, column.unit))
        return Reading(values[codes], (np.isnan(values) & ~gaps)[codes], column)
    numbers, signs, words = units.split_units(cells)
    in_unit = units.fits_unit(words, column.unit, matches(numbers, r"^[0.,]+$"))
    if column.magnitudes and not column.had_strays:
        _refuse_units(words[~in_unit & ~gaps & _are_numbers(numbers) & (words != "")], column)
    values, read, column = _read_digits(numbers, in_unit & ~gaps, cells, column, clues)
    column = _with_sign(signs[read], column)
    percent = read & (signs == "%")
    values, column, notes = _on_one_scale(values, percent, column, clues)
    return Reading(values[codes], (~read & ~gaps)[codes], column, notes)


def stored_numbers(values: NDArray[np.float64], column: Column, clues: Clues) -> Reading:
    """Numbers that came with no spelling."""
    none = np.zeros(len(values), bool)
    values, column, notes = _on_one_scale(_unmarked(values, column.missing), none, column, clues)
    return Reading(values, none, column, notes)


def numeric_marks(missing: Collection[str], decimal: str = ".") -> list[float]:
    """A user's mark for a missing value is that number however it is spelt: -200 is -200.0."""
    plain = rf"-?[0-9]+([{decimal}][0-9]+)?([eE][-+]?[0-9]+)?"
    return [float(mark.replace(",", ".")) for mark in missing if re.fullmatch(plain, mark)]


def plain_numbers(text: Text) -> NDArray[np.float64] | None:
    """The values, if they are written as programs write them."""
    with suppress(pa.ArrowInvalid):
        return _floats(text)
    with suppress(pa.ArrowInvalid):
        for part in (text[:PROBE], text):
            values = _floats(pc.if_else(among(part, MISSING_MARKS), None, part))
        return values
    return None


def _are_numbers(bare: Text) -> Mask:
    return matches(bare, _NUMBER["."]) | matches(bare, _NUMBER[","])


def _floats(text: Text) -> NDArray[np.float64]:
    return np.require(cast(text, pa.float64()), np.float64, ["W", "E"])


def _unmarked(
    values: NDArray[np.float64], missing: Collection[str], decimal: str = "."
) -> NDArray[np.float64]:
    marks = numeric_marks(missing, decimal)
    return np.where(np.isin(values, marks), np.nan, values) if marks else values


def _read_digits(
    numbers: Text, wanted: Mask, cells: Text, column: Column, clues: Clues
) -> tuple[NDArray[np.float64], Mask, Column]:
    """The values, which of the `wanted` cells are numbers, and the column with its decimal mark."""
    fits = {mark: matches(numbers, pattern) & wanted for mark, pattern in _NUMBER.items()}
    marked = matches(numbers, "[.,]") & (fits["."] | fits[","])
    mark = clues.decimal or "."
    if marked.any():
        proof = {mark: int((fits[mark] & ~fits[other]).sum()) for mark, other in _OTHER.items()}
        if not clues.decimal and any(proof.values()):
            mark = max(proof, key=proof.__getitem__)
        elif not clues.decimal:
            unmarked = bool((fits["."] & ~marked).any())
            mark = _settle(cells[int(marked.argmax())].as_py(), unmarked, column, clues)
        grouped = bool((matches(numbers, f"[{_OTHER[mark]}]") & fits[mark]).any())
        column = replace(column, decimal=clues.hold(column.name, mark, _OPTION), grouped=grouped)
    digits = pc.replace_substring_regex(numbers, f"[{_OTHER[mark]}{_SPACE}]", "")
    digits = pc.if_else(fits[mark], pc.replace_substring(digits, ",", "."), None)
    return _unmarked(_floats(digits), column.missing, mark), fits[mark], column


def _with_sign(signs: NDArray[np.str_], column: Column) -> Column:
    """Note the column's one currency. Amounts in another would need a rate of exchange."""
    known = column.currency or ("%" if column.share == "percent" else None)
    found = np.unique(signs[signs != ""])
    if known:
        _refuse_units(found[found != known], column, known)
    elif len(found) > 1:
        raise ValueError(
            f"Column {column.name!r} mixes the units {some(found.tolist())}; convert it to one, "
            "or give it the type category."
        )
    elif len(found) and found[0] != "%":
        return replace(column, currency=str(found[0]))
    return column


def _refuse_units(others: NDArray[np.str_], column: Column, known: str | None = None) -> None:
    if len(others):
        trained = f"was in {unit!r}" if (unit := known or column.unit) else "had no unit"
        raise ValueError(
            f"Column {column.name!r} {trained} in training, but has "
            f"{some(np.unique(others).tolist())} here; convert those values."
        )


def _on_one_scale(
    values: NDArray[np.float64], percent: Mask, column: Column, clues: Clues
) -> tuple[NDArray[np.float64], Column, tuple[str, ...]]:
    """81% is 81, unless training had it as 0.81. A later 0.81 is likewise 81 if need be."""
    if column.share != "percent" and not percent.any():
        return values, column, ()
    if not (column.share or column.magnitudes):
        if units.are_fractions(values[~percent]) and np.abs(values[percent]).max() > 1:
            raise ValueError(
                f"Column {column.name!r} mixes percentages with fractions such as "
                f"'{np.nanmax(values[~percent])}'; write them all in one way."
            )
        return values, replace(column, share="percent"), ()
    odd, key = ~percent if column.share == "percent" else percent, f"{column.name}%"
    if not (odd & (np.abs(values) > 0)).any() or (column.share == "percent" and percent.any()):
        return values, column, ()
    factor = clues.chosen.get(key) or units.percent_factor(values[odd], column)
    had, has = ("percentages", "bare numbers")[:: 1 if column.share == "percent" else -1]
    said = f"Column {column.name!r} held {had} in training, and has {has} here"
    if not factor:
        raise ValueError(f"{said}, so 1% could be 1 or 0.01; write them as in training.")
    clues.chosen[key] = factor
    scaled = values * 100 if factor == 100 else values / 100 if factor == 0.01 else values
    note = f"{said}; 1% is taken to be {1 if factor == 1 else 0.01}."
    return np.where(odd, scaled, values), column, (note,)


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
