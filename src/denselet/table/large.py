"""Carry what was decided on the sample of a large table over to all of its rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from denselet.table.columns import Column
from denselet.table.reading import Table, read_chunks
from denselet.table.reading.files import find_files, naming
from denselet.table.splitting import Cut, Mask
from denselet.table.streaming import Chunk, Stream
from denselet.table.targets import match_labels

if TYPE_CHECKING:
    from denselet.table.workflow import Settings

_MOST_VALIDATION_ROWS = 100_000
_VALIDATION_SHARE = 0.1


@dataclass
class LargeTable:
    """Reads the table again for each use, and counts what the sample could only estimate."""

    settings: "Settings"
    columns: list[Column]  # Those with a role, and the features.
    test: Cut | None
    classes: list[Any] | None
    rows: int
    sampled_rows: int
    training_rows: int = 0
    dropped_rows: int = 0
    stray_rows: int = 0

    @classmethod
    def of(
        cls,
        settings: "Settings",
        sample: Table,
        used: list[Column],
        test: Cut | None,
        classes: list[Any] | None,
    ) -> Self:
        roles = (settings.target, settings.time, settings.group, settings.weight)
        columns = {c.name: c for c in used} | {c.name: c for c in sample.columns if c.name in roles}
        sampled = len(sample.frame)
        return cls(
            settings, [*columns.values()], test, classes, sampled + sample.unseen_rows, sampled
        )

    def notes(self, sampled_training_rows: int) -> list[str]:
        sample = f"a sample of {sampled_training_rows:,}"
        needed = " or no ".join(filter(None, (self.settings.target, self.settings.time)))
        notes = [
            f"The networks trained on all {self.training_rows:,} training rows. Types, scaling, "
            f"the search for leaks, other models, folds and a report rest on {sample}."
            if self.training_rows
            else f"The table is large, so the search and its model used {sample} training rows."
        ]
        if self.dropped_rows:
            notes.append(f"Rows dropped for having no {needed}: {self.dropped_rows:,}.")
        if self.stray_rows:
            notes.append(
                f"Rows left out, as their class is not in the sample: {self.stray_rows:,}."
            )
        return notes

    def training(self, sample: pd.DataFrame) -> Stream:
        """`sample` holds the training rows of the sample."""
        settings = self.settings
        if settings.weight:
            sample = sample[sample[settings.weight] > 0]
        rows = round(len(sample) * self.rows / self.sampled_rows)
        share = min(_VALIDATION_SHARE, _MOST_VALIDATION_ROWS / rows)
        cut = Cut.of(sample, share, settings.seed, settings.time, settings.group)
        if settings.time and not cut.holds(sample).any():
            raise ValueError(f"Expected {settings.time!r} to vary among the training rows.")
        if not cut.holds(sample).any():  # They are all of one group.
            cut = Cut.of(sample, share, settings.seed)
        # One group or one moment may be larger than memory, so only part of it is kept.
        return Stream(self._chunks(cut, min(2 * share / cut.holds(sample).mean(), 1)), rows)

    def testing(self) -> Iterator[tuple[pd.DataFrame, pd.Series]]:
        return self._labelled(held=True)

    def _chunks(self, validation: Cut, share_kept: float) -> Iterator[Chunk]:
        random, weight = np.random.default_rng(self.settings.seed), self.settings.weight
        for rows, target in self._labelled(held=False):
            weights = checked_weights(rows[weight]).to_numpy() if weight else np.ones(len(rows))
            self.training_rows += len(rows)
            kept = weights > 0
            if self.classes:
                known = target.isin(self.classes).to_numpy()
                self.stray_rows += int((kept & ~known).sum())
                kept &= known
            validates = validation.holds(rows)
            kept &= ~validates | (random.random(len(rows)) < share_kept)
            if kept.any():
                yield Chunk(rows[kept], target[kept], weights[kept], validates[kept])

    def _labelled(self, held: bool) -> Iterator[tuple[pd.DataFrame, pd.Series]]:
        settings, start = self.settings, 0
        (column,) = (column for column in self.columns if column.name == settings.target)
        names, self.dropped_rows = [column.name for column in self.columns], 0
        files = find_files(settings.file)
        for file in files:
            with naming(file, files):
                for table in read_chunks(
                    file, settings.reading, self.columns, as_written=[column.name], predicting=False
                ):
                    places = pd.RangeIndex(start, start := start + len(table.frame))
                    rows = table.frame[names].set_axis(places)
                    usable = rows[[*filter(None, (column.name, settings.time))]].notna().all(axis=1)
                    self.dropped_rows += int((~usable).sum())
                    chosen = usable.to_numpy() & (self._is_test(rows) == held)
                    if chosen.any():
                        written = table.written[column.name].set_axis(places)[chosen]
                        yield rows[chosen], self._target(rows[column.name][chosen], written, column)
        if start != self.rows:
            raise ValueError(f"{settings.file.name} changed while it was being read. Try again.")

    def _is_test(self, rows: pd.DataFrame) -> Mask:
        return self.test.holds(rows) if self.test else np.zeros(len(rows), bool)

    def _target(self, typed: pd.Series, written: pd.Series, column: Column) -> pd.Series:
        if self.classes:
            return match_labels(written, self.classes, column)
        amounts: NDArray[Any] = typed.to_numpy(float)
        if not np.isfinite(amounts).all():
            raise ValueError(f"Regression needs finite numbers, but {column.name!r} has others.")
        return typed.astype(float)


def checked_weights(column: pd.Series) -> pd.Series:
    if column.dtype.kind not in "iuf" or not column.between(0, np.inf, "left").all():
        raise ValueError(f"--weight needs a number, 0 or more, in every row of {column.name!r}.")
    return column.astype(float)
