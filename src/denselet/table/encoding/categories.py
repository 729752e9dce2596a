"""Categories, as codes for an embedding."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.columns import Column
from denselet.table.columns.parsing import label_of
from denselet.table.columns.schema import ordinary_cases
from denselet.table.encoding.column import UNKNOWN, ColumnEncoder, Vocabulary, as_trimmed_texts

MAX_CATEGORIES = 10_000  # In one column. Rarer ones than these count as unknown.
_FEWEST_TO_ADD = 5  # Rows of a category that comes after training. Adding one costs a compile.


@dataclass
class CategoryEncoder(ColumnEncoder):
    input, export_meaning = "codes", "UTF-8 text, or NULL"

    # By code, from 1. A missing value is the empty text, if training had enough of them.
    categories: list[str] = field(default_factory=list)

    @classmethod
    def fit(cls, column: Column, values: pd.Series) -> Self:
        """A category seen once teaches nothing about itself, and something about unknown ones."""
        counts = {**values.value_counts().to_dict(), "": int(values.isna().sum())}
        ranked = sorted(counts, key=lambda category: (-counts[category], category))
        frequent = [str(category) for category in ranked[:MAX_CATEGORIES] if counts[category] > 1]
        return cls(column.knowing(frequent), values.hasnans, None, frequent)

    def extended(self, values: pd.Series) -> Self:
        counts = values.value_counts()
        new = [str(x) for x in counts.index[counts >= _FEWEST_TO_ADD] if x not in self._codes]
        categories = [*self.categories, *new][:MAX_CATEGORIES]
        return replace(self, column=self.column.knowing(categories), categories=categories)

    def code(self, label: str | None) -> int:
        return self._codes.get(label or "", UNKNOWN)

    def raw(self, values: pd.Series) -> Array:
        codes = np.array([*map(self.code, values.cat.categories), self.code(None)], float)
        return codes.take(values.cat.codes)

    def raw_cells(self, cells: list[Any]) -> list[float] | None:
        return [self.code(label_of(text, self.column)) for text in as_trimmed_texts(cells) or ()]

    @property
    def sizes(self) -> dict[str, int]:
        return {"codes": len(self.categories) + 1}

    @property
    def labels(self) -> list[str]:
        return ["(rare or new)", *(label or "(missing)" for label in self.categories)]

    def novelties(self, values: pd.Series) -> dict[str, int]:
        unknown = ~values.dropna().isin(self.categories)
        return super().novelties(values) | {"new or rare categories": int(unknown.sum())}

    def vocabulary(self) -> Vocabulary:
        texts: set[str] = set()
        for label in filter(None, self.categories):
            key = self.column.key(label)
            texts |= {label, key, *ordinary_cases(key)}
            with suppress(ValueError):
                texts |= {number := str(float(label)), self.column.key(number)}
        texts |= {unicodedata.normalize("NFD", text) for text in texts}
        codes = {text: self.code(self.column.label(text)) for text in sorted(texts)}
        known = {text: code for text, code in codes.items() if code != UNKNOWN}
        return Vocabulary(known, dict.fromkeys(sorted(self.column.missing_marks), self.code(None)))

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {category: code for code, category in enumerate(self.categories, start=1)}
