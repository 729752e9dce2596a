"""The folder that a training run writes: a model, its metrics and its report.

A run locks the folder and writes hidden drafts. Creating the `_COMMIT` file makes them the folder's
new contents, and whoever next holds the lock finishes moving them into place. The folder itself is
never swapped, as it may hold the user's files or be the working directory.
"""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from denselet._files import STDOUT, is_stream, writing
from denselet._outputs import OVERWRITE_ADVICE, check_output, is_report

MODEL, METRICS, REPORT = "model.denselet", "metrics.json", "report.html"
_FILES = (MODEL, METRICS, REPORT)
_LOCK, _COMMIT = ".denselet-lock", ".denselet-commit"
_LOCK_SECONDS = 0.5  # Enough for another command to finish moving files.


class RunFolder:
    """Write to each `draft` while the folder is `claimed`, and then `commit`."""

    def __init__(self, path: Path, with_report: bool = True, overwrite: bool = False) -> None:
        self.path, self.with_report, self.overwrite = path, with_report, overwrite
        self.journal = path / "search.journal"

    @contextmanager
    def claimed(self, inputs: Sequence[Path] = ()) -> Iterator[None]:
        """Keep other runs out. A folder that is in use or cannot take this run is refused."""
        if self.path == STDOUT:
            raise ValueError("A run needs a folder, not standard output. Choose another --out.")
        for file in self._replaced():
            check_output(file, inputs, overwrite=True)
        with self._locked():
            self._require_room()
            yield

    def draft(self, name: str) -> Path:
        return self.path / f".denselet-new-{name}"

    def write_metrics(self, text: str) -> None:
        with writing(self.draft(METRICS)) as file:
            file.write(f"{text}\n".encode())

    def commit(self) -> list[Path]:
        """Put the drafts in the place of the earlier run, and return their new paths."""
        names = [name for name in _FILES if self.draft(name).exists()]
        try:
            self._require_room()
        except ValueError as error:  # Something that takes no lock wrote here during training.
            spare = Path(tempfile.mkdtemp(prefix="run-", dir=self.path))
            for name in names:
                self.draft(name).replace(spare / name)
            raise ValueError(f"{error} This run was saved in {spare}.") from None
        for name in names:
            with suppress(FileNotFoundError):
                shutil.copymode(self.path / name, self.draft(name))
        (self.path / _COMMIT).touch()
        self._settle()
        return [self.path / name for name in names]

    def recover(self) -> None:
        """Finish the commit of a killed run. The model is whole even if that cannot be done."""
        if (self.path / _COMMIT).exists():
            with suppress(OSError, ValueError), self._locked():
                pass

    def _replaced(self) -> list[Path]:
        """Even a run with no report must not leave an earlier model's beside its own."""
        names = _FILES if self.with_report or self._has_report() else (MODEL, METRICS)
        return [self.path / name for name in names]

    def _has_report(self) -> bool:
        return is_report(self.path / REPORT, section="Verdict")

    def _require_room(self) -> None:
        for file in filter(Path.exists, self._replaced()):
            if is_stream(file) or file.is_dir():
                raise ValueError(f"{file} is not a regular file. Choose another --out.")
            if not self.overwrite:
                raise ValueError(f"{file} exists. {OVERWRITE_ADVICE}")

    def _settle(self) -> None:
        """Finish a commit, or else discard the drafts. It can resume after any step."""
        if (self.path / _COMMIT).exists():
            if self.draft(MODEL).exists():  # What describes the old model goes before it does.
                if self.draft(REPORT).exists() or self._has_report():
                    (self.path / REPORT).unlink(missing_ok=True)
                (self.path / METRICS).unlink(missing_ok=True)
            for name in _FILES:
                if self.draft(name).exists():
                    self.draft(name).replace(self.path / name)
            (self.path / _COMMIT).unlink()
        for name in _FILES:
            self.draft(name).unlink(missing_ok=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout  # Slow to import, and `--help` has no need of it.

        with ExitStack() as undo:
            for folder in reversed([self.path, *self.path.parents]):
                if not folder.exists():
                    folder.mkdir(exist_ok=True)
                    undo.callback(_tidy_away, folder)
            try:
                undo.enter_context(FileLock(self.path / _LOCK, timeout=_LOCK_SECONDS))
            except Timeout:
                raise ValueError(
                    f"Another run is writing to {self.path}. Choose another --out, or wait for it."
                ) from None
            # Deleted while still held, so that no one can lock a file that is about to vanish.
            undo.callback(_tidy_away, self.path / _LOCK)
            self._settle()
            try:
                yield
            finally:
                with suppress(OSError):  # The next holder of the lock tries again.
                    self._settle()


def _tidy_away(path: Path) -> None:
    """Delete a file or an empty folder, if the system allows."""
    with suppress(OSError):
        (path.rmdir if path.is_dir() else path.unlink)()


def model_path(given: Path) -> Path:
    """The model in a run's folder, or else the file that was given."""
    if not given.is_dir():
        return given
    RunFolder(given).recover()
    return given / MODEL


def usual_folder(table: Path) -> Path:
    """`NAME-model` for NAME.csv, for the folder NAME, and for a pattern within that folder."""
    while not table.exists() and re.search(r"[*?[]", str(table)):
        table = table.parent
    if table.is_dir():
        return Path(f"{table.resolve().name or 'root'}-model")
    return Path(f"{Path(table.name.removesuffix('.gz')).stem}-model")
