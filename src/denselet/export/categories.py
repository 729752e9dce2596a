"""The texts that an export must know, as it cannot run `parse` on a category."""

import unicodedata
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from denselet.table.columns import Column
    from denselet.table.encoding import Encoder


class Vocabulary(NamedTuple):
    codes: dict[str, int]  # By each likely spelling of a category.
    missing: list[str]  # These come first: "NA" is missing even where "Na" is a category.
    missing_code: int
    unknown: int


def vocabulary(encoder: "Encoder", column: "Column") -> Vocabulary:
    from denselet.table.encoding import UNKNOWN

    by_label = {label: code for code, label in enumerate(encoder.categories[column.name], 1)}
    spellings = sorted({text for label in by_label if label for text in _spellings(label, column)})
    # Keep only the spellings that the column itself reads as a known category.
    codes = {
        text: by_label[label] for text in spellings if (label := column.label(text)) in by_label
    }
    missing = sorted(column.missing_marks)
    return Vocabulary(codes, missing, encoder.code_of_gap(column.name), UNKNOWN)


def _spellings(label: str, column: "Column") -> set[str]:
    key = column.key(label)
    texts = {label, key, key.upper(), key.title(), key.capitalize()}
    with suppress(ValueError):
        texts |= {number := str(float(label)), column.key(number)}
    return texts | {unicodedata.normalize("NFD", text) for text in texts}
