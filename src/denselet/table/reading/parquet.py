"""A Parquet file, as blocks in which the columns keep their types."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from denselet.table.reading import bombs
from denselet.table.reading.layout import Row

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")  # As pandas stores one.
_PARTITION = re.compile(r"([^=]+)=(.*)")
_SHORT_TEXT = 128  # Bytes. Labels such as these repeat a great deal in genuine tables.
_BYTES_PER_PROBE = 2**25


def read_parquet(file: IO[bytes], notes: list[str]) -> tuple[Row, Iterator[pa.Table]]:
    """The names of the columns, and the rows."""
    # By default, Spark's timestamps are read as nanoseconds, which wrap around after 2262.
    opened = partial(
        pq.ParquetFile, file, pre_buffer=False, buffer_size=2**16, coerce_int96_timestamp_unit="us"
    )
    parquet, path = opened(), Path(file.name)
    _check_repeats(path, parquet, partial(opened, metadata=parquet.metadata))
    schema = parquet.schema_arrow
    kept = [i for i, name in enumerate(schema.names) if not _UNNAMED_INDEX.fullmatch(name)]
    if any(_UNNAMED_INDEX.fullmatch(f.name) and not pa.types.is_integer(f.type) for f in schema):
        notes.append("Skipped the frame's index, which has no name.")
    keys = {name: key for name, key in _partition(path).items() if name not in schema.names}
    notes.extend(f"Took the column {name!r} from the name of a folder." for name in keys)
    names = [*(schema.names[position] for position in kept), *keys]

    def block(batch: pa.RecordBatch) -> pa.Table:
        own = [_simplified(batch[position]) for position in kept]
        return pa.table([*own, *(pa.repeat(key, len(batch)) for key in keys.values())], names=names)

    return names, map(block, parquet.iter_batches())


def _partition(path: Path) -> dict[str, pa.Scalar]:
    """Spark, Hive and pandas move a column out of the files, into folders such as `year=2024`."""
    folders = (_PARTITION.fullmatch(folder.name) for folder in path.absolute().parents)
    keys = {unquote(found[1]): unquote(found[2]) for found in takewhile(bool, folders) if found}
    return {
        name: pa.scalar(None if key == "__HIVE_DEFAULT_PARTITION__" else key, pa.large_string())
        for name, key in reversed(keys.items())
    }


def _simplified(values: pa.Array) -> pa.Array:
    """Times of day as the time since midnight, and decimals as floats.

    Whole decimals stay text, as they may be IDs with more digits than a float keeps.
    """
    if pa.types.is_time(values.type):
        return values.cast(pa.time64("ns")).view(pa.duration("ns"))
    if not pa.types.is_decimal(values.type):
        return values
    text = values.cast(pa.large_string())  # A direct cast is not correctly rounded.
    return text.cast(pa.float64()) if values.type.scale else text


def _check_repeats(
    path: Path, parquet: pq.ParquetFile, opened: Callable[..., pq.ParquetFile]
) -> None:
    """Refuse long texts whose copies outgrow the file. The dictionaries seldom leave a doubt."""
    allowed = bombs.memory_allowed(path)
    groups = list(map(parquet.metadata.row_group, range(parquet.num_row_groups)))
    texts = [i for i, leaf in enumerate(parquet.schema) if "BYTE_ARRAY" in leaf.physical_type]
    chunks = {position: [group.column(position) for group in groups] for position in texts}
    if sum(chunk.total_uncompressed_size for own in chunks.values() for chunk in own) > allowed:
        raise bombs.too_packed(path, "save it without compression")
    coded = [i for i in texts if not any("DELTA" in str(chunk.encodings) for chunk in chunks[i])]
    dictionaries, doubtful = opened(read_dictionary=coded), []
    for number, own in enumerate(zip(*chunks.values(), strict=True)):
        paths = [chunk.path_in_schema for chunk in own]
        for first in islice(dictionaries.iter_batches(1, [number], paths), 1):
            longest = zip(first.column_names, map(_longest, first.columns), strict=True)
            if long := {name: size for name, size in longest if size > _SHORT_TEXT}:
                most = sum(long.values()) * max(chunk.num_values for chunk in own)
                doubtful.append((number, list(long), most))
    if sum(most for *_, most in doubtful) <= allowed:
        return
    for number, names, most in doubtful:
        rows = groups[number].num_rows
        if most // rows > allowed:
            raise bombs.too_packed(path, "leave out the column of long lists")
        for batch in parquet.iter_batches(1 + _BYTES_PER_PROBE * rows // most, [number], names):
            if (allowed := allowed - sum(map(_size, batch.columns))) < 0:
                raise bombs.too_packed(path, "leave out the column that repeats a long text")


def _longest(values: pa.Array) -> int:
    """The bytes of the longest text in one row's `values`, or in their dictionaries."""
    if pa.types.is_struct(values.type):
        return max(map(_longest, values.flatten()))
    if pa.types.is_nested(values.type):
        return _longest(values.values)
    if pa.types.is_dictionary(values.type):
        return int(pc.max(pc.binary_length(values.dictionary)).as_py() or 0)
    return int(values.nbytes)


def _size(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    return int(values.nbytes)
