"""Keep compiled code, in memory and on disk, under a key that covers all it depends on."""

import hashlib
import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from denselet._files import replacing
from denselet.engine.cpu.target import Target, current

if TYPE_CHECKING:
    from denselet.engine.cpu.jit import Library

MAX_LOADED = 256
MAX_DISK_BYTES = 64 * 2**20
CHECKSUM_BYTES = 32

_loaded: OrderedDict[str, "Library"] = OrderedDict()
_lock = threading.RLock()
_held_for_fork = ExitStack()


def library(description: str, write_ir: Callable[[Target], str]) -> "Library":
    """Return the code for `description`. `write_ir` is called only on a cache miss."""
    target = current()
    key = hashlib.sha256(f"{_engine_version()}{target}{description}".encode()).hexdigest()
    with suppress(KeyError):  # Without the lock, which another thread may hold for a whole compile.
        _loaded.move_to_end(key)
        return _loaded[key]
    with _lock:
        from denselet.engine.cpu import jit  # Loading LLVM takes a while, so it waits until now.

        if key not in _loaded:
            object_code = _read(key)
            if object_code is None:
                object_code = jit.compile_object(write_ir(target), target)
                _write(key, object_code)
            _loaded[key] = jit.Library(object_code, target)
            if len(_loaded) > MAX_LOADED:
                _loaded.popitem(last=False)
        return _loaded[key]


def _folder() -> Path:
    """The cache holds code that will be run, so other users must not be able to write to it."""
    import platformdirs

    root = os.environ.get("DENSELET_CACHE_DIR") or platformdirs.user_cache_dir("denselet")
    user = os.getuid() if hasattr(os, "getuid") else None
    folder = Path(root, f"code-{user}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if user is not None and (status.st_uid != user or status.st_mode & 0o022):
        raise PermissionError(folder)
    return folder


def _read(key: str) -> bytes | None:
    with suppress(OSError):  # A cache that cannot be used only costs a compile.
        stored = (_folder() / key).read_bytes()
        checksum, object_code = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        if checksum == _checksum(key, object_code):
            return object_code
    return None


def _write(key: str, object_code: bytes) -> None:
    with suppress(OSError):
        folder = _folder()
        with replacing(folder / key, durable=False) as draft:
            draft.write_bytes(_checksum(key, object_code) + object_code)
        _trim(folder)


def _trim(folder: Path) -> None:
    """Delete the oldest files that do not fit."""
    files = [(entry.stat(), entry.path) for entry in os.scandir(folder)]
    room = MAX_DISK_BYTES
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
        room -= status.st_size
        if room < 0:
            os.unlink(path)


def _checksum(key: str, object_code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + object_code).digest()


@cache
def _engine_version() -> str:
    from denselet.engine.cpu import jit

    engine = Path(__file__).parents[1]
    sources = b"".join(map(Path.read_bytes, sorted(engine.rglob("*.py"))))
    return f"{jit.VERSION} {hashlib.sha256(sources).hexdigest()}"


def _hold_locks() -> None:
    """A child must not inherit a compile that is half done, nor a lock that another thread has."""
    _held_for_fork.enter_context(_lock)
    # Looking up an address and freeing code both take llvmlite's lock without this module's.
    if llvm_lock := getattr(sys.modules.get("denselet.engine.cpu.jit"), "LOCK", None):
        _held_for_fork.enter_context(llvm_lock)


def _release_locks() -> None:
    _held_for_fork.pop_all().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_hold_locks, after_in_parent=_release_locks, after_in_child=_release_locks
    )
