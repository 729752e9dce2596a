"""What a target column asks for, and its values as a model should see them."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from denselet.table.columns import Column, parse
from denselet.table.columns.clues import Clues
from denselet.table.columns.parsing import read_column
from denselet.table.heads.classes import MAX_CLASSES
from denselet.table.names import words_of

Task = Literal["binary", "multiclass", "regression"]

MOST_CODES = 10  # Whole numbers with more distinct values than this are amounts.
_COUNT_NAME = re.compile(
    r"(n|no|nb|nr|number) .+|num.+|(.* )?(count|cnt|qty|quantity|claims|visits|children|kids|goals"
    r"|accidents|defects|calls|orders|purchases)( .*)?"
)
_CLASS_NAME = re.compile(
    r"(.* )?(class|label|type|kind|category|grade|stage|level|rating|status|code|group|cluster)s?"
)


@dataclass(frozen=True)
class Target:
    column: Column
    classes: list[Any] | None = None

    @classmethod
    def of(
        cls, column: Column, typed: pd.Series, written: pd.Series, task: Task | None = None
    ) -> tuple[Self, list[str]]:
        """Decide the task, unless it is given, and say what was in doubt."""
        typed = typed.dropna()
        written, name, distinct = written[typed.index], column.name, typed.nunique()
        if not distinct:
            raise ValueError(f"The column {name!r} has no values.")
        if distinct < 2:
            raise ValueError(
                f"The target {name!r} needs two or more different values, "
                f"but every row has {str(written.iloc[0])!r}."
            )
        task, notes = (task, []) if task else _infer_task(typed, distinct)
        if task == "regression":
            if typed.dtype.kind not in "iufb":
                words = written[pd.to_numeric(written, errors="coerce").isna()]
                raise _not_numbers(name, (words if len(words) else written).iloc[0])
            return cls(column), notes
        if task == "binary" and distinct > 2:
            raise ValueError(f"A binary target has two values, but {name!r} has {distinct}.")
        if distinct > MAX_CLASSES:
            raise ValueError(
                f"A target may have {MAX_CLASSES:,} classes, but {name!r} has {distinct:,}. "
                f"If it holds numbers, pass --type {name}=number --task regression."
            )
        return cls(column, _labels(typed, written)), notes

    def values(self, typed: pd.Series, written: pd.Series) -> pd.Series:
        """The numbers or labels, for the rows that have one."""
        if self.classes:
            return self.match(written).rename(self.column.name)
        numbers = typed.dropna().astype(float)
        if len(infinite := numbers[np.isinf(numbers)]):
            raise _not_numbers(self.column.name, infinite.iloc[0])
        return numbers

    def match(self, written: pd.Series) -> pd.Series:
        """The class that each cell names, in any spelling. Other labels stay as text."""
        exact = {str(label): label for label in self.classes or ()}
        column = replace(self.column, had_strays=True).knowing(exact)

        def meaning(cell: str) -> Hashable:
            if column.kind == "boolean" and (truth := column.truth(cell)) is not None:
                return truth
            if column.kind in ("number", "date"):
                value: Hashable = read_column(pd.Series([cell]), column, Clues())[0].iloc[0]
                return None if pd.isna([value])[0] else value
            return column.label(cell)

        cells = parse(written, replace(column, kind="text"))
        odd = {cell: meaning(cell) for cell in cells.dropna().unique() if cell not in exact}
        alike = {meaning(cell): label for cell, label in exact.items()} if odd else {}
        others = {cell: alike.get(key, cell) for cell, key in odd.items() if key is not None}
        labels = pd.Series(exact | others, dtype=object)
        return cells[cells.isin(labels.index)].map(labels).infer_objects()


def _not_numbers(name: str, example: object) -> ValueError:
    return ValueError(f"Regression needs numbers, but {name!r} has values like {str(example)!r}.")


def _infer_task(typed: pd.Series, distinct: int) -> tuple[Task, list[str]]:
    name = typed.name
    if distinct == 2:
        return "binary", []
    if typed.dtype.kind not in "iuf":
        if distinct > max(MOST_CODES, len(typed) / 2):
            raise ValueError(
                f"The target should hold numbers or classes, but {name!r} has {distinct:,} "
                f"different values in {len(typed):,} rows. Choose another, or pass --task "
                "multiclass."
            )
        return "multiclass", []
    if distinct > 5 * MOST_CODES or not (typed % 1 == 0).all():
        return "regression", []
    if distinct <= MOST_CODES and _are_counts(typed):
        return "regression", [
            f"{name} was taken as a count. If its numbers are classes, pass --task multiclass."
        ]
    if distinct <= MOST_CODES:
        return "multiclass", [
            f"{name} has only {distinct} whole numbers, so they were taken as classes. "
            "If they are amounts, pass --task regression."
        ]
    return "regression", [
        f"The {distinct} whole numbers in {name} were taken as amounts. "
        "If they are codes, pass --task multiclass."
    ]


def _are_counts(numbers: pd.Series) -> bool:
    """Counts start at 0 and trail off. Codes and grades do not, or say so in their name."""
    name, rows = words_of(numbers.name), numbers.value_counts().sort_index()
    if numbers.min() < 0 or _CLASS_NAME.fullmatch(name):
        return False
    if _COUNT_NAME.fullmatch(name):
        return True
    tail = rows.to_numpy()[rows.argmax() :]
    falls = (np.diff(tail) < 2 * np.sqrt(tail[1:]) + 1).all() and tail[-1] < tail[0] / 10
    return bool(numbers.min() == 0 and rows.argmax() <= 2 and len(tail) > 2 and falls)


def _labels(typed: pd.Series, written: pd.Series) -> list[Any]:
    """Each class's commonest spelling, as a number or a boolean if it would print just so."""
    rows = pd.DataFrame({"code": pd.factorize(typed)[0], "text": written.astype(str).str.strip()})
    spellings = rows.value_counts().reset_index().drop_duplicates("code")["text"]
    if spellings.str.fullmatch(r"0|-?[1-9][0-9]{0,14}").all():
        return spellings.astype(int).tolist()
    if spellings.str.fullmatch(r"(0|-?[1-9][0-9]{0,14})\.0").all():
        return spellings.astype(float).tolist()
    return (spellings == "True" if spellings.isin(["True", "False"]).all() else spellings).tolist()
