"""From typed columns to the numbers that a network takes, all learned from the training rows.

`Encoder.raw` does what needs Python: it parses cells, and gives a float64 for each. `narrow` brings
those to float32. The rest is the formula `Encoder.features`, compiled for training and prediction,
and exported with a model.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import zip_longest
from math import nan
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from denselet import ops
from denselet.core.tensor import Tensor
from denselet.runtime.batches import run_all
from denselet.runtime.step import ROWS_PER_PREDICTION, Step
from denselet.table.columns import Column, parse
from denselet.table.columns.dates import date_marks
from denselet.table.columns.numbers import numeric_marks
from denselet.table.columns.parsing import label_of
from denselet.table.precision import LARGEST, Centring, as_seen, centred
from denselet.table.scaling import Distribution, Scaler, in_parts

Raw = NDArray[np.float64]
Narrow = NDArray[np.float32]

USED_KINDS = ("number", "boolean", "date", "category")
MAX_CATEGORIES = 10_000  # In one column. Rarer ones than these count as unknown.
SAMPLED_ROWS = 100_000  # Enough for any quantile.
ROWS_A_CROWDED_DAY = 10
UNKNOWN = 0
_FEW_ROWS = 32
_ROWS_IN_CACHE = 4096


class Features(NamedTuple):
    """What a network is given. A part is None if the table has no column for it."""

    numbers: Any  # Scaled, with gaps filled, then a 1 for each gap in a column that had gaps.
    ranks: Any  # Each number's place among the training values, from 0 to 1.
    codes: Any
    days: Any  # A code for each day, of dates that many rows share.


@dataclass
class Encoder:
    columns: list[Column]
    categories: dict[str, list[str]]  # A category's code is its place here, counted from 1.
    with_gaps: list[str]
    with_time_of_day: list[str]
    scaler: Scaler | None = None
    day_spans: dict[str, list[int]] = field(default_factory=dict)  # The first day, and how many.
    centrings: dict[str, Centring] = field(default_factory=dict)  # Where float32 is too coarse.
    _codes: dict[str, dict[str, int]] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self._codes = {
            name: {category: code for code, category in enumerate(categories, start=1)}
            for name, categories in self.categories.items()
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"centrings": {}, **state})  # Pickles of format 1 have none.

    @classmethod
    def fit(cls, frame: pd.DataFrame, columns: Sequence[Column]) -> tuple[Self, Raw]:
        """Learn from the training rows, and return their raw numbers too."""
        parsed = {column.name: parse(frame[column.name], column) for column in columns}
        kinds = {column.name: column.kind for column in columns}
        categories = {n: frequent_categories(parsed[n]) for n in parsed if kinds[n] == "category"}
        encoder = cls(
            [column.knowing(categories.get(column.name, ())) for column in columns],
            categories,
            [name for name, values in parsed.items() if values.hasnans],
            [name for name in parsed if kinds[name] == "date" and _has_times(parsed[name])],
        )
        raw = cls._stack([encoder._of_values(parsed[c.name], c) for c in columns], len(frame))
        if encoder.places(numeric=True):
            rows = np.random.default_rng(0).choice(len(raw), min(len(raw), SAMPLED_ROWS), False)
            encoder._fit_scaler(raw[np.sort(rows)])
        for column, days in zip(columns, raw.T, strict=True):
            if column.kind == "date" and (span := _crowded_span(days)):
                encoder.day_spans[column.name] = span
        return encoder, raw

    def raw(self, frame: pd.DataFrame) -> Raw:
        """A column for each of `columns`: numbers, days since 1970 or codes. Gaps are NaN."""
        places = self._require_columns(frame)
        # Taking a column out of a frame costs pandas more than a few cells cost Python.
        cells = frame.to_numpy(object).T.tolist() if 0 < len(frame) <= _FEW_ROWS else None
        numbers = [
            (cells and self._of_cells(cells[places[column.name]], column))
            or self._of_values(parse(frame[column.name], column), column)
            for column in self.columns
        ]
        return self._stack(numbers, len(frame))

    def narrow(self, raw: Raw) -> Narrow:
        """The formula's input: each column as float32, then the remainder of each centred one."""
        narrow = np.empty((len(raw), self.width), np.float32)
        np.clip(raw, -LARGEST, LARGEST, out=narrow[:, : len(self.columns)], casting="same_kind")
        if self.centrings:
            places, (origins, scales) = (
                self.centred_places,
                np.transpose([*self.centrings.values()]),
            )
            parts = in_parts(centred(raw[:, places], origins, scales))
            narrow[:, places], narrow[:, len(self.columns) :] = parts
        return narrow

    def features(self, narrow: Tensor) -> Features:
        numbers = ranks = codes = days = None
        if self.scaler:
            numbers, ranks = self.scaler(*self._quantities(narrow))
            if gappy := [
                i for i in self.places(numeric=True) if self.columns[i].name in self.with_gaps
            ]:
                numbers = ops.concatenate([numbers, ops.isnan(narrow[:, gappy])], axis=1)
        if self.categories:
            codes = narrow[:, self.places(numeric=False)]
        if self.day_spans:
            whole = ops.concatenate([self._day(narrow, name)[0] for name in self.day_spans], 1)
            days = whole - [first - 1 for first, _ in self.day_spans.values()]
            days = ops.where(ops.isnan(days), UNKNOWN, days)
        return Features(numbers, ranks, codes, days)

    def without_marks(self, narrow: Tensor) -> Tensor:
        """Turn the user's marks for a missing value into NaN, for a caller that does not parse."""
        marks = [_marks(column) for column in self.columns]
        owners = [*range(len(self.columns)), *self.centred_places]
        lasts = [self._remainder(i) or i for i in range(len(self.columns))]
        for row in zip_longest(*marks, fillvalue=nan):
            equal = ops.equal(narrow, self.narrow(np.array([row]))[0])
            narrow = ops.where((equal[:, : len(lasts)] & equal[:, lasts])[:, owners], nan, narrow)
        return narrow

    def typical_row(self) -> Raw:
        """The training rows' median of each quantity, and their commonest of each category."""
        row = np.array([bool(self.categories.get(column.name)) for column in self.columns], float)
        if self.scaler:
            places = self.places(numeric=True)
            row[places] = self.scaler.medians[: len(places)]
        for place, (origin, scale) in zip(
            self.centred_places, self.centrings.values(), strict=True
        ):
            row[place] = row[place] / scale + origin
        return row

    @property
    def width(self) -> int:
        return len(self.columns) + len(self.centrings)

    @cached_property
    def centred_places(self) -> list[int]:
        return [i for i, column in enumerate(self.columns) if column.name in self.centrings]

    def places(self, numeric: bool) -> list[int]:
        return [i for i, c in enumerate(self.columns) if (c.kind != "category") == numeric]

    @property
    def sizes(self) -> list[int]:
        """How many codes each category column has, the unknown one included."""
        return [len(self.categories[self.columns[i].name]) + 1 for i in self.places(numeric=False)]

    @property
    def day_sizes(self) -> list[int]:
        return [count + 1 for _, count in self.day_spans.values()]

    def code_of_gap(self, name: str) -> int:
        """A gap is a category of its own, the empty text, if training saw enough of them."""
        return self._code(name, "")

    def novelties(self, frame: pd.DataFrame) -> dict[str, dict[str, int]]:
        """Count, by column, the gaps and categories of kinds that training did not learn."""
        self._require_columns(frame)
        found = {}
        for column in self.columns:
            name, values = column.name, parse(frame[column.name], column)
            counts = {"new gaps": 0 if name in self.with_gaps else int(values.isna().sum())}
            if name in self.categories:
                unknown = ~values.dropna().isin(self.categories[name])
                counts["new or rare categories"] = int(unknown.sum())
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
            "day_spans": self.day_spans,
            "centrings": self.centrings,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        columns = [Column(**column) for column in data["columns"]]
        centrings = {name: Centring(*pair) for name, pair in data.get("centrings", {}).items()}
        scaler = data["scaler"] and Scaler.from_json(data["scaler"])
        return cls(**{**data, "columns": columns, "scaler": scaler, "centrings": centrings})

    def _require_columns(self, frame: pd.DataFrame) -> dict[str, int]:
        """Where each of the frame's columns stands, once it is sure that none is lacking."""
        places = {name: place for place, name in enumerate(frame.columns.tolist())}
        if missing := [column.name for column in self.columns if column.name not in places]:
            raise ValueError(
                f"The model needs the columns {missing}, which are not among "
                f"{list(frame.columns[:30])}. Add them, left empty if their values are unknown."
            )
        return places

    @staticmethod
    def _stack(columns: Sequence[Any], rows: int) -> Raw:
        raw = np.empty((rows, len(columns)))
        for start in range(0, rows, _ROWS_IN_CACHE):
            part = slice(start, start + _ROWS_IN_CACHE)
            raw[part] = np.array([values[part] for values in columns], float).T
        return raw

    def _fit_scaler(self, sample: Raw) -> None:
        quantities = []
        for place in self.places(numeric=True):
            column, values = self.columns[place], Distribution.of(sample[:, place])
            choose = Centring.of_dates if column.kind == "date" else Centring.of_numbers
            if centring := choose(values):
                self.centrings[column.name] = centring
            quantities.append(as_seen(values, centring))
        if any(column.kind == "date" for column in self.columns):
            (calendar,) = run_formula(self._calendars, self.narrow(sample))
            quantities += [as_seen(Distribution.of(values), None) for values in calendar.T]
        self.scaler = Scaler.of(quantities)

    def _of_values(self, values: "pd.Series[Any]", column: Column) -> NDArray[Any]:
        """The raw numbers of a parsed column."""
        if column.kind == "category":
            codes = [self._code(column.name, label) for label in values.cat.categories]
            codes.append(self.code_of_gap(column.name))
            return np.array(codes, float).take(values.cat.codes)
        if column.kind == "date":
            return np.asarray(_days(values.to_numpy()))
        return values.to_numpy() if values.dtype == float else values.to_numpy("f8", na_value=nan)

    def _of_cells(self, cells: list[Any], column: Column) -> list[float] | None:
        """The same for a few cells as they came, unless one of them needs `parse`."""
        types = set(map(type, cells))
        if column.kind == "number":
            return cells if types <= {float, int} and not column.missing else None
        if column.kind == "date":
            plain = types == {pd.Timestamp} and not (column.missing or any(c.tzinfo for c in cells))
            return [_days(cell.asm8.astype("M8[us]")) for cell in cells] if plain else None
        if not all(type(c) in (str, int, bool) or pd.isna(c) is True for c in cells):
            return None
        texts = ("" if pd.isna(cell) else str(cell).strip() for cell in cells)
        if column.kind == "boolean":
            return [nan if truth is None else truth for truth in map(column.truth, texts)]
        return [self._code(column.name, label_of(text, column) or "") for text in texts]

    def _code(self, name: str, label: str) -> int:
        return self._codes[name].get(label, UNKNOWN)

    def _remainder(self, place: int) -> int | None:
        """Where a column's second part stands in a narrow row, if it has one."""
        places = self.centred_places
        return len(self.columns) + places.index(place) if place in places else None

    def _quantities(self, narrow: Tensor) -> list[Tensor]:
        """The numbers, truths and dates, then the dates' calendars, in one part or in two."""
        places = self.places(numeric=True)
        values = narrow[:, places]
        if any(column.kind == "date" for column in self.columns):
            values = ops.concatenate([values, self._calendars(narrow)], axis=1)
        if not self.centrings:
            return [values]
        seconds = [self._remainder(place) or 0 for place in places]
        seconds += [0] * (ops.shape(values)[1] - len(places))
        return [values, ops.where(np.array(seconds) > 0, narrow[:, seconds], 0)]

    def _calendars(self, narrow: Tensor) -> Tensor:
        parts: list[Tensor] = []
        for name in (column.name for column in self.columns if column.kind == "date"):
            whole, time_of_day = self._day(narrow, name)
            parts += [*_calendar(whole), *[time_of_day] * (name in self.with_time_of_day)]
        return ops.concatenate(parts, axis=1)

    def _day(self, narrow: Tensor, name: str) -> tuple[Tensor, Tensor]:
        """A date's whole days since 1970, and the share of a day that is left."""
        place = [column.name for column in self.columns].index(name)
        days = narrow[:, [place]]
        whole = ops.floor(days)
        if (second := self._remainder(place)) is None:
            return whole, days - whole
        rest = narrow[:, [second]]
        whole -= ops.equal(days, whole) & (rest < 0)  # Just before midnight, days round up.
        return whole + self.centrings[name].origin, days - whole + rest


