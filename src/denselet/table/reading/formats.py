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

from denselet.table.columns.cells import spell
from denselet.table.columns.frames import check_width
from denselet.table.reading import bombs
from denselet.table.reading.delimited import Delimited, lines, open_text
from denselet.table.reading.layout import SAMPLE_ROWS, Row, as_block, data_rows, find_layout, quote
from denselet.table.reading.options import ReadOptions

_BLOCK_ROWS = 20_000
_as_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True)
class Source:
    names: Row
    blocks: Iterable[pa.Table]
    separator: str | None = None


@contextmanager
def open_source(
    path: Path, options: ReadOptions, expected: Collection[str], notes: list[str]
) -> Iterator[Source]:
    """Choose a reader by suffix. Whatever goes wrong in it becomes a one-line error."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if path.suffix.lower() == ".gz":
            bombs.check_gzip(path)
        with ExitStack() as stack:
            if suffix in (".parquet", ".pq"):
                yield _parquet(stack.enter_context(path.open("rb")))
            elif suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
                yield _excel(stack.enter_context(path.open("rb")), options, expected, notes)
            elif suffix in (".jsonl", ".ndjson", ".json"):
                yield _json_lines(stack.enter_context(open_text(path, options, notes)))
            else:
                file = stack.enter_context(open_text(path, options, notes))
                text = Delimited(file, options, expected, notes)
                rows = data_rows(text.blocks(), text.layout, bool(expected), notes)
                yield Source(text.layout.names, rows, text.separator)
    except UnicodeError as error:
        raise ValueError(f"Cannot decode {path.name} ({error}); pass --encoding.") from None
    except (pa.ArrowException, EOFError, zlib.error, RecursionError) as error:
        raise ValueError(f"Cannot read {path.name}: {' '.join(str(error).split())}") from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise ValueError(
            f"Expected the name of a text encoding, got {options.encoding!r}."
        ) from None


def _parquet(file: IO[bytes]) -> Source:
    import pyarrow.parquet

    parquet = pyarrow.parquet.ParquetFile(file, pre_buffer=False, buffer_size=1 << 16)
    names = parquet.schema_arrow.names
    kept = [place for place, name in enumerate(names) if not name.startswith("__index_level_")]
    blocks = (pa.table(batch).select(kept) for batch in parquet.iter_batches())
    return Source([names[place] for place in kept], blocks)


def _excel(
    file: IO[bytes], options: ReadOptions, expected: Collection[str], notes: list[str]
) -> Source:
    from python_calamine import CalamineError, CalamineWorkbook

    bombs.check_workbook(path := Path(file.name))
    try:
        book = CalamineWorkbook.from_filelike(file)
        sheets = ", ".join(map(repr, book.sheet_names))
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise ValueError(f"There is no sheet {options.sheet!r}; the workbook has {sheets}.")
        cells: list[list[Any]] = []
        for name in [options.sheet] if options.sheet else book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            bombs.check_sheet(path, sheet.total_height + 1, sheet.total_width + 1)
            if cells := sheet.to_python(skip_empty_area=options.skip_rows is None):
                if not options.sheet and len(book.sheet_names) > 1:
                    notes.append(f"Read sheet {name!r} of {sheets} (--sheet overrides).")
                break
    except CalamineError as error:
        raise ValueError(f"Cannot read the workbook: {error}") from None
    rows = [list(map(spell, row)) for row in cells]
    layout = find_layout(rows[: (options.skip_rows or 0) + SAMPLE_ROWS], options, expected, notes)
    block = as_block(rows[layout.start :], len(layout.names))
    return Source(layout.names, data_rows([block], layout, bool(expected), notes))


def _json_lines(file: IO[str]) -> Source:
    names: dict[str, None] = {}
    for record in _records(file):  # Any line may bring a new key.
        names.update(dict.fromkeys(record))
        check_width(len(names))
    file.seek(0)
    rows = (_json_row(record, names) for record in _records(file))
    batches = iter(lambda: list(islice(rows, _BLOCK_ROWS)), [])
    return Source(list(names), (as_block(batch, len(names)) for batch in batches))


def _records(file: IO[str]) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    for number, line in enumerate(lines(file), 1):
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


def _json_row(record: dict[str, Any], names: Iterable[str]) -> Row:
    cells = map(record.get, names)
    return [cell if type(cell) is str else "" if cell is None else _as_json(cell) for cell in cells]
