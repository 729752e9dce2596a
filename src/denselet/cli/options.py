"""Arguments that several table commands share, and the parsing of their values."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer


def _named(path: Path) -> Path:
    """Messages and reports call a table by its name, and `.` has none."""
    return path.resolve() if path.name in ("", "..") else path


File = Annotated[
    Path,
    typer.Argument(
        help="A CSV, TSV, Parquet, Excel or JSON Lines file, or a folder or glob.", callback=_named
    ),
]
Model = Annotated[Path, typer.Argument(help="A model file, or the folder that `train` wrote.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON, for scripts.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a file even if Denselet did not write it.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")
]
Threshold = Annotated[
    str | None,
    typer.Option(
        metavar="CUT",
        help="The cut between two classes: a probability, f1, balanced_accuracy, precision=0.8, "
        "recall=0.7, or the costs of a false positive and a false negative, as fp=1,fn=5.",
    ),
]
Positive = Annotated[
    str | None,
    typer.Option(
        metavar="LABEL",
        help="The class that scores are about.  [default: 1, yes or true, or else the rarer]",
    ),
]
Types = Annotated[
    list[str] | None,
    typer.Option(
        "--type",
        metavar="COLUMN=TYPE,...",
        help="Set a column's type (number, category, boolean, date, id, text) or its spelling "
        "(decimal-point, decimal-comma, day-first, month-first).",
    ),
]


def items(values: Iterable[str] | None) -> tuple[str, ...]:
    """Flatten an option that may be repeated, or hold a list in which `\\,` is a plain comma."""
    parts = (part for value in values or () for part in re.split(r"(?<!\\),", value))
    return tuple(part.strip().replace(r"\,", ",") for part in parts if part.strip())


def pairs(values: Iterable[str] | None, option: str) -> dict[str, str]:
    found = {}
    for item in items(values):
        name, _, value = item.rpartition("=")
        if not name:
            raise ValueError(f"{option} takes NAME=VALUE, but got {item!r}.")
        found[name.strip()] = value.strip()
    return found
