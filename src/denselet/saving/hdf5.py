"""HDF5 files as plain arrays and text. Nothing outside the file is ever read.

h5py writes them, but pyfive, in pure Python, reads them: one wrong byte can make the HDF5 library
loop for ever or crash the process.
"""

import io
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

SIGNATURE = b"\x89HDF\r\n\x1a\n"
MAX_PATH = 4096

_CONTIGUOUS, _NO_ADDRESS = 1, 2**64 - 1  # From the HDF5 file format specification.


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
    import pyfive

    contents, file = Contents(), _Rationed(data)
    pending, seen, room = [("", pyfive.File(file))], set(), len(data)
    while pending:
        path, item = pending.pop()
        if isinstance(item, pyfive.Dataset):
            contents.arrays[path] = _array(path, item, room)
            room -= contents.arrays[path].nbytes
            continue
        if item._dataobjects.offset in seen:
            raise ValueError(f"The group {path!r} is a link to another group.")
        _require_short(path)
        seen.add(item._dataobjects.offset)
        contents.groups[path] = _attributes(item, attributes, file) if attributes else {}
        for name, target in item._links.items():
            if isinstance(target, str):
                raise ValueError(f"{name!r} is a link, and links are never followed.")
            pending.append((join(path, name), item.get_lazy_view(name)))
    return contents


def join(*parts: object) -> str:
    return "/".join(str(part) for part in parts if part != "")


def _require_short(path: str) -> None:
    if len(path) > MAX_PATH:
        raise ValueError(f"Expected paths of up to {MAX_PATH:,} characters: {path[:60]!r}...")


class _Rationed(io.BytesIO):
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
            raise ValueError("It is damaged: it describes more than the file holds.")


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


def _attributes(group: Any, wanted: tuple[str, ...], file: _Rationed) -> dict[str, Any]:
    header = group._dataobjects
    unpack = header._attr_value

    def rationed(kind: Any, buffer: bytes, count: int, offset: int) -> Any:
        file.spend(8 * count)  # pyfive makes room for `count` strings before it looks for them.
        values = unpack(kind, buffer, count, offset)
        file.spend(sum(len(value) for value in values if isinstance(value, bytes)))
        return values

    header._attr_value = rationed
    return {name: _text(value) for name, value in group.attrs.items() if name.startswith(wanted)}


def _text(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [_text(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value
