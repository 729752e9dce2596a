"""Some rows of a table, with each column in its role."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from denselet.table.columns.cells import Mask
from denselet.table.heads.targets import Target
from denselet.table.reading import Table


@dataclass(frozen=True)
class Rows:
    """All parts share one index, which counts the table's rows from 0."""

    features: pd.DataFrame
    target: pd.Series
    weights: pd.Series | None = None
    groups: pd.Series | None = None
    times: pd.Series | None = None

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, rows: Any) -> "Rows":
        """By position, or by a mask."""
        if rows.dtype == bool and rows.all():
            return self
        return Rows(**{name: x.iloc[rows] for name, x in vars(self).items() if x is not None})


Rule = Callable[[Rows], Mask]  # Chooses rows.


@dataclass(frozen=True)
class Roles:
    """Which columns of a table make up its `Rows`."""

    features: list[str]
    target: Target
    weight: str | None = None
    group: str | None = None
    time: str | None = None

    def rows(self, table: Table) -> Rows:
        """Those that have a target, and a time if one is needed."""
        frame, name = table.frame, self.target.column.name
        target = self.target.values(frame[name], table.written[name])
        if self.time:
            if frame[self.time].dtype.kind not in "iufM":
                raise ValueError(f"--time needs dates or numbers, but {self.time!r} holds neither.")
            target = target[frame[self.time].notna()[target.index]]
        frame = frame if len(target) == len(frame) else frame.loc[target.index]
        weights, groups, times = (frame.get(x) for x in (self.weight, self.group, self.time))
        if weights is not None and (
            weights.dtype.kind not in "iuf" or not weights.between(0, np.inf, "left").all()
        ):
            raise ValueError(
                f"--weight needs a number, 0 or more, in every row of {self.weight!r}."
            )
        return Rows(frame[self.features], target, weights, groups, times)
