"""What a target column asks for, and its values as a model should see them."""

import math
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from denselet.table.columns import Column, parse
from denselet.table.columns.clues import Clues
from denselet.table.columns.parsing import read_column
from denselet.table.heads import MAX_CLASSES

Task = Literal["binary", "multiclass", "regression"]

MOST_CODES = 10  # Whole numbers with more distinct values than this are amounts.


def target_values(
    typed: pd.Series, written: pd.Series, task: Task | None = None
) -> tuple[Task, pd.Series, list[str]]:
    """The task, the numbers or labels to learn, and notes on both. No value may be missing."""
    name, notes = typed.name, []
    numeric = typed.dtype.kind in "iuf"
    distinct = typed.nunique()
    if distinct < 2:
        raise ValueError(
            f"The target {name!r} needs two or more different values, "
            f"but every row has {str(written.iloc[0])!r}."
        )
    if task is None:
        task = _infer(typed, distinct)
        if numeric and task == "multiclass":
            notes.append(
                f"{name} has only {distinct} whole numbers, so they were taken as classes. "
                "If they are amounts, pass --task regression."
            )
        elif task == "regression" and distinct <= 5 * MOST_CODES and _whole(typed):
            notes.append(
                f"The {distinct} whole numbers in {name} were taken as amounts. "
                "If they are codes, pass --task multiclass."
            )
    if task == "regression":
        return task, _amounts(typed, written), notes
    if task == "binary" and distinct > 2:
        raise ValueError(f"A binary target has two values, but {name!r} has {distinct}.")
    if distinct > MAX_CLASSES:
        raise ValueError(
            f"A target may have {MAX_CLASSES:,} classes, but {name!r} has {distinct:,}. "
            f"If it holds numbers, pass --type {name}=number --task regression."
        )
    return "binary" if distinct == 2 else "multiclass", _labels(typed, written), notes


def _amounts(typed: pd.Series, written: pd.Series) -> pd.Series:
    if typed.dtype.kind in "iufb" and (typed.astype(float).abs() < math.inf).all():
        return typed.astype(float)
    words = written[~(pd.to_numeric(written, errors="coerce").abs() < math.inf)]
    example = str((words if len(words) else written).iloc[0])
    raise ValueError(f"Regression needs numbers, but {typed.name!r} has values like {example!r}.")


def match_labels(written: pd.Series, classes: list[Any], column: Column) -> pd.Series:
    """The class that each cell names, in any spelling. Gaps go, and other labels stay as text."""

    def meaning(cell: str) -> Hashable:
        if column.kind in ("number", "date", "boolean"):
            with suppress(ValueError):
                value: Hashable = read_column(pd.Series([cell]), strict, Clues())[0].iloc[0]
                if value is not pd.NA:  # Which is what any other word is to a boolean.
                    return value
        return column.key(cell)

    strict = replace(column, had_strays=False)
    exact = {str(label): label for label in classes}
    alike = {meaning(cell): label for cell, label in exact.items()}
    cells = parse(written, replace(column, kind="text"))
    meanings = {cell: meaning(cell) for cell in cells.dropna().unique() if cell not in exact}
    others = {cell: alike.get(key, cell) for cell, key in meanings.items() if pd.notna([key])[0]}
    return cells.map(pd.Series(exact | others, dtype=object)).dropna().infer_objects()


def _infer(typed: pd.Series, distinct: int) -> Task:
    if distinct == 2:
        return "binary"
    if typed.dtype.kind in "iuf":
        return "multiclass" if distinct <= MOST_CODES and _whole(typed) else "regression"
    if distinct > max(MOST_CODES, len(typed) / 2):
        raise ValueError(
            f"The target should hold numbers or classes, but {typed.name!r} has {distinct:,} "
            f"different values in {len(typed):,} rows. Choose another, or pass --task multiclass."
        )
    return "multiclass"


def _whole(numbers: pd.Series) -> bool:
    return bool((numbers % 1 == 0).all())


def _labels(typed: pd.Series, written: pd.Series) -> pd.Series:
    """Give each class its commonest spelling."""
    text = written.astype(str).str.strip()
    rows = pd.DataFrame({"code": pd.factorize(typed)[0], "text": text})
    spellings = rows.value_counts().reset_index().drop_duplicates("code").set_index("code")["text"]
    return rows["code"].map(_natural(spellings)).rename(str(typed.name))


def _natural(spellings: pd.Series) -> pd.Series:
    """Make labels numbers or booleans, if they would print just as they were written."""
    if spellings.str.fullmatch(r"0|-?[1-9][0-9]{0,14}").all():
        return spellings.astype(int)
    if spellings.str.fullmatch(r"(0|-?[1-9][0-9]{0,14})\.0").all():
        return spellings.astype(float)
    if spellings.isin(["True", "False"]).all():
        return spellings == "True"
    return spellings
