"""Write a table, a chunk at a time, as CSV, TSV or Parquet."""

import csv
import gzip
import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from denselet._files import replacing
from denselet.table.columns.cells import Text, as_series, as_text, matches
from denselet.table.columns.numbers import look_like_numbers

_SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t"}


def write_table(frames: Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write frames with the same columns to one file, which appears only once it is whole."""
    name = Path(path).name.lower()
    suffix, parquet = Path(name.removesuffix(".gz")).suffix, name.endswith((".parquet", ".pq"))
    if not parquet and suffix not in _SEPARATORS:
        raise ValueError(f"Expected a .csv, .tsv, .csv.gz or .parquet file, got {str(path)!r}.")
    if not Path(path).parent.is_dir():
        raise FileNotFoundError(f"Cannot write {str(path)!r}: its folder does not exist.")
    chunks = iter(frames)
    if (first := next(chunks, None)) is None:
        raise ValueError("Expected at least one frame to write, got none.")
    with replacing(path) as draft:
        if parquet:
            _write_parquet(first, chunks, draft)
            return
        opener = gzip.open if name.endswith(".gz") else open
        with opener(draft, "wt", encoding="utf-8", newline="") as file:
            for frame in chain([first], chunks):
                safe, has_returns = _defuse(frame)
                safe.to_csv(
                    file,
                    sep=_SEPARATORS[suffix],
                    header=first is not None,
                    index=False,
                    lineterminator="\n",
                    # Python would leave a bare carriage return unquoted, which ends the row.
                    quoting=csv.QUOTE_NONNUMERIC if has_returns else csv.QUOTE_MINIMAL,
                )
                first = None


def _write_parquet(first: pd.DataFrame, rest: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow.parquet

    def plain(field: pa.Field) -> pa.Field:
        """A type that later chunks fit too, whatever their categories and gaps."""
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        return field.with_type(pa.large_string() if pa.types.is_null(kind) else kind)

    schema = pa.schema(map(plain, pa.Schema.from_pandas(first, preserve_index=False)))
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for frame in chain([first], rest):
            writer.write_table(pa.Table.from_pandas(frame, preserve_index=False).cast(schema))


def _defuse(frame: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """The frame with no cell that a spreadsheet would run, and whether it has carriage returns."""
    header = pa.array(map(str, frame.columns), pa.large_string())
    safe = frame.set_axis(_as_literal(header).to_pylist(), axis=1)
    has_returns = matches(header, r"\r").any()
    for place, (_, values) in enumerate(frame.items()):
        if values.dtype.kind in "OU":
            text = as_text(values)
            has_returns |= matches(text, r"\r").any()
            safe.isetitem(place, as_series(_as_literal(text)).array)
    return safe, bool(has_returns)


def _as_literal(text: Text) -> Text:
    risky = matches(text, r"^[\t\r]|^\s*[-=+@]\s*\S")
    if not risky.any():
        return text
    marked = pc.utf8_replace_slice(text, 0, 0, "'")
    # "-USD5" and "-R$3" are amounts to us, but name cells in a spreadsheet.
    is_number = look_like_numbers(text) & ~matches(text, "[A-DF-Za-df-z]")
    return pc.if_else(risky & ~is_number, marked, text)
