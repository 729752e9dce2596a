"""From typed columns to the numbers that a network takes, all learned from the training rows.

`Encoder.raw` does what needs Python: it parses cells, and gives a float for each. The rest is the
formula `Encoder.features`, compiled for training and prediction, and exported with a model.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from denselet import ops
from denselet.core.tensor import Tensor
from denselet.table.columns import Column, parse
from denselet.table.scaling import Scaler
from denselet.training.batches import run_all
from denselet.training.step import ROWS_PER_PREDICTION, Step

Raw = NDArray[np.float32]

USED_KINDS = ("number", "boolean", "date", "category")
MAX_CATEGORIES = 10_000  # In one column. Rarer ones than these count as unknown.
SAMPLED_ROWS = 100_000  # Enough for any quantile.
UNKNOWN = 0


class Features(NamedTuple):
    """What a network is given. A part is None if the table has no column for it."""

    numbers: Any  # Scaled, with gaps filled, then a 1 for each gap in a column that had gaps.
    ranks: Any  # Each number's place among the training values, from 0 to 1.
    codes: Any


@dataclass
class Encoder:
    columns: list[Column]
    categories: dict[str, list[str]]  # A category's code is its place here, counted from 1.
    with_gaps: list[str]
    with_time_of_day: list[str]
    scaler: Scaler | None = None
    _codes: dict[str, dict[str, int]] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self._codes = {
            name: {category: code for code, category in enumerate(categories, start=1)}
            for name, categories in self.categories.items()
        }

    @classmethod
    def fit(cls, frame: pd.DataFrame, columns: Sequence[Column]) -> tuple[Self, Raw]:
        """Learn from the training rows, and return their raw numbers too."""
        parsed = {column.name: parse(frame[column.name], column) for column in columns}
        kinds = {column.name: column.kind for column in columns}
        encoder = cls(
            list(columns),
            {name: _frequent(parsed[name]) for name in parsed if kinds[name] == "category"},
            [name for name, values in parsed.items() if values.hasnans],
            [name for name in parsed if kinds[name] == "date" and _has_times(parsed[name])],
        )
        raw = encoder._stack(parsed, len(frame))
        if encoder.places(numeric=True):
            rows = np.random.default_rng(0).integers(len(raw), size=SAMPLED_ROWS)
            sample = raw[np.sort(rows)] if len(raw) > SAMPLED_ROWS else raw
            encoder.scaler = Scaler.fit(*run_formula(encoder._measures, sample))
        return encoder, raw

    def raw(self, frame: pd.DataFrame) -> Raw:
        """A column for each of `columns`: numbers, days since 1970 or codes. Gaps are NaN."""
        return self._stack(self._parse(frame), len(frame))

    def features(self, raw: Tensor) -> Features:
        numbers = ranks = codes = None
        if self.scaler:
            numbers, ranks = self.scaler(self._measures(raw))
            if gappy := [
                i for i in self.places(numeric=True) if self.columns[i].name in self.with_gaps
            ]:
                numbers = ops.concatenate([numbers, ops.isnan(raw[:, gappy])], axis=1)
        if self.categories:
            codes = raw[:, self.places(numeric=False)]
        return Features(numbers, ranks, codes)

    def places(self, numeric: bool) -> list[int]:
        return [i for i, c in enumerate(self.columns) if (c.kind != "category") == numeric]

    @property
    def sizes(self) -> list[int]:
        """How many codes each category column has, the unknown one included."""
        return [len(self.categories[self.columns[i].name]) + 1 for i in self.places(numeric=False)]

    def code_of_gap(self, name: str) -> int:
        """A gap is a category of its own, the empty text, if training saw enough of them."""
        return self._codes[name].get("", UNKNOWN)

    def novelties(self, frame: pd.DataFrame) -> dict[str, dict[str, int]]:
        """Count, by column, the gaps and categories of kinds that training did not learn."""
        found = {}
        for name, values in self._parse(frame).items():
            counts = {"new gaps": 0 if name in self.with_gaps else int(values.isna().sum())}
            if name in self.categories:
                counts["new categories"] = int((~values.dropna().isin(self.categories[name])).sum())
            if any(counts.values()):
                found[name] = {what: count for what, count in counts.items() if count}
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "columns": [asdict(column) for column in self.columns],
            "categories": self.categories,
            "with_gaps": self.with_gaps,
            "with_time_of_day": self.with_time_of_day,
            "scaler": self.scaler and self.scaler.to_json(),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        columns = [Column(**column) for column in data["columns"]]
        scaler = data["scaler"] and Scaler.from_json(data["scaler"])
        return cls(columns, data["categories"], data["with_gaps"], data["with_time_of_day"], scaler)

    def _parse(self, frame: pd.DataFrame) -> dict[str, "pd.Series[Any]"]:
        if missing := [column.name for column in self.columns if column.name not in frame]:
            raise ValueError(
                f"The model needs the columns {missing}, which are not among "
                f"{list(frame.columns[:30])}. Add them, left empty if their values are unknown."
            )
        return {column.name: parse(frame[column.name], column) for column in self.columns}

    def _stack(self, parsed: Mapping[str, "pd.Series[Any]"], rows: int) -> Raw:
        raw = np.empty((len(self.columns), rows), np.float32)
        for place, column in zip(raw, self.columns, strict=True):
            values = parsed[column.name]
            if column.kind == "category":
                known = self._codes[column.name]
                codes = [known.get(category, UNKNOWN) for category in values.cat.categories]
                place[:] = np.array([*codes, self.code_of_gap(column.name)])[values.cat.codes]
            elif column.kind == "date":
                place[:] = (values.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D")
            else:
                place[:] = np.clip(values.to_numpy(float, na_value=np.nan), -1e30, 1e30)
        return np.ascontiguousarray(raw.T)

    def _measures(self, raw: Tensor) -> Tensor:
        """All that is a quantity: the numbers, truths and dates, then the dates' calendar."""
        parts = [raw[:, self.places(numeric=True)]]
        for i, column in enumerate(self.columns):
            if column.kind == "date":
                parts += _calendar(raw[:, [i]], column.name in self.with_time_of_day)
        return ops.concatenate(parts, axis=1)


def run_formula(formula: Any, raw: Raw) -> list[Raw]:
    """Compile a formula of the raw numbers, and run it over all the rows."""
    step = Step(formula, [(None, raw.shape[1])])
    return run_all(step, [raw], ROWS_PER_PREDICTION)


def _calendar(days: Tensor, with_time_of_day: bool) -> Iterator[Tensor]:
    whole = ops.floor(days)
    years = (whole + 0.5) / 365.2425
    months = years * 12
    yield whole + 3 - 7 * ops.floor((whole + 3.5) / 7)  # The day of the week, from Monday.
    yield years - ops.floor(years)
    yield months - ops.floor(months)  # The time of the month, to within two days.
    if with_time_of_day:
        yield days - whole


def _frequent(values: "pd.Series[Any]") -> list[str]:
    """A category seen once teaches nothing about itself, and something about unknown ones."""
    counts = {**values.value_counts().to_dict(), "": int(values.isna().sum())}
    ranked = sorted(counts, key=lambda category: (-counts[category], category))
    return [category for category in ranked[:MAX_CATEGORIES] if counts[category] > 1]


def _has_times(dates: "pd.Series[Any]") -> bool:
    return bool((dates.dropna() != dates.dropna().dt.normalize()).any())
