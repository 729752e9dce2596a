"""Zip files of named bytes: written whole or not at all, and read under limits."""

import io
import os
import zipfile
from collections.abc import Iterator, Mapping, Sized
from contextlib import contextmanager
from pathlib import Path

from denselet._files import replacing

FilePath = str | os.PathLike[str]

MAX_BYTES = 2**32
MAX_MEMBERS = 10_000
MAX_EXPANSION = 100  # Trained weights hardly compress, while a zip bomb grows a thousandfold.
_ALWAYS_ALLOWED_BYTES = 2**24


def write(path: FilePath, members: Mapping[str, bytes]) -> None:
    write_bytes(path, pack(members))


def read(path: FilePath) -> dict[str, bytes]:
    data = read_bytes(path)
    with loading(path):
        return unpack(data)


def pack(members: Mapping[str, bytes]) -> bytes:
    """Equal members give equal bytes, as no time is recorded."""
    _require_few(members)
    _require_within_limit("the model", sum(map(len, members.values())))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def unpack(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        _require_few(members)
        allowed = min(max(MAX_EXPANSION * len(data), _ALWAYS_ALLOWED_BYTES), MAX_BYTES)
        if (size := unpacked_size(data)) > allowed:
            raise ValueError(f"It would unpack to {size:,} bytes, past the limit of {allowed:,}.")
        return {member.filename: _extract(archive, member) for member in members}


def unpacked_size(data: bytes) -> int:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(member.file_size for member in archive.infolist())


def write_bytes(path: FilePath, data: bytes) -> None:
    _require_within_limit(path, len(data))
    with replacing(path) as draft:
        draft.write_bytes(data)


def read_bytes(path: FilePath) -> bytes:
    _require_within_limit(path, size := Path(path).stat().st_size)
    with open(path, "rb") as file:
        return file.read(size)


@contextmanager
def loading(source: object) -> Iterator[None]:
    """Turn whatever a bad file causes into one `ValueError` that names it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot load {source}. {error}") from error
    except Exception as error:  # Parsers and constructors raise anything on a broken promise.
        raise ValueError(
            f"Cannot load {source}. It is cut short, damaged or not a saved model "
            f"({type(error).__name__}: {error})."
        ) from error


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # Python can stop only deflate at the declared size, and only when asked for that much.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"Expected {member.filename!r} to be stored or deflated.")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _require_few(members: Sized) -> None:
    if len(members) > MAX_MEMBERS:
        raise ValueError(f"Expected up to {MAX_MEMBERS:,} members, but got {len(members):,}.")


def _require_within_limit(path: FilePath, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"A file may hold {MAX_BYTES:,} bytes, but {path} takes {size:,}.")
