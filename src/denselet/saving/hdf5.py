"""HDF5 files as plain arrays and text. Nothing outside the file is ever read."""

import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

SIGNATURE = b"\x89HDF\r\n\x1a\n"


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
            file.require_group(path or "/").attrs.update(attributes)
        for path, array in contents.arrays.items():
            file[path] = array
    return buffer.getvalue()


def decode(data: bytes, attributes: tuple[str, ...]) -> Contents:
    """Read all the arrays, and those attributes whose names start as one of `attributes` does."""
    import h5py

    contents, room = Contents(), len(data)
    with h5py.File(io.BytesIO(data), "r") as file:
        pending, seen = [("", file["/"])], set()
        while pending:
            path, item = pending.pop()
            if isinstance(item, h5py.Dataset):
                _require_plain(path, item, room)
                room -= item.nbytes
                contents.arrays[path] = np.asarray(item)
                continue
            if item.id in seen:
                raise ValueError(f"The group {path!r} is a link to another group.")
            seen.add(item.id)
            wanted = (name for name in item.attrs if name.startswith(attributes))
            contents.groups[path] = {name: _text(item.attrs[name]) for name in wanted}
            for name in item:
                if not isinstance(item.get(name, getlink=True), h5py.HardLink):
                    raise ValueError(f"{name!r} is a link, and links are never followed.")
                pending.append((join(path, name), item[name]))
    return contents


def join(*parts: object) -> str:
    return "/".join(str(part) for part in parts if part != "")


def _require_plain(path: str, dataset: Any, room: int) -> None:
    if dataset.external or dataset.is_virtual:
        raise ValueError(f"{path!r} is stored outside the file, which is never read.")
    # A filter can make HDF5 load a plug-in, and hides how much there is to unpack.
    if dataset.dtype.kind not in "biuf" or dataset.id.get_create_plist().get_nfilters():
        raise ValueError(f"Expected {path!r} to hold uncompressed numbers.")
    if dataset.nbytes > min(room, dataset.id.get_storage_size()):
        raise ValueError(f"{path!r} claims the shape {dataset.shape}: more than the file holds.")


def _text(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [_text(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value
