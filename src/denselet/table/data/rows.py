"""Some rows of a table, with each column in its role."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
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

    def column_hashes(self) -> Iterator[Any]:
        for number, values in enumerate([*(x for _, x in self.features.items()), self.target]):
            plain = values.astype(float) if values.dtype.kind in "biuf" else values
            hashes = pd.util.hash_pandas_object(plain, index=False).to_numpy()
            yield pd.util.hash_array(hashes + np.uint64(number))

    def fingerprints(self) -> pd.Series:
        """Equal for rows whose features and target are."""
        return pd.Series(sum(self.column_hashes()), self.target.index)


Rule = Callable[[Rows], Mask]  # Chooses rows.


@dataclass(frozen=True)
class Roles:
    """Which columns of a table make up its `Rows`."""

    features: list[str]
    target: Target
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    undated: Any = None  # The time of rows that have none. With None, they are dropped.
    copies: bool = False  # Whether equal rows form groups, which then have no name.

    def rows(self, table: Table) -> Rows:
        """Those that have a target, and a time if one is needed."""
        frame, name = table.frame, self.target.column.name
        target = self.target.values(frame[name], table.written[name])
        if self.time and self.undated is None:
            if frame[self.time].dtype.kind not in "iufM":
                raise ValueError(f"--time needs dates or numbers, but {self.time!r} holds neither.")
            target = target[frame[self.time].notna()[target.index]]
        frame = frame if len(target) == len(frame) else frame.loc[target.index]
        weights = frame.get(self.weight)
        if weights is not None and (
            weights.dtype.kind not in "iuf" or not weights.between(0, np.inf, "left").all()
        ):
            raise ValueError(
                f"--weight needs a number, 0 or more, in every row of {self.weight!r}."
            )
        return self.assigned(Rows(frame[self.features], target, weights), frame)

    def assigned(self, rows: Rows, frame: pd.DataFrame) -> Rows:
        groups, times = frame.get(self.group), frame.get(self.time)
        if times is not None and self.undated is not None:
            times = times.fillna(self.undated)
        return replace(rows, groups=rows.fingerprints() if self.copies else groups, times=times)
