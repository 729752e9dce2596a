"""The record of a column that a model keeps."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

Kind = Literal["number", "category", "boolean", "date", "id", "text", "constant", "empty"]

# "None" and "-" can name a category, so they are missing values only among numbers and dates.
MISSING_MARKS = frozenset(
    ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", r"\N"]
)
TRUTH = dict.fromkeys(["true", "yes", "t", "y", "1"], True) | dict.fromkeys(
    ["false", "no", "f", "n", "0"], False
)
HOURS, MINUTES = "h:mm", "m:ss"  # The units of durations, by what their first two fields mean.
LONGEST_CODE = 2  # In a text this short, case often has a meaning: CO and Co.
_WHOLE = re.compile(r"-?\d+\.0+")


@dataclass(frozen=True)
class Column:
    """A column's kind, and how the training table spelt it. Later tables are read by this."""

    name: str
    kind: Kind
    holds: Kind = "text"  # What the cells of an ID, constant or empty column are.
    missing: tuple[str, ...] = ()  # The user's own marks for a missing value.
    had_strays: bool = False  # Whether a few cells were no numbers, or no dates.
    # Numbers.
    decimal: str | None = None
    grouped: bool = False  # Whether thousands were set apart.
    currency: str | None = None
    unit: str | None = None
    share: Literal["percent", "fraction"] | None = None  # Whether 81% was written so, or as 0.81.
    magnitudes: tuple[float, ...] = ()  # Powers of two between which most values lay.
    # Dates.
    day_first: bool | None = None
    year_first: bool | None = None  # None unless years had two digits.
    years: tuple[int, ...] = ()  # The first and the last.
    zones: tuple[str, ...] = ("UTC",)  # Names or offsets. With none, clocks are read as written.
    # Categories and booleans.
    labels: tuple[str, ...] = ()  # Each category's usual spelling.
    cased: bool = False  # Whether "a" and "A" are different categories.
    not_missing: tuple[str, ...] = ()  # Usual marks, such as NA, that name a category here.
    initials: str = ""  # "yn" or "tf", if booleans were written so.

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, list):  # As JSON brings a tuple back.
                object.__setattr__(self, name, tuple(value))

    @cached_property
    def missing_marks(self) -> frozenset[str]:
        """The cells that stand for a missing label or text."""
        return MISSING_MARKS.difference(self.not_missing).union(self.missing)

    @property
    def unit_name(self) -> str | None:
        """The unit of the values that are read."""
        return "seconds" if self.unit in (HOURS, MINUTES) else self.unit

    def key(self, cell: str) -> str:
        """What all spellings of a category have in common."""
        key = " ".join(unicodedata.normalize("NFKC", cell).split())
        if _WHOLE.fullmatch(key):
            return key.partition(".")[0]
        return key if self.cased else key.lower()

    def label(self, cell: str) -> str:
        """The one spelling of the category that `cell` names."""
        key = self.key(cell)
        return self._labels_by_key.get(key, key)

    def truth(self, cell: str) -> bool | None:
        """What a cell of a boolean column says. Where T and F are the answers, N is neither."""
        key = self.key(cell)
        foreign = self.initials and len(key) == 1 and key not in self.initials + "01"
        return None if foreign or cell in self.missing else TRUTH.get(key)

    def knowing(self, labels: Iterable[str]) -> Self:
        """The record without any other label, as a model should not carry values it never uses."""
        return replace(self, labels=tuple(sorted(filter(None, labels))))

    @cached_property
    def _labels_by_key(self) -> dict[str, str]:
        known = {self.key(label): label for label in self.labels}
        namesakes = Counter(key.lower() for key in known)
        # Beside CO and Co, fe is a slip for Fe. Beside AA and aa, bb is not BB.
        lower_case_counts = any(key.islower() and len(key) <= LONGEST_CODE for key in known)
        for key, label in list(known.items()):
            with suppress(ValueError):  # Another reader may have turned "007" into 7.
                known.setdefault(self.key(str(float(label))), label)
            if self.cased and namesakes[key.lower()] == 1:
                if len(key) > LONGEST_CODE:
                    known |= dict.fromkeys(ordinary_cases(key), label)
                elif not lower_case_counts:
                    known[key.lower()] = label
        return known


def ordinary_cases(text: str) -> set[str]:
    return {text.lower(), text.upper(), text.title(), text.capitalize()}
