"""Save the model while it trains."""

import os
from pathlib import Path

from denselet import _legacy
from denselet.callbacks.callback import Logs, Reporter
from denselet.callbacks.monitor import MonitorCallback


class ModelCheckpoint(MonitorCallback, Reporter):
    """Save the model at intervals, or when it is the best. Other arguments: `MonitorCallback`.

    Args:
        filepath (str or path): May hold fields such as `{epoch:02d}` and `{val_loss:.2f}`.
        save_best_only (bool, default False): Save when `monitor` beats its best of any `fit`.
        save_weights_only (bool, default False): Call `save_weights` and not `save`.
        save_freq ("epoch" or int, default "epoch"): An int counts batches.
        initial_value_threshold (float, default None): A value that the first best must beat.
        period (int, default 1): Keras 2's number of epochs between saves.
    """

    def __init__(
        self,
        filepath: str | os.PathLike[str],
        monitor: str = "val_loss",
        verbose: int = 0,
        save_best_only: bool = False,
        save_weights_only: bool = False,
        mode: str = "auto",
        save_freq: int | str = "epoch",
        initial_value_threshold: float | None = None,
        period: int = 1,
    ) -> None:
        super().__init__(monitor, mode)
        interval = period if save_freq == "epoch" else save_freq
        if not isinstance(interval, int) or interval < 1:
            raise ValueError(
                f"Expected `save_freq` or `period` as a count of 1 or more, but got {interval!r}."
            )
        self.filepath, self.save_freq, self.period = os.fspath(filepath), save_freq, period
        self.verbose = verbose
        self.save_best_only, self.save_weights_only = save_best_only, save_weights_only
        self.best = initial_value_threshold
        self._interval, self._waited, self._epoch = interval, 0, 0
        if save_freq != "epoch":  # Only then need training stop after every batch.
            vars(self)["on_train_batch_end"] = self._after_batch

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self._epoch = epoch + 1

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self._epoch = epoch + 1
        if self.save_freq == "epoch":
            self._save_if_due(logs)

    def _after_batch(self, batch: int, logs: Logs | None = None) -> None:
        self._save_if_due(logs, batch=batch + 1)

    def _save_if_due(self, logs: Logs | None, **fields: int) -> None:
        self._waited = (self._waited + 1) % self._interval
        if self._waited or (self.save_best_only and not self._is_best(logs)):
            return
        path = self._path(_legacy.Logs(logs or {}, epoch=self._epoch, **fields))
        self.say(f"Epoch {self._epoch}: saving model to {path}")
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        (self.model.save_weights if self.save_weights_only else self.model.save)(path)

    def _is_best(self, logs: Logs | None) -> bool:
        value = self.get_monitor_value(logs)
        if value is None:
            return self.best is None  # An unmeasured model never replaces a measured one.
        if not self._is_improvement(value, self.best):
            self.say(f"Epoch {self._epoch}: {self.monitor} did not improve from {self.best}")
            return False
        self.say(f"Epoch {self._epoch}: {self.monitor} improved to {value:.5f}")
        self.best = value
        return True

    def _path(self, fields: Logs) -> str:
        try:
            return self.filepath.format_map(fields)
        except KeyError as error:
            raise KeyError(
                f"The path {self.filepath!r} asks for {error}, but there are only {list(fields)}."
            ) from None
