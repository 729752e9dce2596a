"""Statistics of a table's columns, as plain values that JSON can hold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
    if kind == "number" and len(values):
        statistics = _statistics(values.to_numpy(float))
    elif kind == "date" and len(values):
        ends = values.agg(["min", "max"])
        statistics = {str(key): str(end).removesuffix(" 00:00:00") for key, end in ends.items()}
    else:
        counts = (values.astype(bool) if kind == "boolean" else values).value_counts()
        top = {spell(value): count for value, count in counts.head(_TOP_VALUES).items() if count}
    return ColumnProfile(name, kind, len(series) - len(values), values.nunique(), statistics, top)


def _statistics(x: NDArray[np.float64]) -> dict[str, float | str]:
    with np.errstate(all="ignore"):
        figures = {"min": x.min(), "median": np.median(x), "max": x.max(), "mean": x.mean()}
        figures["std"] = x.std(ddof=1) if len(x) > 1 else np.nan
    return {name: float(value) for name, value in figures.items() if np.isfinite(value)}
