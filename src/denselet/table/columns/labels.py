"""Which cells of a column of words are the same value. They merge only if the column shows it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import pyarrow as pa

from denselet.table.columns.cells import Text, among, distinct
from denselet.table.columns.clues import Clues
from denselet.table.columns.numbers import look_like_numbers
from denselet.table.columns.schema import LONGEST_CODE, MISSING_MARKS, TRUTH, Column, ordinary_cases

_CODE = re.compile(r"[A-Z]{2,5}")
_SLIPS = 0.05  # A spelling this much rarer than the usual one is a typing mistake.
_INITIALS = {"yn": {"y", "n", "yes", "no"}, "tf": {"t", "f", "true", "false"}}


def as_boolean(counts: Mapping[str, int], column: Column) -> Column | None:
    """The column as a boolean, if its cells can only mean yes and no."""
    keys = set(map(column.key, counts))
    if not keys <= TRUTH.keys() or not any(key.isalpha() for key in keys):
        return None
    truths, digits = {TRUTH[key] for key in keys if key.isalpha()}, keys & {"0", "1"}
    if not any(len(key) == 1 for key in keys - digits):
        return (
            replace(column, kind="boolean")
            if not digits or len(digits) == len(truths) == 2
            else None
        )
    # A letter may stand for anything, unless its opposite is the only other answer.
    initials = next((pair for pair, family in _INITIALS.items() if keys <= family), None)
    if initials and (len(truths) == 2 or len(keys) > 1):
        return replace(column, kind="boolean", initials=initials)
    return None


def as_category(counts: Mapping[str, int], column: Column) -> Column:
    """The column with each category's commonest spelling. `counts` has the commonest first."""
    groups = _by_letters(counts, column)
    column = replace(column, kind="category", cased=_has_cases(groups))
    labels: list[str] = []
    for spellings in groups:
        if column.cased and _are_apart(spellings):
            labels += spellings
        else:
            usual, *rare = spellings
            apart = column.cased and _is_code(spellings)
            labels += [usual, *(code for code in rare if apart and not code.islower())]
    return replace(column, labels=tuple(sorted(labels)))


def na_is_a_label(cells: Text, clues: Clues) -> bool:
    """Whether NA is no missing value, but one more label, as it is beside EU and APAC."""
    if not among(cells, ["NA"]).any() or not (clues.quotes_na or _are_codes(cells)):
        return False
    if among(cells, [""]).any() and _are_codes(cells):
        return True  # Missing values are written otherwise.
    others = (distinct(text)[1] for text in clues.neighbours)
    with_na = [other for other in others if among(other, ["NA"]).any() and not _are_codes(other)]
    return not (any(look_like_numbers(x).any() for x in with_na) if clues.quotes_na else with_na)


def _are_codes(cells: Text) -> bool:
    labels = cells.filter(pa.array(~among(cells, MISSING_MARKS)))[:1000].to_pylist()
    codes = [label for label in labels if _CODE.fullmatch(label) and label.lower() not in TRUTH]
    return 0 < len(labels) <= 2 * len(codes)


def _by_letters(counts: Mapping[str, int], column: Column) -> list[Counter[str]]:
    """The spellings that differ only in case, with their rows. Spacing never tells them apart."""
    exact, usual = replace(column, cased=True), dict[str, str]()
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in counts.items():
        key = exact.key(cell)
        groups[key.lower()][usual.setdefault(key, cell)] += count
    return list(groups.values())


def _has_cases(groups: list[Counter[str]]) -> bool:
    """Whether case tells some categories apart, and is not just typed carelessly throughout."""
    mixed = [spellings for spellings in groups if len(_common(spellings)) > 1]
    apart = sum(map(_are_apart, mixed))
    return 0 < apart >= len(mixed) - apart


def _are_apart(spellings: Counter[str]) -> bool:
    """Paris and PARIS are one town, but AA, Aa and aa are three genotypes, as are AaBb and aaBB."""
    common = _common(spellings)
    odd = [word for word in common if word.isalnum() and word not in ordinary_cases(word)]
    return len(common) > 1 and (_is_code(common) or len(odd) > 1)


def _is_code(spellings: Collection[str]) -> bool:
    letters = "".join(filter(str.isalpha, next(iter(spellings)))).lower()
    return letters != "no" and len(set(letters)) <= LONGEST_CODE


def _common(spellings: Counter[str]) -> list[str]:
    most = max(spellings.values())
    return [text for text, n in spellings.items() if n == most or n > max(1, _SLIPS * most)]
