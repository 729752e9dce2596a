"""Stop training once it no longer helps."""

import math

import numpy as np

from denselet.callbacks.callback import Callback, Logs, Reporter
from denselet.callbacks.monitor import MonitorCallback


class EarlyStopping(MonitorCallback, Reporter):
    """End `fit` when a metric stops improving. Other arguments: see `MonitorCallback`.

    Args:
        patience (int, default 0): How many epochs in a row may fail to improve.
        baseline (float, default None): What an improvement must also beat to renew the patience.
        restore_best_weights (bool, default False): End every `fit` with the best epoch's weights.
        start_from_epoch (int, default 0): How many epochs of warm-up to ignore.
    """

    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
        start_from_epoch: int = 0,
    ) -> None:
        super().__init__(monitor, mode, min_delta)
        if patience < 0:
            raise ValueError(f"Expected `patience` to be 0 or more, but got {patience}.")
        self.patience = patience
        self.verbose = verbose
        self.baseline = baseline
        self.restore_best_weights = restore_best_weights
        self.start_from_epoch = start_from_epoch
        self._reset()

    def _reset(self) -> None:
        self.wait = 0
        self.stopped_epoch = 0
        self.best = None
        self.best_epoch = 0
        self.best_weights: list[np.ndarray] | None = None

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self._reset()

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        value = self.get_monitor_value(logs)
        if value is None or epoch < self.start_from_epoch:
            return
        self.wait += 1
        if self._is_improvement(value, self.best):
            self.best, self.best_epoch = value, epoch
            if self.restore_best_weights:
                self.best_weights = self.model.get_weights()
            if self._is_improvement(value, self.baseline):
                self.wait = 0
        elif self.wait >= self.patience:
            self.stopped_epoch = epoch
            self.model.stop_training = True

    def on_train_end(self, logs: Logs | None = None) -> None:
        if self.stopped_epoch:
            self.say(f"Epoch {self.stopped_epoch + 1}: early stopping")
        if self.best_weights is not None:
            self.say(f"Restoring the weights of the best epoch: {self.best_epoch + 1}.")
            self.model.set_weights(self.best_weights)
            if history := getattr(self.model, "history", None):
                history.restored_epoch = self.best_epoch


class TerminateOnNaN(Callback):
    """End `fit` when the loss is not finite. `fit` does so anyway, so no batch is watched."""

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        if logs and not math.isfinite(logs["loss"]):
            self.model.stop_training = True
