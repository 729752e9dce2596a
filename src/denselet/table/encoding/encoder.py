"""Encode all the columns of a table, in three steps.

`raw` does what needs Python: it parses cells, and gives a float64 for each. `narrow` brings those
to float32. The rest is the formula `features`, which is compiled, and exported with a model.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import zip_longest
from math import nan
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from denselet import ops
from denselet.core.tensor import Tensor
from denselet.runtime.batches import run_all
from denselet.runtime.step import ROWS_PER_PREDICTION, Step
from denselet.table.columns import Column, parse
from denselet.table.encoding.categories import CategoryEncoder
from denselet.table.encoding.column import ColumnEncoder
from denselet.table.encoding.dates import DateEncoder
from denselet.table.encoding.numbers import BooleanEncoder, NumberEncoder
from denselet.table.encoding.precision import LARGEST, as_seen, centred
from denselet.table.encoding.trend import Trend
from denselet.table.scaling import Distribution, Scaler, in_parts

Raw = NDArray[np.float64]
Narrow = NDArray[np.float32]

# Columns of any other kind are left out.
KINDS: dict[str, type[ColumnEncoder]] = {
    "number": NumberEncoder,
    "boolean": BooleanEncoder,
    "date": DateEncoder,
    "category": CategoryEncoder,
}
SAMPLED_ROWS = 100_000  # Enough for any quantile.
_FEW_ROWS = 32
_ROWS_IN_CACHE = 4096


@dataclass
class Encoder:
    parts: list[ColumnEncoder]
    scaler: Scaler | None = None
    finite: bool = False  # Whether infinity is a missing value. Older models learned it as large.
    trend: Trend | None = None

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, columns: Sequence[Column], time: str | None = None
    ) -> tuple[Self, Raw]:
        """Learn from the training rows, and return their raw numbers too. `time` orders them."""
        parts, numbers = [], []
        for column in columns:
            values = _finite(parse(frame[column.name], column))
            part = KINDS[column.kind].fit(column, values)
            parts.append(part.as_time(values) if column.name == time else part)
            numbers.append(parts[-1].raw(values))
        raw = _stack(numbers, len(frame))
        sample = np.sort(
            np.random.default_rng(0).choice(len(raw), min(len(raw), SAMPLED_ROWS), False)
        )
        quantities = []
        for part, column_values in zip(parts, numbers, strict=True):
            if part.input == "numbers":
                part.centre(distribution := Distribution.of(column_values[sample]))
                quantities.append(as_seen(distribution, part.centring))
        encoder = cls(parts, finite=True)
        if any(part.derives_features for part in parts):
            derived = run_formula(
                lambda x: encoder._derived(x)["numbers"], encoder.narrow(raw[sample])
            )
            quantities += [as_seen(Distribution.of(each[:, 0]), None) for each in derived]
        encoder.scaler = Scaler.of(quantities) if quantities else None
        return encoder, raw

    def extended(self, frame: pd.DataFrame) -> Self:
        """With codes for the categories that more rows bring. All else keeps its meaning."""
        parts = [part.extended(frame[part.column.name]) for part in self.parts]
        return replace(self, parts=parts)

    @cached_property
    def columns(self) -> list[Column]:
        return [part.column for part in self.parts]

    @property
    def width(self) -> int:
        """Of a narrow row."""
        return len(self.parts) + len(self.remainders)

    @cached_property
    def remainders(self) -> dict[int, int]:
        """For each centred column's index, where its remainder stands in a narrow row."""
        indices = [i for i, part in enumerate(self.parts) if part.centring]
        return {index: second for second, index in enumerate(indices, len(self.parts))}

    def indices(self, input: str) -> list[int]:
        return [i for i, part in enumerate(self.parts) if part.input == input]

    @property
    def sizes(self) -> dict[str, list[int]]:
        """For each input of codes, how many codes each of its columns has."""
        sizes = defaultdict(list)
        for name, size in (item for part in self.parts for item in part.sizes.items()):
            sizes[name].append(size)
        return dict(sizes)

    def raw(self, frame: pd.DataFrame) -> Raw:
        """Shaped (rows, columns): numbers, days since 1970 or codes."""
        indices = self._require_columns(frame)
        # Taking a column out of a frame costs pandas more than a few cells cost Python.
        cells = frame.to_numpy(object).T.tolist() if 0 < len(frame) <= _FEW_ROWS else None
        numbers = [
            (cells and part.raw_cells(cells[indices[part.column.name]]))
            or part.raw(parse(frame[part.column.name], part.column))
            for part in self.parts
        ]
        raw = _stack(numbers, len(frame))
        if self.finite:
            raw[np.isinf(raw)] = nan
        return raw

    def narrow(self, raw: Raw) -> Narrow:
        """The formula's input: each column as float32, then the remainder of each centred one."""
        narrow = np.empty((len(raw), self.width), np.float32)
        np.clip(raw, -LARGEST, LARGEST, out=narrow[:, : len(self.parts)], casting="same_kind")
        for index, second in self.remainders.items():
            precise = centred(raw[:, index], self.parts[index].centring)
            narrow[:, index], narrow[:, second] = in_parts(precise)
        return narrow

    def features(self, narrow: Tensor) -> dict[str, Tensor]:
        """The networks' inputs, of those that the table has columns for.

        "numbers" are scaled, with missing values filled in and then flagged. "ranks" places each
        of them among the training values, from 0 to 1. The others hold codes.
        """
        parts = self._derived(narrow)
        for name in dict.fromkeys(part.input for part in self.parts):
            parts[name].insert(0, narrow[:, self.indices(name)])
        features = {name: ops.concatenate(each, axis=1) for name, each in parts.items()}
        if self.scaler:
            values, indices = [features["numbers"]], self.indices("numbers")
            for at, index in enumerate(indices):
                if (latest := self.parts[index].latest) is not None:
                    limits = np.full(ops.shape(values[0])[1], np.inf)
                    limits[at] = centred(np.array(latest), self.parts[index].centring)
                    values[0] = ops.where(values[0] > limits, limits, values[0])
            if self.remainders:
                seconds = np.zeros(ops.shape(values[0])[1], int)
                seconds[: len(indices)] = [self.remainders.get(index, 0) for index in indices]
                values.append(ops.where(seconds > 0, narrow[:, seconds.tolist()], 0))
            scaled, features["ranks"] = self.scaler(*values)
            flagged = [index for index in indices if self.parts[index].had_missing]
            flags = [ops.isnan(narrow[:, flagged])] if flagged else []
            features["numbers"] = ops.concatenate([scaled, *flags], axis=1)
        return features | (self.trend.features(narrow) if self.trend else {})

    def without_marks(self, narrow: Tensor) -> Tensor:
        """Turn the user's marks for a missing value into NaN, for a caller that does not parse."""
        count = len(self.parts)
        owners = [*range(count), *self.remainders]
        lasts = [self.remainders.get(index, index) for index in range(count)]
        for row in zip_longest(*(part.marks for part in self.parts), fillvalue=nan):
            equal = ops.equal(narrow, self.narrow(np.array([row]))[0])
            narrow = ops.where((equal[:, :count] & equal[:, lasts])[:, owners], nan, narrow)
        return narrow

    def typical_row(self) -> Raw:
        """The training rows' median of each quantity, and their commonest of each category."""
        row = np.array([len(part.labels) > 1 for part in self.parts], float)
        medians = self.scaler.medians if self.scaler else ()
        for index, median in zip(self.indices("numbers"), medians, strict=False):
            origin, scale = self.parts[index].centring or (0, 1)
            row[index] = median / scale + origin
        return row

    def novelties(self, frame: pd.DataFrame) -> dict[str, dict[str, int]]:
        """Count, by column, the values of kinds that training did not learn."""
        self._require_columns(frame)
        found = {}
        for part in self.parts:
            values = parse(frame[part.column.name], part.column)
            counts = part.novelties(_finite(values) if self.finite else values)
            if any(counts.values()):
                found[part.column.name] = {what: count for what, count in counts.items() if count}
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "parts": list(map(asdict, self.parts)),
            "scaler": self.scaler and self.scaler.to_json(),
            "finite": self.finite,
            "trend": self.trend and vars(self.trend),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        scaler = data["scaler"] and Scaler.from_json(data["scaler"])
        if "parts" not in data:
            return cls(_parts_of_format_1(data, [Column(**c) for c in data["columns"]]), scaler)
        described = ({**part, "column": Column(**part["column"])} for part in data["parts"])
        return cls(
            [KINDS[part["column"].kind](**part) for part in described],
            scaler,
            data["finite"],
            data["trend"] and Trend(**data["trend"]),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "parts" not in state:
            state = {
                "parts": _parts_of_format_1(state, state["columns"]),
                "scaler": state["scaler"],
            }
        vars(self).update(state)

    def _require_columns(self, frame: pd.DataFrame) -> dict[str, int]:
        """Where each of the frame's columns stands, once it is sure that none is lacking."""
        indices = {name: index for index, name in enumerate(frame.columns.tolist())}
        if missing := [column.name for column in self.columns if column.name not in indices]:
            raise ValueError(
                f"The model needs the columns {missing}, which are not among "
                f"{list(frame.columns[:30])}. Add them, left empty if their values are unknown."
            )
        return indices

    def _derived(self, narrow: Tensor) -> dict[str, list[Tensor]]:
        found: dict[str, list[Tensor]] = defaultdict(list)
        for index, part in enumerate(self.parts):
            if part.derives_features:
                second = self.remainders.get(index)
                remainder = None if second is None else narrow[:, [second]]
                for name, columns in part.features(narrow[:, [index]], remainder).items():
                    found[name] += columns
        return found


class Featurizer:
    """Computes an encoder's features of narrow rows, with a formula that is compiled once."""

    def __init__(self, encoder: Encoder) -> None:
        self._step = Step(encoder.features, [(None, encoder.width)])

    def __call__(self, narrow: Narrow) -> dict[str, Narrow]:
        results = run_all(self._step, [narrow], ROWS_PER_PREDICTION)
        return dict(zip(sorted(self._step.outputs), results, strict=True))


def run_formula(formula: Any, narrow: Narrow) -> list[Narrow]:
    """Compile a formula, and run it over all the rows."""
    return run_all(Step(formula, [(None, narrow.shape[1])]), [narrow], ROWS_PER_PREDICTION)


def _finite(values: pd.Series) -> pd.Series:
    if values.dtype.kind == "f" and (infinite := np.isinf(values.to_numpy())).any():
        return values.mask(infinite)
    return values


def _stack(columns: Sequence[Any], rows: int) -> Raw:
    raw = np.empty((rows, len(columns)))
    for start in range(0, rows, _ROWS_IN_CACHE):
        part = slice(start, start + _ROWS_IN_CACHE)
        raw[part] = np.array([values[part] for values in columns], float).T
    return raw


def _parts_of_format_1(data: Mapping[str, Any], columns: list[Column]) -> list[ColumnEncoder]:
    def fields(name: str, kind: str) -> tuple[Any, ...]:
        if kind == "date":
            return name in data["with_time_of_day"], data["day_spans"].get(name)
        return (data["categories"][name],) if kind == "category" else ()

    flagged = set(data["with_gaps"])
    return [KINDS[c.kind](c, c.name in flagged, None, *fields(c.name, c.kind)) for c in columns]
