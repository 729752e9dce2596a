"""What stands beside a number: a currency, a percent sign, or a unit such as m2."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from denselet.table.columns.cells import Mask, Text, distinct, matches
from denselet.table.columns.schema import Column

_CURRENCY = (
    r"(?:US|R|A|C)?\p{Sc}|EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|CZK|kr\.?|zł|Kč"
)
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹", "BRL": "R$", "AUD": "A$"}
_SIGNS |= {"CAD": "C$", "PLN": "zł", "CZK": "Kč", "kr.": "kr"}
_BLANK = r"[\s\x{a0}\x{202f}]*"
_SIGN = rf"{_BLANK}(?:{_CURRENCY}|%){_BLANK}"
# The e of 1e3 is no unit.
_WORD = r'(?:[\pL°/"][\pL°/.²³]{0,11}|\pL{0,3}[mtn][23])(?:/\pL{1,8}[23]?)?(?: \pL[\pL.]{0,11})?'
_MEASURE = rf"^(?P<number>[-+]?[\d.,' ]*\d){_BLANK}(?P<word>{_WORD})$"
_MULTIPLIER = re.compile(r"(k|m|mn|mio|b|bn|l|lakh|cr|crore|thousand|million|billion|万|千|亿)")
_FEWEST_TO_OVERRULE = 5


class Amounts(NamedTuple):
    """Cells taken apart. A cell without a sign or a word has the empty text for it."""

    numbers: Text
    signs: NDArray[np.str_]  # A currency, or "%".
    words: NDArray[np.str_]


def without_signs(cells: Text) -> Text:
    """The cells without their currency or percent signs, and with an ordinary minus sign."""
    if not matches(cells, r"[^-\d.,]|\d-$").any():
        return cells
    if (wide := matches(cells, r"[\x{ff10}-\x{ff19}]")).any():  # As East Asian keyboards type them.
        cells = pc.if_else(wide, pc.utf8_normalize(cells, "NFKC"), cells)
    for pattern, replacement in (
        (r"\x{2212}|\x{2013}(\D*\d)", r"-\1"),
        (rf"^(?:{_CURRENCY})\s*-$|^-\s*(?:{_CURRENCY})$", "0"),  # An accountant's zero.
        (r"^\((.+)\)$", r"-\1"),
        (rf"^([-+]?){_SIGN}|{_SIGN}$", r"\1"),
        (r"^\((.+)\)$|^(\d[\d.,]*[.,]\d+)-$", r"-\1\2"),
    ):
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def split_units(cells: Text) -> Amounts:
    bare = without_signs(cells)
    if bare is cells:
        return Amounts(cells, *[np.full(len(cells), "")] * 2)
    # A code may stand beside a sign, and say which dollar it is.
    at_the_end = pc.extract_regex(cells, rf"(?P<sign>{_CURRENCY}|%)[\s)-]*$")
    at_the_start = pc.extract_regex(cells, rf"^\W*?(?P<sign>{_CURRENCY}|%)")
    sign = pc.coalesce(pc.struct_field(at_the_end, 0), pc.struct_field(at_the_start, 0))
    measure = pc.extract_regex(bare, _MEASURE)
    (signs, sign_names), (words, word_names) = map(distinct, (sign, pc.struct_field(measure, 1)))
    return Amounts(
        pc.coalesce(pc.struct_field(measure, 0), bare),
        np.array(list(map(_sign_key, sign_names.to_pylist())))[signs],
        np.array(list(map(_word_key, word_names.to_pylist())))[words],
    )


def _sign_key(sign: str) -> str:
    sign = unicodedata.normalize("NFKC", sign)
    return _SIGNS.get(sign, sign)


def _word_key(word: str) -> str:
    """One text for `Years` and `year`, or `m²` and `m2`, but two for `mW` and `MW`."""
    word = re.sub(r"[. ]", "", unicodedata.normalize("NFKC", word))
    return word if re.match("m[A-Z]", word) else re.sub(r"(?<=\w\w)s$", "", word.lower())


def commonest(names: NDArray[np.str_], rows: NDArray[np.int64]) -> str:
    """The name that most rows have, given each name's number of rows."""
    found, positions = np.unique(names, return_inverse=True)
    return str(found[np.bincount(positions, rows).argmax()]) if len(found) else ""


def fits_unit(words: NDArray[np.str_], unit: str | None, is_zero: Mask) -> Mask:
    """A bare number is in the column's unit, but 500 beside 2k is not 500k."""
    fits = words == (unit or "")
    needs_unit = _MULTIPLIER.fullmatch(unit or "") and fits.any()
    return np.asarray(fits | ((words == "") & (is_zero | (not needs_unit))))


def magnitudes(values: NDArray[np.float64]) -> tuple[float, ...]:
    """A rough range of the values' sizes, in powers of two so that it gives none of them away."""
    if not len(sizes := _sizes(values[:: len(values) // 1000 + 1])):
        return ()
    low, high = np.log2(np.sort(sizes)[[len(sizes) // 10, -1 - len(sizes) // 10]])
    return 2.0 ** float(np.floor(max(low, -1000)) - 1), 2.0 ** float(np.ceil(min(high, 1000)) + 1)


def are_fractions(values: NDArray[np.float64]) -> bool:
    """Whether the numbers could be shares of 1, as a spreadsheet stores its percentages."""
    if (np.abs(values[:200]) > 1).any():
        return False
    sizes = np.abs(values)
    return bool(not (sizes > 1).any() and ((sizes > 0) & (sizes < 1)).any())


def percent_factor(values: NDArray[np.float64], column: Column) -> float | None:
    """What brings numbers to the training scale, if only one of the two had percent signs.

    A bare 0.4 may be 40% or 0.4%, so the sizes in training decide. None says that they cannot.
    """
    usual, other = {"percent": (1, 100), "fraction": (0.01, 1), None: (1, 0.01)}[column.share]
    sizes = _sizes(values)
    if not (len(sizes) and column.magnitudes):
        return None if column.share == "percent" and are_fractions(values) else usual
    low, high = column.magnitudes
    middle, typical = float(np.median(sizes)), (low**0.5) * (high**0.5)
    near, far = sorted((usual, other), key=lambda factor: abs(np.log(middle * factor / typical)))
    if column.share == "fraction":
        return usual if near == usual or len(sizes) < _FEWEST_TO_OVERRULE else None
    return near if not low <= middle * far <= high or 1 / 3 < middle * near / typical < 3 else None


def _sizes(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.abs(values[np.isfinite(values) & (values != 0)]))
