"""The record that `fit` returns."""

from typing import Any

from denselet import _legacy
from denselet.callbacks.callback import Callback, Logs


class History(Callback):
    """`history` lists the values of the loss and of each metric; `epoch` lists the epochs.

    `epochs_of` gives the epoch of each value, as `validation_freq` leaves some epochs without.
    `restored_epoch` is the one whose weights `EarlyStopping` went back to, if it did.
    """

    def __init__(self) -> None:
        self.history: dict[str, list[Any]] = _legacy.Logs()
        self.epoch: list[int] = []
        self.epochs_of: dict[str, list[int]] = {}
        self.restored_epoch: int | None = None

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self.epoch, self.restored_epoch = [], None
        self.model.history = self

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self.epoch.append(epoch)
        for name, value in (logs or {}).items():
            self.history.setdefault(name, []).append(value)
            self.epochs_of.setdefault(name, []).append(epoch)
