"""Write the history to a file as it is made."""

import csv
import os
from pathlib import Path
from typing import Any

import numpy as np

from denselet.callbacks.callback import Callback, Logs


class CSVLogger(Callback):
    """Write a row for each epoch to `filename` (str or path), with "NA" for unmeasured values."""

    def __init__(
        self, filename: str | os.PathLike[str], separator: str = ",", append: bool = False
    ) -> None:
        self.filename, self.sep, self.append = Path(filename), separator, append
        self.keys: list[str] = []

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self.keys = []
        self.filename.open("a" if self.append else "w").close()

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        logs = logs or {}
        if not self.keys:
            self.keys = sorted(logs)
            if not any(key.startswith("val_") for key in logs):  # A later epoch may validate.
                self.keys += [f"val_{key}" for key in self.keys]
        size = self.filename.stat().st_size
        try:
            with self.filename.open("a", newline="", encoding="utf-8") as file:
                writer = csv.writer(file, delimiter=self.sep)
                if not size:
                    writer.writerow(["epoch", *self.keys])
                writer.writerow([epoch, *(_cell(logs.get(key, "NA")) for key in self.keys)])
        except OSError as error:
            os.truncate(self.filename, size)  # A full disk must not leave half a row.
            raise OSError(error.errno, error.strerror, str(self.filename)) from None


def _cell(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value
