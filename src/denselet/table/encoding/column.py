"""What each kind of column tells the encoder."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from denselet.core.tensor import Tensor
from denselet.data.rows import Array
from denselet.table.columns import Column
from denselet.table.encoding.precision import Centring
from denselet.table.scaling import Distribution

UNKNOWN = 0  # The code of a category or a day that training did not learn.
LATEST_ERA = 0.15  # Its share of the span of time.


class Vocabulary(NamedTuple):
    """The code of each likely spelling of a text, for an export, which cannot parse."""

    known: dict[str, int]
    missing: dict[str, int]  # These come first: "NA" is missing even where "Na" is a category.
    unknown: int = UNKNOWN


@dataclass
class ColumnEncoder(ABC):
    """A dataclass whose fields are saved in the model file. Each cell becomes one raw number."""

    input: ClassVar[str]  # The networks' input that takes the raw number: "numbers" or "codes".
    export_meaning: ClassVar[str]  # What the caller of an export passes.
    derives_features: ClassVar[bool] = False  # Whether it has `features`.

    column: Column
    had_missing: bool
    centring: Centring | None = None  # Set if float32 is too coarse for the column.
    # Of the time that orders the rows. Networks see all raw numbers after this one as one era.
    latest: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        self.centring = self.centring and Centring(*self.centring)  # JSON has a list.

    @classmethod
    def fit(cls, column: Column, values: pd.Series) -> Self:
        return cls(column, values.hasnans)

    @property
    def ordered(self) -> bool:
        return self.latest is not None

    def as_time(self, values: pd.Series) -> Self:
        """For the column that orders the rows, in which the values to come will all be new."""
        first, last = span_of(self.raw(values))
        return replace(self, latest=float(last - LATEST_ERA * (last - first)))

    def extended(self, values: pd.Series) -> Self:
        return self

    @abstractmethod
    def raw(self, values: pd.Series) -> Array:
        """From parsed values. A missing number is NaN."""

    @abstractmethod
    def raw_cells(self, cells: list[Any]) -> list[float] | None:
        """The same for a few cells as they came, or None if one of them needs parsing."""

    def centre(self, values: Distribution) -> None:
        """Choose the `centring` of a column of "numbers"."""
        self.centring = Centring.of_numbers(values)

    def features(self, value: Tensor, remainder: Tensor | None) -> dict[str, list[Tensor]]:
        """More columns for the networks' inputs, by input, derived from the narrow number."""
        return {}

    @property
    def sizes(self) -> dict[str, int]:
        """The number of codes, unknown included, in each input that this column gives codes."""
        return {}

    @property
    def labels(self) -> list[str]:
        """A name for each raw number from 0, unless the numbers speak for themselves."""
        return []

    @property
    def marks(self) -> list[float]:
        """The raw numbers that the user has called missing values."""
        return []

    def vocabulary(self) -> Vocabulary | None:
        """None if an export takes the column as a number."""
        return None

    def novelties(self, values: pd.Series) -> dict[str, int]:
        """Count the values of kinds that training did not learn."""
        return {"new gaps": 0 if self.had_missing else int(values.isna().sum())}


def span_of(times: Array) -> tuple[float, float]:
    """The first and the last, but for far ones, such as a year 1900 or 9999 that means none."""
    low, high = np.quantile(times := times[np.isfinite(times)], [0.05, 0.95])
    near = times[abs(times - (low + high) / 2) <= 1.5 * (high - low)] if high > low else times
    return float(near.min()), float(near.max())


def as_trimmed_texts(cells: list[Any]) -> list[str] | None:
    if not all(type(cell) in (str, int, bool) or pd.isna(cell) is True for cell in cells):
        return None
    return ["" if pd.isna(cell) else str(cell).strip() for cell in cells]
