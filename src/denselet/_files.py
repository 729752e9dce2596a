"""Write files so that a kill or a full disk leaves the earlier version whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str], durable: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if all goes well."""
    final = Path(path).resolve()
    draft = final.with_name(f".{secrets.token_hex(4)}-{final.name}")
    try:
        yield draft
        if durable:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        if final.exists():
            draft.chmod(final.stat().st_mode)
        draft.replace(final)
    finally:
        draft.unlink(missing_ok=True)
