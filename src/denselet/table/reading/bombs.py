"""Refuse a small file that would unpack to a huge one."""

import gzip
import io
import zipfile
from contextlib import suppress
from pathlib import Path

MAX_EXPANSION = 512  # Tables shrink some tenfold, and one repeated line a thousandfold.
_ALWAYS_ALLOWED_BYTES = 2**27
_ALWAYS_ALLOWED_MEMORY = 2**29


def check_gzip(path: Path) -> None:
    """Judge by the start of the file, as only unpacking all of it would tell its size."""
    with path.open("rb") as file:
        start = file.read(_ALWAYS_ALLOWED_BYTES // MAX_EXPANSION)
    with suppress(EOFError), gzip.open(io.BytesIO(start)) as unpacked:
        if unpacked.seek(_ALWAYS_ALLOWED_BYTES + 1) > _ALWAYS_ALLOWED_BYTES:
            raise too_packed(path, "unpack it first")


def check_workbook(path: Path) -> None:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as book:  # An .xls is no zip.
        size = sum(member.file_size for member in book.infolist())
        if size > max(MAX_EXPANSION * path.stat().st_size, _ALWAYS_ALLOWED_BYTES):
            raise too_packed(path, "save it as CSV")


def memory_allowed(path: Path) -> int:
    """In bytes, for a format that stores a repeated text once, and an empty cell not at all."""
    return max(MAX_EXPANSION * path.stat().st_size, _ALWAYS_ALLOWED_MEMORY)


def too_packed(path: Path, advice: str) -> ValueError:
    return ValueError(
        f"A table may unpack to {MAX_EXPANSION} times its size, but {path.name} grows more; "
        f"if it is genuine, {advice}."
    )
