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
from denselet.table.columns.durations import duration_unit, look_like_durations, read_durations
from denselet.table.columns.schema import HOURS, MINUTES, MISSING_MARKS, Column
from denselet.table.names import some

NO_NUMBER = "?"
_OTHER = {".": ",", ",": "."}
_NUMBER = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}(([{group}{units.SPACES}]\d{{3}})+"
    rf"|([{group}]\d\d)+[{group}]\d{{3}}))"
    rf"([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$|^[-+]?(?i:inf|infinity)$"
    for mark, group in _OTHER.items()
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})?")
_FAR_LARGER = 30  # Times the sizes in training.
_OPTION = "--decimal . or --decimal , (or give it the type decimal-point or decimal-comma)"


def units_of(cells: Text) -> NDArray[np.str_]:
    """Each cell's unit, such as kg or `HOURS`. It is "" for 3, $3 and 3%, or else `NO_NUMBER`."""
    numbers, _, words = units.split_units(cells)
    others = np.where(look_like_durations(cells), HOURS, NO_NUMBER)
    return np.where(matches(numbers, "|".join(_NUMBER.values())), words, others)


def look_like_numbers(cells: Text) -> Mask:
    """Which cells are numbers, with at most a currency or a percent sign."""
    return np.asarray(units_of(cells) == "")


def find_unit(cells: Text, rows: NDArray[np.int64]) -> tuple[str | None, Mask]:
    """The unit of most of the numbers, given each cell's rows, and which cells are in it."""
    found = units_of(cells)
    names, codes = np.unique(np.append(found, ""), return_inverse=True)
    unit = str(names[(np.bincount(codes, np.append(rows, 0)) * (names != NO_NUMBER)).argmax()])
    if unit == HOURS:
        return duration_unit(cells), found == HOURS
    return unit or None, np.isin(found, ["", unit])


def proven_mark(text: Text, unit: str | None = None) -> str | None:
    """The decimal mark, if all of the cells are numbers in `unit` by one mark only."""
    _, cells = distinct(text)
    if not matches(cells, "[.,]").any():
        return None
    numbers, _, words = units.split_units(cells.filter(~are_missing(cells)))
    if not np.isin(words, ["", unit or ""]).all():
        return None
    fitting = [mark for mark, pattern in _NUMBER.items() if matches(numbers, pattern).all()]
    return fitting[0] if len(fitting) == 1 else None


def read_numbers(text: Text, column: Column, clues: Clues) -> Reading:
    """Read the cells in the column's unit, currency and percent scale, if it has any yet."""
    multiplied = units.is_multiplier(column.unit)
    if not (column.missing or multiplied) and (plain := _read_plain(text, column, clues)):
        return plain

    codes, cells = distinct(text)
    missing = are_missing(cells, column.missing)
    if column.unit in (HOURS, MINUTES):
        values = np.where(missing, np.nan, read_durations(cells, column.unit))
        return Reading(values[codes], (np.isnan(values) & ~missing)[codes], column)
    numbers, signs, words = amounts = units.split_units(cells)
    in_unit = units.fits_unit(amounts, column.unit)
    if column.magnitudes and not column.had_strays and not in_unit.all():
        others = units_of(cells.filter(~in_unit & ~missing & (words != "")))
        _refuse_units(others[others != NO_NUMBER], column)
    values, read, column = _read_digits(numbers, in_unit & ~missing, cells, column, clues)
    if multiplied and column.magnitudes:  # After 50k in training, 50000 is not 50000k.
        read &= (words != "") | (np.abs(values) < _FAR_LARGER * column.magnitudes[1])
        values[~read] = np.nan
    column = _with_sign(signs[read], column)
    percent = read & (signs == "%")
    values, column, notes = _on_one_scale(values, percent, column, clues)
    return Reading(values[codes], (~read & ~missing)[codes], column, notes)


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


def with_point(text: Text, mark: str) -> Text:
    """Numbers with the decimal `mark` as a point, and without the other mark."""
    text = pc.replace_substring(text, _OTHER[mark], "")
    return text if mark == "." else pc.replace_substring(text, ",", ".")


def _floats(text: Text) -> NDArray[np.float64]:
    return np.require(cast(text, pa.float64()), np.float64, ["W", "E"])


def _unmarked(
    values: NDArray[np.float64], missing: Collection[str], decimal: str = "."
) -> NDArray[np.float64]:
    marks = numeric_marks(missing, decimal)
    return np.where(np.isin(values, marks), np.nan, values) if marks else values


def _read_plain(text: Text, column: Column, clues: Clues) -> Reading | None:
    """A fast way with bare numbers that are whole, or whose first rows prove their decimal mark."""
    mark = "," if _has(text[:PROBE], ",") else "."
    if clues.decimal not in (None, mark) or (mark == "," and _has(text, ".")):
        return None
    text = text if mark == "." else pc.replace_substring(text, ",", ".")
    if (values := plain_numbers(text)) is None:
        return None
    start = (cell.as_py() for cell in text[:PROBE])
    if any(cell and "." in cell and not _EITHER.fullmatch(cell) for cell in start):
        column = replace(column, decimal=clues.hold(column.name, mark, _OPTION))
    elif _has(text, "."):
        return None
    return stored_numbers(values, column, clues)


def _has(text: Text, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(text, mark)).as_py())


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
    digits = pc.if_else(fits[mark], with_point(numbers, mark), None)
    if matches(digits, spaces := f"[{units.SPACES}]").any():
        digits = pc.replace_substring_regex(digits, spaces, "")
    return _unmarked(_floats(digits), column.missing, mark), fits[mark], column


def _with_sign(signs: NDArray[np.str_], column: Column) -> Column:
    """Note the column's one currency. Amounts in another would need a rate of exchange."""
    known = _sign_of(column)
    found = np.unique(signs[signs != ""])
    if known or (column.unit and column.magnitudes):
        _refuse_units(found[found != known], column)
    elif len(found) > 1:
        raise ValueError(
            f"Column {column.name!r} mixes the units {some(found.tolist())}; convert it to one, "
            "or give it the type category."
        )
    elif len(found) and found[0] != "%":
        return replace(column, currency=str(found[0]))
    return column


def _sign_of(column: Column) -> str:
    return column.currency or ("%" if column.share == "percent" else "")


def _refuse_units(others: NDArray[np.str_], column: Column) -> None:
    if len(others):
        unit = f"{_sign_of(column)} {column.unit or ''}".strip()
        trained = f"was in {unit!r}" if unit else "had no unit"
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
    is_new = not (column.share or column.magnitudes)
    if percent.any() and (is_new or column.share == "percent"):
        bare = values[~percent]
        usual = column.magnitudes and np.fmax.reduce(np.abs(bare), initial=0) > column.magnitudes[0]
        if units.are_fractions(bare) and np.abs(values[percent]).max() > 1 and not usual:
            raise ValueError(
                f"Column {column.name!r} mixes percentages with fractions such as "
                f"'{np.nanmax(bare)}'; write them all in one way."
            )
        return values, replace(column, share="percent"), ()
    odd, key = ~percent if column.share == "percent" else percent, f"{column.name}%"
    if not (odd & (np.abs(values) > 0)).any():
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
