"""Statistics of a table's columns, as plain values that JSON can hold."""

import math
from dataclasses import dataclass

import pandas as pd

from denselet.table.columns.cells import spell
from denselet.table.reading import Table

_TOP_VALUES = 5


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    type: str
    missing: int
    distinct: int
    statistics: dict[str, float | str]
    top: dict[str, int]  # The commonest values, with their counts.


def profile(table: Table) -> list[ColumnProfile]:
    return [
        _profile(table.frame[column.name], column.name, column.kind) for column in table.columns
    ]


def _profile(series: pd.Series, name: str, kind: str) -> ColumnProfile:
    values = series.dropna()
    statistics: dict[str, float | str] = {}
    top: dict[str, int] = {}
    if kind == "number":
        figures = values.astype(float).agg(["min", "median", "max", "mean", "std"])
        statistics = {str(key): value for key, value in figures.items() if math.isfinite(value)}
    elif kind == "date" and len(values):
        ends = values.agg(["min", "max"])
        statistics = {str(key): str(end).removesuffix(" 00:00:00") for key, end in ends.items()}
    else:
        counts = (values.astype(bool) if kind == "boolean" else values).value_counts()
        top = {spell(value): count for value, count in counts.head(_TOP_VALUES).items() if count}
    return ColumnProfile(name, kind, len(series) - len(values), values.nunique(), statistics, top)
