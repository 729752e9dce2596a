"""Numbers and booleans, which need only scaling."""

from math import nan
from typing import Any

import pandas as pd

from denselet.data.rows import Array
from denselet.table.columns.numbers import numeric_marks
from denselet.table.encoding.column import ColumnEncoder, as_trimmed_texts


class NumberEncoder(ColumnEncoder):
    input, export_meaning = "numbers", "a number, or NAN"

    def raw(self, values: pd.Series) -> Array:
        return values.to_numpy() if values.dtype == float else values.to_numpy("f8", na_value=nan)

    def raw_cells(self, cells: list[Any]) -> list[float] | None:
        return cells if set(map(type, cells)) <= {float, int} and not self.column.missing else None

    @property
    def marks(self) -> list[float]:
        return numeric_marks(self.column.missing, f".{self.column.decimal or ''}")


class BooleanEncoder(NumberEncoder):
    export_meaning = "1, 0 or NAN"

    def raw_cells(self, cells: list[Any]) -> list[float] | None:
        truths = map(self.column.truth, as_trimmed_texts(cells) or ())
        return [nan if truth is None else truth for truth in truths]

    @property
    def labels(self) -> list[str]:
        return ["false", "true"]
