"""Write files so that a kill or a full disk leaves the earlier version whole."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str], durable: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if all goes well."""
    final = Path(path).resolve()
    draft = final.with_name(f".{secrets.token_hex(4)}-{final.name[-50:]}")  # Names have a limit.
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
