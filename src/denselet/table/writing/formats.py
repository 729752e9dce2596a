"""Write a table, a chunk at a time, as CSV, TSV, Parquet or a workbook."""

import csv
import gzip
import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from denselet._files import is_stream, writing
from denselet.table.columns.cells import Text, as_series, as_text, matches
from denselet.table.columns.numbers import look_like_numbers

_SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t"}

Writer = Callable[[pd.DataFrame, Iterable[pd.DataFrame], BinaryIO], None]


def write_table(frames: Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write frames with the same columns to one file, which appears only once it is whole.

    Its folder is made after the first frame has come, by when most faults have shown.
    """
    write, chunks = _writer(Path(path)), iter(frames)
    if (first := next(chunks, None)) is None:
        raise ValueError("Expected at least one frame to write, got none.")
    with writing(Path(path)) as file:
        write(first, chunks, file)


def _writer(path: Path) -> Writer:
    name = path.name.lower()
    if name.endswith((".parquet", ".pq")):
        return _write_parquet
    if name.endswith(".xlsx"):
        from denselet.table.writing.workbook import write_workbook

        return write_workbook
    ending = Path(name.removesuffix(".gz")).suffix
    if not (separator := _SEPARATORS.get(ending, "," if is_stream(path) else None)):
        raise ValueError(
            f"Expected a .csv, .tsv, .csv.gz, .parquet or .xlsx file, got {str(path)!r}."
        )
    return partial(_write_text, separator=separator, packed=name.endswith(".gz"))


def _write_text(
    first: pd.DataFrame, rest: Iterable[pd.DataFrame], file: BinaryIO, separator: str, packed: bool
) -> None:
    with gzip.GzipFile("", "wb", fileobj=file) if packed else nullcontext(file) as sink:
        for position, frame in enumerate(chain([first], rest)):
            safe, has_returns = _without_formulas(frame)
            text = safe.to_csv(
                sep=separator,
                header=not position,
                index=False,
                lineterminator="\n",
                # Python would leave a bare carriage return unquoted, which ends the row.
                quoting=csv.QUOTE_NONNUMERIC if has_returns else csv.QUOTE_MINIMAL,
            )
            sink.write(text.encode())


def _write_parquet(first: pd.DataFrame, rest: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    import pyarrow.parquet

    def plain(field: pa.Field) -> pa.Field:
        """A type that later chunks fit too, whatever their categories and missing values."""
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        return field.with_type(pa.large_string() if pa.types.is_null(kind) else kind)

    schema = pa.schema(map(plain, pa.Schema.from_pandas(first, preserve_index=False)))
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for frame in chain([first], rest):
            writer.write_table(pa.Table.from_pandas(frame, preserve_index=False).cast(schema))


def _without_formulas(frame: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """The frame with no cell that a spreadsheet would run, and whether it has carriage returns."""
    header = pa.array(map(str, frame.columns), pa.large_string())
    safe = frame.set_axis(_as_literal(header).to_pylist(), axis=1)
    has_returns = matches(header, r"\r").any()
    for position, (_, values) in enumerate(frame.items()):
        if values.dtype.kind in "OU":
            text = as_text(values)
            has_returns |= matches(text, r"\r").any()
            safe.isetitem(position, as_series(_as_literal(text)).array)
    return safe, bool(has_returns)


def _as_literal(text: Text) -> Text:
    risky = matches(text, r"^[\t\r]|^\s*[-=+@]\s*\S")
    if not risky.any():
        return text
    marked = pc.utf8_replace_slice(text, 0, 0, "'")
    # "-USD5" and "-R$3" are amounts to us, but name cells in a spreadsheet.
    is_number = look_like_numbers(text) & ~matches(text, "[A-DF-Za-df-z]")
    return pc.if_else(risky & ~is_number, marked, text)
