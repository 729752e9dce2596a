"""A table of any length. A large one is a sample in memory, and the means to read the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from denselet.table.cluster import parallel_map
from denselet.table.columns import Column, parse
from denselet.table.data.rows import Roles, Rows, Rule
from denselet.table.heads.targets import Target
from denselet.table.names import require_columns
from denselet.table.reading import ReadOptions, Table, read_chunks
from denselet.table.reading.files import Source, name_of, naming
from denselet.table.reading.sampling import Reservoir, joined, rows_in_memory

Result = TypeVar("Result")


@dataclass(frozen=True)
class Files:
    """Where a table's rows are, and how to read them."""

    sources: Sequence[Source]
    options: ReadOptions
    columns: Sequence[Column]
    roles: Roles
    predicting: bool  # Whether they are read for a model that exists.
    lengths: Sequence[int] = ()  # Each one's number of rows, once that is known.

    def tables(self, number: int) -> Iterator[Table]:
        source, start, rows = self.sources[number], sum(self.lengths[:number]), 0
        kept = [self.roles.target.column.name]
        with naming(source, self.sources):
            for table in read_chunks(
                source, self.options, self.columns, as_written=kept, predicting=self.predicting
            ):
                require_columns([c.name for c in self.columns], [*table.frame], name_of(source))
                rows += len(table.frame)
                yield table.starting_at(start + rows - len(table.frame))
        if self.lengths and rows != self.lengths[number]:
            raise ValueError(f"{name_of(source)} changed while it was being read. Try again.")


@dataclass
class Dataset:
    rows: Rows  # All of them, unless there are `files`.
    columns: list[Column]  # Of the features.
    target: Column
    files: Files | None = None
    rules: tuple[Rule, ...] = ()  # Choose this dataset's rows among those of the files.
    sampled_share: float = 1
    counted: int | None = None  # The rows, once they have all been read.

    @classmethod
    def sampled(cls, files: Files) -> tuple[Self, int, list[str]]:
        """Read the files, each on its own. Also give the rows with no target, and the notes."""
        target, used = files.roles.target.column, files.columns[: len(files.roles.features)]
        sizes = np.array(
            [1 if isinstance(s, pd.DataFrame) else s.stat().st_size + 1 for s in files.sources]
        )
        quotas = np.ceil(sizes / sizes.sum() * rows_in_memory(len(used) + 1)).astype(int)
        draws = parallel_map(_draw, files, list(enumerate(quotas.tolist())))
        if not (usable := sum(draw.usable for draw in draws)):
            raise ValueError(f"No row has a value of {target.name!r} to compare predictions with.")
        lengths = [draw.length for draw in draws]
        starts = np.cumsum(lengths) - lengths
        drawn = [(d.sample, start) for d, start in zip(draws, starts, strict=True) if d.usable]
        index = np.concatenate([sample[target.name].index + start for sample, start in drawn])

        def column(name: str) -> pd.Series:
            return joined([sample.pop(name) for sample, _ in drawn]).set_axis(index)

        features = pd.DataFrame({each.name: parse(column(each.name), each) for each in used})
        rows = Rows(features, column(target.name).infer_objects())
        rest = replace(files, lengths=lengths) if len(rows) < usable else None
        notes = list(dict.fromkeys(note for draw in draws for note in draw.notes))
        return cls(rows, list(used), target, rest, counted=usable), sum(lengths) - usable, notes

    def __len__(self) -> int:
        """Of a large table that has not been read through, as its sample suggests."""
        return self.counted or round(len(self.rows) / self.sampled_share)

    def where(self, rule: Rule) -> Self:
        rules = (*self.rules, rule) if self.files else ()
        return replace(self, rows=self.rows[rule(self.rows)], rules=rules, counted=None)

    def with_roles(self, **roles: Any) -> Self:
        """With times or groups that are taken from the features, by fields of `Roles`."""
        rows = Roles([], Target(self.target), **roles).assigned(self.rows, self.rows.features)
        files = self.files and replace(self.files, roles=replace(self.files.roles, **roles))
        return replace(self, rows=rows, files=files)

    def sample(self) -> Self:
        return type(self)(self.rows, self.columns, self.target)

    def chunks(self) -> Iterator[Rows]:
        if not self.files:
            yield self.rows
            return
        count = 0
        for number in range(len(self.files.sources)):
            for rows in _chunks(self.files, self.rules, number):
                count += len(rows)
                yield rows
        self.counted = count

    def map(self, function: Callable[[Any, Iterable[Rows]], Result], shared: Any) -> list[Result]:
        """`function(shared, chunks)` for each file, side by side."""
        if not self.files:
            return [function(shared, [self.rows])]
        job = shared, self.files, self.rules
        return parallel_map(partial(_apply, function), job, range(len(self.files.sources)))


def _chunks(files: Files, rules: Sequence[Rule], number: int) -> Iterator[Rows]:
    for rows in map(files.roles.rows, files.tables(number)):
        for rule in rules:
            rows = rows[rule(rows)]
        if len(rows):
            yield rows


def _apply(function: Callable[..., Result], job: tuple[Any, Files, Any], number: int) -> Result:
    shared, files, rules = job
    return function(shared, _chunks(files, rules, number))


class _Draw(NamedTuple):
    sample: dict[str, pd.Series]
    usable: int
    length: int
    notes: list[str]


def _draw(files: Files, share: tuple[int, int]) -> _Draw:
    number, quota = share
    reservoir, length, notes = Reservoir(quota, seed=number), 0, []
    for table in files.tables(number):
        if len(rows := files.roles.rows(table)):
            # As objects, labels keep their types when chunks are joined.
            target = rows.target.astype(object) if files.roles.target.classes else rows.target
            reservoir.offer(rows.features.join(target))
        length += len(table.frame)
        notes += table.notes
    return _Draw(reservoir.take(), reservoir.offered, length, notes)
