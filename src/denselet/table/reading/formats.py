"""Open a file of any format as names and blocks of rows."""

import json
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from denselet.table.columns.frames import check_width
from denselet.table.reading import bombs
from denselet.table.reading.body import data_rows
from denselet.table.reading.delimited import Delimited, lines, open_text
from denselet.table.reading.layout import Row, as_block, quote
from denselet.table.reading.options import ReadOptions
from denselet.table.reading.workbooks import read_sheet

_BLOCK_ROWS = 20_000
_as_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True)
class Cells:
    names: Row
    blocks: Iterable[pa.Table]
    separator: str | None = None
    quotes_na: bool = True  # JSON and Parquet have nulls, so their "NA" is text.


@contextmanager
def open_cells(
    path: Path, options: ReadOptions, expected: Collection[str], notes: list[str]
) -> Iterator[Cells]:
    """Choose a reader by suffix. Whatever goes wrong in it becomes a one-line error."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if path.suffix.lower() == ".gz":
            bombs.check_gzip(path)
        with ExitStack() as stack:
            if suffix in (".parquet", ".pq"):
                from denselet.table.reading.parquet import read_parquet

                yield Cells(*read_parquet(stack.enter_context(path.open("rb")), notes))
            elif suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
                names, block = read_sheet(path, options, expected, notes)
                yield Cells(names, [block], quotes_na=False)
            elif suffix in (".jsonl", ".ndjson", ".json"):
                yield _json(stack.enter_context(open_text(path, options, notes)))
            else:
                file = stack.enter_context(open_text(path, options, notes))
                text = Delimited(file, options, expected, notes)
                rows = data_rows(text.blocks(), text.layout, options, bool(expected), notes)
                yield Cells(text.layout.names, rows, text.separator, text.quotes_na)
    except UnicodeError as error:
        raise ValueError(f"Cannot decode {path.name} ({error}); pass --encoding.") from None
    except (pa.ArrowException, EOFError, OSError, zlib.error, RecursionError) as error:
        if getattr(error, "errno", None):  # The system's own errors name the file.
            raise
        raise ValueError(f"Cannot read {path.name}: {' '.join(str(error).split())}") from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise ValueError(
            f"Expected the name of a text encoding, got {options.encoding!r}."
        ) from None


def _json(file: IO[str]) -> Cells:
    names: dict[str, None] = {}
    for record in _records(file):  # Any line may bring a new key.
        names.update(dict.fromkeys(record))
        check_width(len(names))
    file.seek(0)
    rows = (_json_row(record, names) for record in _records(file))
    batches = iter(lambda: list(islice(rows, _BLOCK_ROWS)), [])
    return Cells(list(names), (as_block(batch, len(names)) for batch in batches))


def _records(file: IO[str]) -> Iterator[dict[str, Any]]:
    """The objects of JSON Lines, or of one JSON list."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    for number, line in enumerate(lines(file), 1):
        if number == 1 and line.lstrip().startswith("["):
            yield from _listed(line + file.read(), decoder)
            return
        if line.strip():
            try:
                record = decoder.decode(line)
            except json.JSONDecodeError:
                record = None
            if not isinstance(record, dict):
                raise ValueError(
                    f"Expected one JSON object a line; line {number} is {quote([line.strip()])}."
                )
            yield record


def _listed(text: str, decoder: json.JSONDecoder) -> list[dict[str, Any]]:
    try:
        records: list[Any] = decoder.decode(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"Expected a JSON list of objects, but: {error}.") from None
    if not all(isinstance(record, dict) for record in records):
        raise ValueError("Expected a JSON list of objects, one a row, but it holds other values.")
    return records


def _json_row(record: dict[str, Any], names: Iterable[str]) -> Row:
    cells = map(record.get, names)
    return [cell if type(cell) is str else "" if cell is None else _as_json(cell) for cell in cells]
