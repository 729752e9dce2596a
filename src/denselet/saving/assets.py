"""The files that `save_assets` writes, kept under `assets/` in a `.keras` file."""

from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from denselet._hooks import overrides
from denselet.saving.archive import MAX_MEMBERS

_ROOT = "assets/"
MAX_DEPTH = 100

Parts = Iterable[tuple[str, Any]]  # Each with its path in the model.


def gather(parts: Parts) -> dict[str, bytes]:
    """Give each part a folder to fill, and return the members for the archive."""
    if not (writers := [(path, part) for path, part in parts if overrides(part, "save_assets")]):
        return {}
    with TemporaryDirectory() as root:
        for path, part in writers:
            (folder := _inside(root, path)).mkdir(parents=True, exist_ok=True)
            part.save_assets(str(folder))
        files = (file for file in sorted(Path(root).rglob("*")) if file.is_file())
        paths = _paths(root, [file.relative_to(root).as_posix() for file in files])
        return {_ROOT + name: file.read_bytes() for name, file in paths.items()}


def among(members: Mapping[str, bytes]) -> dict[str, bytes]:
    files = (name for name in members if name.startswith(_ROOT) and not name.endswith("/"))
    return {name.removeprefix(_ROOT): members[name] for name in files}


def extract(assets: Mapping[str, bytes], root: str) -> None:
    """Write plain files only, so that no link can lead a later one out of `root`."""
    for name, file in _paths(root, assets).items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(assets[name])


def folder_of(root: str, path: str) -> str | None:
    """As in Keras, a part that saved no file gets None."""
    return str(folder) if (folder := _inside(root, path)).is_dir() else None


def _paths(root: str, names: Iterable[str]) -> dict[str, Path]:
    """Check all the names, when saving as when loading, before any is used."""
    paths = {name: _inside(root, name) for name in names}
    folders: set[Path] = set()
    for file in paths.values():
        folders.update(file.relative_to(root).parents)
        if len(folders) > MAX_MEMBERS:
            raise ValueError(f"Expected assets in up to {MAX_MEMBERS:,} folders, but got more.")
    return paths


def _inside(root: str, name: str) -> Path:
    # Windows has the most ways out of a folder, and a file must load alike everywhere.
    strictest = PureWindowsPath(name)
    if strictest.anchor or any(not part.strip(". ") or ":" in part[:2] for part in strictest.parts):
        raise ValueError(f"Expected the name of an asset to stay in its folder, but got {name!r}.")
    if len(strictest.parts) > MAX_DEPTH:
        raise ValueError(f"Expected assets up to {MAX_DEPTH} folders deep: {name[:60]!r}...")
    return Path(root, *strictest.parts)
