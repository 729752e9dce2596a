"""The record of a column that a model keeps."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

Kind = Literal["number", "category", "boolean", "date", "id", "text", "constant", "empty"]

_WHOLE = re.compile(r"-?\d+\.0+")


@dataclass(frozen=True)
class Column:
    """A column's kind, and how the training table spelt it."""

    name: str
    kind: Kind
    holds: Kind = "text"  # What the cells of an ID, constant or empty column are.
    decimal: str | None = None
    grouped: bool = False  # Whether thousands were set apart.
    share: Literal["percent", "fraction"] | None = None  # Whether 81% was written so, or as 0.81.
    day_first: bool | None = None
    labels: tuple[str, ...] = ()  # Each category's usual spelling.
    cased: bool = False  # Whether "a" and "A" are different categories.
    missing: tuple[str, ...] = ()  # The user's own marks for a gap.

    def __post_init__(self) -> None:
        for field in ("labels", "missing"):  # JSON brings them back as lists.
            object.__setattr__(self, field, tuple(getattr(self, field)))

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

    def knowing(self, labels: Iterable[str]) -> Self:
        """The record without any other label, as a model should not carry values it never uses."""
        return replace(self, labels=tuple(sorted(filter(None, labels))))

    @cached_property
    def _labels_by_key(self) -> dict[str, str]:
        known = {self.key(label): label for label in self.labels}
        for label in self.labels:  # Another reader may have turned "007" into 7.
            with suppress(ValueError):
                known.setdefault(self.key(str(float(label))), label)
        return known