def run_formula(formula: Any, narrow: Narrow) -> list[Narrow]:
    """Compile a formula, and run it over all the rows."""
    step = Step(formula, [(None, narrow.shape[1])])
    return run_all(step, [narrow], ROWS_PER_PREDICTION)


def _marks(column: Column) -> list[float]:
    if column.kind == "date":
        return list(_days(date_marks(column)))
    decimal = f".{column.decimal or ''}"
    return [] if column.kind == "category" else numeric_marks(column.missing, decimal)


def _days(dates: Any) -> Any:
    return (dates - np.datetime64(0, "us")) / np.timedelta64(86_400_000_000, "us")


def _calendar(whole: Tensor) -> Iterator[Tensor]:
    years = (whole + 0.5) / 365.2425
    months = years * 12
    yield whole + 3 - 7 * ops.floor((whole + 3.5) / 7)  # The day of the week, from Monday.
    yield years - ops.floor(years)
    yield months - ops.floor(months)  # The time of the month, to within two days.


def frequent_categories(values: "pd.Series[Any]") -> list[str]:
    """A category seen once teaches nothing about itself, and something about unknown ones."""
    counts = {**values.value_counts().to_dict(), "": int(values.isna().sum())}
    ranked = sorted(counts, key=lambda category: (-counts[category], category))
    return [str(category) for category in ranked[:MAX_CATEGORIES] if counts[category] > 1]


def _crowded_span(days: Raw) -> list[int] | None:
    """With many rows a day, the day itself can be learned, like its weather or its news."""
    known, rows = np.unique(np.floor(days[~np.isnan(days)]), return_counts=True)
    if not len(shared := known[rows > 1]):
        return None
    first, count = int(shared[0]), int(np.ptp(shared)) + 1
    return [first, count] if count <= min(rows.sum() / ROWS_A_CROWDED_DAY, MAX_CATEGORIES) else None


def _has_times(dates: "pd.Series[Any]") -> bool:
    days = _days(dates.to_numpy())
    return bool((np.floor(days) < days).any())
