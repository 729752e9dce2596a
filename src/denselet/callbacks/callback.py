"""The base class of every callback."""

from collections.abc import Callable
from typing import Any

from denselet.callbacks.screen import show

Logs = dict[str, Any]
Hook = Callable[..., object]


class Callback:
    """Subclass this and override the hooks you need; the others cost nothing.

    Hooks can use `self.model`, and `self.params` with its `verbose`, `epochs` and `steps`.
    Setting `self.model.stop_training = True` ends `fit`. Epochs and batches count from 0.
    A batch hook brings the engine back to Python after every batch, which is much slower.
    """

    # Defaults live on the class because many subclasses never call `super().__init__()`.
    model: Any = None
    params: Any = None

    def set_model(self, model: Any) -> None:
        """Receive the model, before any hook is called."""
        self.model = model

    def set_params(self, params: dict[str, Any]) -> None:
        """Receive the run's settings, before any hook is called."""
        self.params = params

    def on_train_begin(self, logs: Logs | None = None) -> None:
        """Called when `fit` starts."""

    def on_train_end(self, logs: Logs | None = None) -> None:
        """Called when `fit` ends, with the last epoch's results."""

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        """Called before each epoch."""

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        """Called after each epoch and its validation. Keys added to `logs` reach the history."""

    def on_train_batch_begin(self, batch: int, logs: Logs | None = None) -> None:
        """Called before each training batch."""
        self.on_batch_begin(batch, logs)

    def on_train_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        """Called after each training batch, with the epoch's results so far."""
        self.on_batch_end(batch, logs)

    def on_batch_begin(self, batch: int, logs: Logs | None = None) -> None:
        """The older name of `on_train_batch_begin`."""

    def on_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        """The older name of `on_train_batch_end`."""

    def on_test_begin(self, logs: Logs | None = None) -> None:
        """Called when `evaluate` or a validation starts."""

    def on_test_end(self, logs: Logs | None = None) -> None:
        """Called when `evaluate` or a validation ends, with its results."""

    def on_test_batch_begin(self, batch: int, logs: Logs | None = None) -> None:
        """Called before each batch of `evaluate` or a validation."""

    def on_test_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        """Called after each batch of `evaluate` or a validation, with the results so far."""

    def on_predict_begin(self, logs: Logs | None = None) -> None:
        """Called when `predict` starts."""

    def on_predict_end(self, logs: Logs | None = None) -> None:
        """Called when `predict` ends."""

    def on_predict_batch_begin(self, batch: int, logs: Logs | None = None) -> None:
        """Called before each batch of `predict`."""

    def on_predict_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        """Called after each batch of `predict`."""


class Reporter(Callback):
    """A built-in callback that, if `verbose`, says what it does between epochs."""

    verbose = 0

    def say(self, line: str) -> None:
        if self.verbose:
            show(line + "\n")


HOOKS = {name for name in vars(Callback) if name.startswith("on_")}


class LambdaCallback(Callback):
    """A callback made of functions, each passed under the name of its hook."""

    def __init__(
        self,
        on_epoch_begin: Hook | None = None,
        on_epoch_end: Hook | None = None,
        **hooks: Hook | None,
    ) -> None:
        hooks |= {"on_epoch_begin": on_epoch_begin, "on_epoch_end": on_epoch_end}
        if unknown := sorted(hooks.keys() - HOOKS):
            raise TypeError(f"Expected hooks among {sorted(HOOKS)}, but got {unknown}.")
        vars(self).update({name: hook for name, hook in hooks.items() if hook})
