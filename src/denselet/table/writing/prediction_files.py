"""Recognise a file that `predict` wrote, by its columns."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from denselet._outputs import first_bytes
from denselet.table.columns import Column
from denselet.table.drift import OUT_OF_RANGE
from denselet.table.reading import ReadOptions, read_chunks

_ROWS = 100
# The names from "prediction" on, each followed by a NUL.
_RESULTS = re.compile(
    r"prediction\0(low\0high\0|(?P<classes>probability_[^\0]*\0){2,}(explained\0)?)?"
    r"(baseline\0(contribution_[^\0]*\0)+)?"
    rf"({OUT_OF_RANGE}\0)?"
)


def holds_predictions(
    path: Path, keep: Sequence[str], source: Path, options: ReadOptions, features: Sequence[Column]
) -> bool:
    """Whether `path` holds `predict`'s own columns, after none but those that it could have kept.

    These are the ones in `keep`, and the columns of `source` that are not `features`: a table with
    features and a column named "prediction" may well be one to train on.
    """
    try:
        rows = _first_rows(path)
    except Exception:  # Each reader has its own errors, and what none can read is not ours.
        return False
    names = [re.sub(r"^'(?=\s*[-=+@])", "", str(name)) for name in rows.columns]
    if "prediction" not in names:
        return False
    start = names.index("prediction")
    if not (results := _RESULTS.fullmatch("".join(f"{name}\0" for name in names[start:]))):
        return False
    if not results["classes"] and len(rows) and rows["prediction"].dtype.kind != "f":
        return False
    if not (others := set(names[:start]).difference(keep)):
        return True
    if others.intersection(column.name for column in features):
        return False
    chunks = read_chunks(source, options, features, as_written=sorted(others))
    return any(others.issubset(table.written) for table in islice(chunks, 1))


def _first_rows(path: Path) -> pd.DataFrame:
    start = first_bytes(path, 4)
    if start == b"PAR1":
        from pyarrow.parquet import ParquetFile

        with ParquetFile(path) as file:
            batch = next(file.iter_batches(_ROWS), file.schema_arrow.empty_table())
            return pd.DataFrame(batch.to_pandas())
    if start == b"PK\x03\x04":
        from python_calamine import CalamineWorkbook

        with CalamineWorkbook.from_path(path) as book:
            (only,) = book.sheet_names
            sheet = book.get_sheet_by_name(only, load_merged_cells=False)
            header, *cells = sheet.to_python(nrows=_ROWS)
        return pd.DataFrame(cells, columns=header)
    return pd.read_csv(path, sep="\t" if ".tsv" in path.name.lower()[-7:] else ",", nrows=_ROWS)
