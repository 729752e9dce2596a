"""HDF5 files as plain arrays and text. Nothing outside the file is ever read.

h5py writes them, but pyfive, in pure Python, reads them: one wrong byte can make the HDF5 library
loop for ever or crash the process.
"""

import io
import math
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

SIGNATURE = b"\x89HDF\r\n\x1a\n"
MAX_PATH = 4096

_DAMAGED = "It is damaged: it describes more than the file holds."

# From the HDF5 file format specification.
_CONTIGUOUS, _NO_ADDRESS = 1, 2**64 - 1
_ATTRIBUTE, _VARIABLE_LENGTH, _STRING = 12, 9, 1


@dataclass
class Contents:
    """Arrays by their path, and each group's attributes by its path. The root is ""."""

    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    groups: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(array.size for array in self.arrays.values())


def encode(contents: Contents) -> bytes:
    import h5py

    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        for path, attributes in contents.groups.items():
            _require_short(path)
            file.require_group(path or "/").attrs.update(attributes)
        for path, array in contents.arrays.items():
            file[path] = array
    return buffer.getvalue()


def decode(data: bytes, attributes: tuple[str, ...]) -> Contents:
    """Read all the arrays, and those attributes whose names start as one of `attributes` does."""
    from pyfive import Dataset, File
    from pyfive.dataobjects import DataObjects, DatasetID
    from pyfive.misc_low_level import SuperBlock

    contents, file = Contents(), _BoundedReader(data)
    root, heaps, seen, room = File(file), dict[int, Any](), set(), len(data)
    pending = [("", SuperBlock(file, 0).offset_to_dataobjects)]
    while pending:
        path, address = pending.pop()
        header = DataObjects(file, address, global_heaps=heaps)
        if header.is_dataset:
            _checked_attributes(header, ("",))  # pyfive reads them all as it opens an array.
            dataset = Dataset(path, DatasetID(header, noindex=True), root)
            contents.arrays[path] = _array(path, dataset, room)
            room -= contents.arrays[path].nbytes
            continue
        if address in seen:
            raise ValueError(f"The group {path!r} is a link to another group.")
        _require_short(path)
        seen.add(address)
        found = map(header.unpack_attribute, _checked_attributes(header, attributes))
        contents.groups[path] = {name: _text(value, file) for name, value in found}
        for name, target in header.get_links().items():
            if isinstance(target, str):
                raise ValueError(f"{name!r} is a link, and links are never followed.")
            pending.append((join(path, name), target))
    return contents


def join(*parts: object) -> str:
    return "/".join(str(part) for part in parts if part != "")


def _require_short(path: str) -> None:
    if len(path) > MAX_PATH:
        raise ValueError(f"Expected paths of up to {MAX_PATH:,} characters: {path[:60]!r}...")


class _BoundedReader(io.BytesIO):
    """A file that can be read only a few times over, so that no loop in its structure lasts."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._left = 8 * len(data)

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.spend(len(data))
        return data

    def spend(self, size: int) -> None:
        self._left -= max(size, 16)
        if self._left < 0:
            raise ValueError(_DAMAGED)


def _array(path: str, dataset: Any, room: int) -> NDArray[Any]:
    if dataset.dtype.kind not in "biuf" or dataset.id.layout_class > _CONTIGUOUS:
        raise ValueError(f"Expected {path!r} to hold uncompressed numbers, in one piece.")
    if not (size := math.prod(dataset.shape) * dataset.dtype.itemsize):
        return np.empty(dataset.shape, dataset.dtype)
    if size > room:
        raise ValueError(f"{path!r} claims the shape {dataset.shape}: more than the file holds.")
    if dataset.id.layout_class == _CONTIGUOUS and dataset.id.data_offset == _NO_ADDRESS:
        raise ValueError(f"{path!r} has no values, or keeps them outside the file.")
    return np.asarray(dataset[()]).reshape(dataset.shape)


def _checked_attributes(header: Any, wanted: tuple[str, ...]) -> list[int]:
    """Find these attributes. pyfive makes room for as many values as one claims, so check that."""
    from pyfive.dataobjects import determine_data_shape

    data, offsets = header.msg_data, []
    for message in header.find_msg_type(_ATTRIBUTE):
        start = message["offset_to_message"]
        version, name_size, type_size = struct.unpack_from("<BxHH", data, start)
        name_at, padding = (start + 8, 8) if version == 1 else (start + 9, 1)
        if not data[name_at : name_at + name_size].decode(errors="replace").startswith(wanted):
            continue
        type_at = name_at + name_size + -name_size % padding
        shape, _ = determine_data_shape(data, type_at + type_size + -type_size % padding)
        if math.prod(shape or ()) > message["size"]:
            raise ValueError(_DAMAGED)
        if data[type_at] % 16 == _VARIABLE_LENGTH and data[type_at + 1] % 16 != _STRING:
            raise ValueError("Expected attributes to hold text or numbers, and not sequences.")
        offsets.append(start)
    return offsets


def _text(value: Any, file: _BoundedReader) -> Any:
    if isinstance(value, np.ndarray):
        return [_text(item, file) for item in value]
    if not isinstance(value, bytes):
        return value
    file.spend(len(value))  # Many strings may share one text.
    return value.decode()
