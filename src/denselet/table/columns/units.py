"""What stands beside a number: a currency, a percent sign, or a unit such as m2."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from denselet.table.columns.cells import Mask, Text, distinct, matches
from denselet.table.columns.schema import Column

SPACES = r" '\x{a0}\x{202f}\x{2009}\x{2019}"  # Those that set thousands apart.
_DIGITS = rf"(?P<digits>(?:\d(?:[\d.,{SPACES}]*[\d.,])?(?:[eE][-+]?\d+)?)?)"
_LETTER = r"[^\W\d_]"
_SYMBOL = r"[$¢-¥֏؋৳฿៛\u20a0-\u20c0]"
_CODES = (
    "EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|RUB|ZAR|KRW|HKD|SGD"
)
_SIGN = rf"(?:%|(?:[A-Z]{{1,2}}(?=[$¥]))?{_SYMBOL}|(?i:{_CODES}|kr\.?|zł|Kč)|Rs\.?|Rp\.?)"
_NAME = rf"(?:{_LETTER}|°)(?:{_LETTER}|[°·.])*(?:(?<=[mnst])\^?[23])?"
_WORD = rf"""(?:{_NAME}|['"‰])?(?:/(?:100 ?)?{_NAME})*(?: {_NAME})??"""
# What may stand around a number, whose digits are the 0.
_AROUND = re.compile(
    rf"(?P<outer>[-+(]?) *(?P<before>{_SIGN})? *(?P<inner>[-+(]?)(?P<point>[.,]?)0\)? *"
    rf"(?:(?P<after>{_SIGN})(?!{_LETTER}))?(?P<word>{_WORD}) *(?P<dash>-?) *(?P<last>{_SIGN})?\)?"
)
_ZERO = re.compile(rf"({_SIGN}) *-|- *({_SIGN})")  # As accountants write it.
_SAME_SIGN = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹", "BRL": "R$", "AUD": "A$"}
_SAME_SIGN |= {"CAD": "C$", "NZD": "NZ$", "HKD": "HK$", "RUB": "₽", "KRW": "₩", "KR": "kr"}
_SAME_SIGN |= {"PLN": "zł", "ZŁ": "zł", "CZK": "Kč", "KČ": "Kč", "RS": "Rs", "RP": "Rp"}
_SAME_WORD = {"sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "yr": "year"}
_SAME_WORD |= {"sqm": "m2", "ft2": "sqft", "kilogram": "kg", "gram": "g", "mile": "mi"}
_MULTIPLIER = re.compile(r"(k|m|mn|mio|b|bn|l|lakh|cr|crore|thousand|million|billion|万|千|亿)")
_LONGEST_UNIT = 30
_FEWEST_TO_OVERRULE = 5


class Amounts(NamedTuple):
    """Cells taken apart. A cell without a sign or a word has the empty text for it."""

    numbers: Text
    signs: NDArray[np.str_]  # A currency, or "%".
    words: NDArray[np.str_]


class _Around(NamedTuple):
    """What a cell's number begins and ends with, beside its digits, and its units."""

    start: str
    end: str = ""
    sign: str = ""
    word: str = ""


def split_units(cells: Text) -> Amounts:
    """Take trimmed cells apart. Few things stand around a column's digits, so each is read once."""
    if not matches(cells, r"[^-\d.,]|\d[.,]?-$").any():
        return Amounts(cells, *[np.full(len(cells), "")] * 2)
    if (wide := matches(cells, r"[\x{ff10}-\x{ff19}]")).any():  # As East Asian keyboards type them.
        cells = pc.if_else(wide, pc.utf8_normalize(cells, "NFKC"), cells)
    parts = pc.extract_regex(cells, rf"(?s)^(?P<before>\D*){_DIGITS}(?P<after>.*)$")
    before, digits, after = (pc.struct_field(parts, index) for index in range(3))
    zero = pc.if_else(pc.equal(digits, ""), digits, "0")
    codes, found = distinct(_joined(before, zero, after))
    starts, ends, signs, words = zip(*map(_read_around, found.to_pylist()), strict=True)
    numbers = digits
    if any(starts) or any(ends):
        start, end = (pa.array(texts, cells.type).take(codes) for texts in (starts, ends))
        numbers = _joined(start, digits, end)
    if any(ends):  # 4.50- is negative, 4.- is whole, and 4- is no number.
        numbers = pc.replace_substring_regex(numbers, r"^(.*[.,]\d+)-$", r"-\1")
        numbers = pc.replace_substring_regex(numbers, r"([.,])-$", r"\1")
    return Amounts(numbers, np.array(signs)[codes], np.array(words)[codes])


def _joined(*parts: Text) -> Text:
    return pc.binary_join_element_wise(*parts, pa.scalar("", parts[0].type))


def _read_around(shape: str) -> _Around:
    """Read a cell whose digits have been replaced by one 0."""
    if len(shape) > _LONGEST_UNIT:
        return _Around("?")
    shape = unicodedata.normalize("NFKC", shape).replace("\u2212", "-").replace("\u2013", "-")
    if zero := _ZERO.fullmatch(shape):
        return _Around("0", sign=_sign_key(zero[1] or zero[2]))
    if not (found := _AROUND.fullmatch(shape)) or shape.count("(") != shape.count(")"):
        return _Around("?" if "0" in shape else shape.removesuffix("%"))  # It may be inf.
    start = (found["outer"] + found["inner"]).replace("(-", "-").replace("(", "-") + found["point"]
    # A code may stand beside a sign, and say which dollar it is.
    sign = found["last"] or found["after"] or found["before"] or ""
    return _Around(start, found["dash"], _sign_key(sign), _word_key(found["word"]))


def _sign_key(sign: str) -> str:
    sign = sign.upper().removesuffix(".")
    return _SAME_SIGN.get(sign, sign)


def _word_key(word: str) -> str:
    """One text for `Years` and `year`, or `m²` and `m2`, but two for `mW` and `MW`."""
    word = re.sub(r"[.^ ]", "", word)
    word = word if re.match("m[A-Z]", word) else re.sub(r"(?<=\w\w)s$", "", word.lower())
    return _SAME_WORD.get(word, word)


def is_multiplier(unit: str | None) -> bool:
    return bool(unit and _MULTIPLIER.fullmatch(unit))


def fits_unit(amounts: Amounts, unit: str | None) -> Mask:
    """A bare number is in the column's unit, but 500 beside 2k is not 500k."""
    fits, bare = amounts.words == (unit or ""), amounts.words == ""
    if is_multiplier(unit) and fits.any():
        bare &= matches(amounts.numbers, r"^[0.,]+$")
    return np.asarray(fits | bare)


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
