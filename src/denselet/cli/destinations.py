"""Check where a command will write, before it does any work."""

import tempfile
from collections.abc import Iterable
from pathlib import Path


def check_destination(path: Path, inputs: Iterable[Path | None], option: str = "--out") -> None:
    """Refuse a path that cannot be written or is one of `inputs`. Nothing is created."""
    advice = f"Choose another {option}."
    if path.is_dir():
        raise ValueError(f"Cannot write the file {path}, as a folder has that name.")
    if path.exists() and any(file and file.exists() and path.samefile(file) for file in inputs):
        raise ValueError(f"{path} is an input of this command. {advice}")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}. {advice}") from error
