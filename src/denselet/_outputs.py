"""Decide whether an output may be written to a path, before any work is done."""

import json
import os
import stat
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from denselet._files import STDOUT, is_stdout, is_stream

OVERWRITE_ADVICE = "Choose another --out, or pass --overwrite."
_LARGEST_REPORT = 2**27
_REPORT_MARK = b"<footer>Written by Denselet "


def check_output(
    path: Path,
    inputs: Iterable[Path] = (),
    overwrite: bool = False,
    is_earlier: Callable[[Path], bool] = lambda path: False,
    kind: str = "an earlier output",
    advice: str = OVERWRITE_ADVICE,
) -> None:
    """Refuse a path that cannot be written, or whose contents would be lost. Nothing is created.

    `is_earlier` tells whether a file is an earlier output of this `kind`. Other files need
    `overwrite`. Folders, read-only files and `inputs` are refused even then.
    """
    if path != STDOUT and path.is_dir():
        raise ValueError(f"Cannot write the file {path}, as a folder has that name.")
    exists = path != STDOUT and path.exists()
    for file in filter(Path.is_file, inputs):
        if (exists and path.samefile(file)) or (path == STDOUT and is_stdout(file)):
            raise ValueError(f"{file} is an input of this command. Write to another file.")
    if is_stdout(path):
        return
    if exists:
        found = path.stat()
        # The superuser may write anything, so the file's own mode counts too.
        if not (found.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise ValueError(f"{path} is read-only. Write to another file, or make it writable.")
        if stat.S_ISBLK(found.st_mode) and not overwrite:
            raise ValueError(f"{path} is a disk, whose contents would be lost. {advice}")
        if is_stream(path):
            return
        if found.st_size and not overwrite and not is_earlier(path):
            raise ValueError(f"{path} exists, and is not plainly {kind}. {advice}")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error


def to_json(record: dict[str, Any]) -> str:
    return json.dumps(record, indent=2, allow_nan=False, default=str)


def first_bytes(path: Path, count: int) -> bytes:
    """The start of a file, or nothing if it cannot be read."""
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError:
        return b""


def is_report(path: Path, section: str = "") -> bool:
    """Whether Denselet wrote this page, with the `section` of that title if one is named."""
    page = first_bytes(path, _LARGEST_REPORT) if path.is_file() else b""
    return _REPORT_MARK in page and (not section or f"<h2>{section}</h2>".encode() in page)
