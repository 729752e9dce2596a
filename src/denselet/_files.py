"""Write files so that a kill or a full disk leaves the earlier version whole.

Pipes and devices have no earlier version, and are written into.
"""

import errno
import os
import platform
import re
import secrets
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

STDOUT = Path("-")
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")
_reserved_stdout: list[TextIO] = []


def is_stdout(path: Path) -> bool:
    """Whether `path` is `-`, or another name of where standard output goes."""
    with suppress(OSError):
        if path not in (STDOUT, Path(os.devnull)):
            ours = os.fstat(1)  # Windows gives pipes and devices no inode to tell them apart by.
            return bool(ours.st_ino) and os.path.samestat(path.stat(), ours)
    return path == STDOUT


def is_stream(path: Path) -> bool:
    """Whether `path` is `-`, a pipe, a device, or a descriptor such as /dev/stdout."""
    if path == STDOUT or _DESCRIPTOR.fullmatch(str(path)):
        return True
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def reserving_stdout(path: Path | None) -> Iterator[None]:
    """If an output at `path` goes to standard output, print all else to standard error."""
    if path is None or not is_stdout(path):
        yield
        return
    if sys.stdout is None:
        raise ValueError("Standard output is closed. Write to a file.")
    _reserved_stdout.append(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _reserved_stdout.pop()


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """Open standard output, or else what `replacing` yields, in a folder made if need be."""
    if is_stdout(path):
        stdout = (_reserved_stdout or [sys.stdout])[0]
        stdout.flush()
        yield stdout.buffer
        stdout.flush()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("ab") as file:  # The shell's `>>` must not truncate.
        yield file


@contextmanager
def replacing(path: str | os.PathLike[str], durable: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if all goes well."""
    if is_stream(Path(path).absolute()):
        yield Path(path)
        return
    final = Path(path).resolve()
    name = final.name[-50:]  # Names have a limit.
    _clear_abandoned_drafts(final.parent, name)
    draft = final.with_name(f".{_machine()}-{os.getpid()}-{secrets.token_hex(4)}-{name}")
    try:
        yield draft
        if durable:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        if final.exists():
            draft.chmod(final.stat().st_mode)
        draft.replace(final)
    except OSError as error:
        # A full disk names no file, and the draft's name means nothing to the user.
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename
        if error.errno and (is_full or error.filename == str(draft)):
            raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def _clear_abandoned_drafts(folder: Path, name: str) -> None:
    """Delete what killed writers left. A draft's name says which process was writing it."""
    pattern = re.compile(rf"\.{_machine()}-(\d{{1,9}})-[0-9a-f]{{8}}-{re.escape(name)}")
    with suppress(OSError):  # Tidying is no reason to fail a write.
        for draft in filter(None, map(pattern.fullmatch, os.listdir(folder))):
            if _has_ended(int(draft[1])):
                (folder / draft[0]).unlink(missing_ok=True)


def _machine() -> str:
    """A folder may be shared with other machines, whose processes we cannot see."""
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"


def _has_ended(process: int) -> bool:
    try:
        if os.name == "posix":  # On Windows, signal 0 is Ctrl-C.
            os.kill(process, 0)
    except OSError as error:
        return error.errno == errno.ESRCH
    return False
