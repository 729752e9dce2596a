"""The files that a path stands for."""

import glob
import os
import re
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import pandas as pd

Source: TypeAlias = Path | pd.DataFrame

_TABLE = re.compile(r".*\.(parquet|pq|(csv|tsv|jsonl|ndjson)(\.gz)?)", re.I)


def find_files(path: str | os.PathLike[str]) -> list[Path]:
    """One file, the tables in a folder, or the matches of a pattern, with `2` before `10`."""
    given = Path(path).expanduser()
    if given.is_dir():
        # Spark and others keep their own records under names that start with _ or a dot.
        names = glob.glob("**", root_dir=given, recursive=True)
        found = [given / n for n in names if _TABLE.fullmatch(n) and not re.search(r"(^|/)_", n)]
    elif not given.exists() and re.search(r"[*?[]", str(given)):
        found = list(map(Path, glob.glob(str(given), recursive=True)))
    else:
        return [given]
    if not (files := sorted(filter(Path.is_file, found), key=_natural)):
        raise ValueError(f"Expected CSV, TSV, Parquet or JSON Lines files at {path}; found none.")
    return files


def sources_of(table: Source | str | os.PathLike[str]) -> list[Source]:
    """A frame, or else the files, by paths that hold on a cluster's workers too."""
    return [table] if isinstance(table, pd.DataFrame) else [*map(Path.absolute, find_files(table))]


def name_of(table: Source) -> str:
    return "the frame" if isinstance(table, pd.DataFrame) else table.name


@contextmanager
def naming(file: Source, among: Sized) -> Iterator[None]:
    """Say which of several files an error is about."""
    try:
        yield
    except ValueError as error:
        if len(among) == 1 or name_of(file) in str(error):
            raise
        raise ValueError(f"{file}: {error}") from error


def _natural(path: Path) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]
