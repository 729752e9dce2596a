"""Change the learning rate between epochs."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from denselet.callbacks.callback import Callback, Logs, Reporter
from denselet.callbacks.monitor import MonitorCallback


class LearningRateScheduler(Reporter):
    """Start each epoch at the rate `schedule(epoch, rate)`, or `schedule(epoch)`."""

    def __init__(self, schedule: Callable[..., Any], verbose: int = 0) -> None:
        self.schedule, self.verbose = schedule, verbose
        try:
            inspect.signature(schedule).bind(0, 0.0)
            self._takes_rate = True
        except TypeError:
            self._takes_rate = False

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        rate = self.schedule(epoch, _rate(self)) if self._takes_rate else self.schedule(epoch)
        if rate is None:
            raise ValueError("Expected the schedule to return a learning rate, but got None.")
        self.model.optimizer.learning_rate = rate
        self.say(f"Epoch {epoch + 1}: setting the learning rate to {_rate(self):g}.")

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        _log_rate(self, logs)


class ReduceLROnPlateau(MonitorCallback, Reporter):
    """Lower the learning rate when a metric stops improving. Other arguments: `MonitorCallback`.

    Args:
        factor (float, default 0.1), min_lr (float, default 0): The rate's multiplier and floor.
        patience (int, default 10): How many epochs in a row may fail to improve.
        cooldown (int, default 0): How many epochs after each cut are not counted.
    """

    def __init__(
        self,
        monitor: str = "val_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 0,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0.0,
        epsilon: float | None = None,  # Keras 2's name for `min_delta`.
    ) -> None:
        super().__init__(monitor, mode, min_delta if epsilon is None else epsilon)
        if not 0 <= factor < 1:
            raise ValueError(f"Expected a `factor` from 0 to below 1, but got {factor}.")
        self.factor, self.patience, self.cooldown, self.min_lr = factor, patience, cooldown, min_lr
        self.verbose = verbose
        self.wait = self.cooldown_counter = 0

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self.wait = self.cooldown_counter = 0
        self.best = None

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        _log_rate(self, logs)
        if (value := self.get_monitor_value(logs)) is None:
            return
        self.cooldown_counter = max(self.cooldown_counter - 1, 0)
        if self._is_improvement(value, self.best):
            self.best, self.wait = value, 0
        elif not self.cooldown_counter:
            self.wait += 1
            if self.wait >= self.patience and _rate(self) > np.float32(self.min_lr):
                self.model.optimizer.learning_rate = max(_rate(self) * self.factor, self.min_lr)
                self.wait, self.cooldown_counter = 0, self.cooldown
                self.say(f"Epoch {epoch + 1}: reducing the learning rate to {_rate(self):g}.")


def _rate(callback: Callback) -> float:
    return float(callback.model.optimizer.learning_rate)


def _log_rate(callback: Callback, logs: Logs | None) -> None:
    if logs is not None:
        logs["learning_rate"] = _rate(callback)
