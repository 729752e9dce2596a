"""Dates, as days since 1970 and as their place in the calendar."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from denselet import ops
from denselet.core.tensor import Tensor
from denselet.data.rows import Array
from denselet.table.columns import Column
from denselet.table.columns.dates import date_marks
from denselet.table.encoding.column import UNKNOWN, ColumnEncoder
from denselet.table.encoding.precision import Centring
from denselet.table.scaling import Distribution

ROWS_A_CROWDED_DAY = 10
MOST_LEARNED_DAYS = 10_000


@dataclass
class DateEncoder(ColumnEncoder):
    input, export_meaning = "numbers", "days since 1970-01-01, or NAN"
    derives_features = True

    has_time_of_day: bool = False
    learned_days: list[int] | None = None  # The first, and how many.
    monthly: bool = False  # Whether a date stands for its month, so that its day means nothing.

    @classmethod
    def fit(cls, column: Column, values: pd.Series) -> Self:
        days = _days(values.dropna().to_numpy())
        whole = np.floor(days)
        return cls(column, values.hasnans, None, bool((whole < days).any()), _crowded_span(whole))

    def as_time(self, values: pd.Series) -> Self:
        steps = np.diff(np.unique(self.raw(values.dropna())))
        monthly = bool(len(steps) and steps.min() >= 28)
        return replace(super().as_time(values), learned_days=None, monthly=monthly)

    def raw(self, values: pd.Series) -> Array:
        return np.asarray(_days(values.to_numpy()))

    def raw_cells(self, cells: list[Any]) -> list[float] | None:
        if self.column.missing or any(type(c) is not pd.Timestamp or c.tzinfo for c in cells):
            return None
        return [_days(cell.asm8.astype("M8[us]")) for cell in cells]

    def centre(self, values: Distribution) -> None:
        # A whole day, so that midnight stays a whole number.
        self.centring = Centring(float(np.floor(values.quartiles[1])), 1)

    def features(self, value: Tensor, remainder: Tensor | None) -> dict[str, list[Tensor]]:
        day = ops.floor(value)
        time_of_day = value - day
        if remainder is not None and self.centring:
            before_midnight = ops.equal(time_of_day, 0) & (remainder < 0)  # It was rounded up.
            time_of_day += before_midnight + remainder
            day += self.centring.origin - before_midnight
        years = (day + 0.5) / 365.2425
        months = years * 12  # The time of the month is right to within two days.
        weekday = day + 3 - 7 * ops.floor((day + 3.5) / 7)  # From Monday.
        calendar = [weekday, years - ops.floor(years), months - ops.floor(months)]
        if self.monthly:
            month = ops.floor(months + 0.25)  # Firsts and lasts alike stay clear of the edges.
            calendar = [month - 12 * ops.floor((month + 0.5) / 12)]
        features = {"numbers": calendar + [time_of_day] * self.has_time_of_day}
        if self.learned_days:
            features["days"] = [ops.where(ops.isnan(day), UNKNOWN, day - self.learned_days[0] + 1)]
        return features

    @property
    def sizes(self) -> dict[str, int]:
        return {"days": self.learned_days[1] + 1} if self.learned_days else {}

    @property
    def marks(self) -> list[float]:
        return list(_days(date_marks(self.column)))


def _days(dates: Any) -> Any:
    return (dates - np.datetime64(0, "us")) / np.timedelta64(86_400_000_000, "us")


def _crowded_span(days: Array) -> list[int] | None:
    """With many rows a day, the day itself can be learned, like its weather or its news."""
    distinct, rows = np.unique(days, return_counts=True)
    if not len(shared := distinct[rows > 1]):
        return None
    first, count = int(shared[0]), int(np.ptp(shared)) + 1
    fits = count <= min(len(days) / ROWS_A_CROWDED_DAY, MOST_LEARNED_DAYS)
    return [first, count] if fits else None
