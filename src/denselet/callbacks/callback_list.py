"""Hands each event of a run to the callbacks that listen for it, and to no others."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, Self, TypeVar

from denselet._hooks import is_builtin
from denselet.callbacks.callback import HOOKS, Callback, Logs, Reporter
from denselet.callbacks.history import History
from denselet.callbacks.progbar_logger import ProgbarLogger

Added = TypeVar("Added", bound=Callback)

_OLDER_NAMES = {"on_train_batch_begin": "on_batch_begin", "on_train_batch_end": "on_batch_end"}


class CallbackList:
    """The callbacks of one run, followed by a `History` and the progress display.

    `epochs` is None for a stand-alone `evaluate` or `predict`. Run inside `with`, so that the
    display's last lines are written even after an error or Ctrl-C.
    """

    def __init__(
        self,
        callbacks: Any = None,
        model: Any = None,
        verbose: int | str = 0,
        epochs: int | None = None,
        steps: int | None = None,
    ) -> None:
        if verbose != "auto" and isinstance(verbose, str):
            raise ValueError(f"Expected `verbose` to be 'auto', 0, 1 or 2, but got {verbose!r}.")
        self.callbacks = list(_flatten(callbacks))
        self.history = self._find_or_add(History)
        self._display = self._find_or_add(ProgbarLogger) if verbose else None
        if self._display:
            self._display.shares_output = any(map(_may_print_during_run, self.callbacks))
        else:
            self.callbacks = [c for c in self.callbacks if not isinstance(c, ProgbarLogger)]

        for callback in self.callbacks:
            callback.set_model(model)
            callback.set_params({"verbose": verbose, "epochs": epochs, "steps": steps})
        self._hooks: dict[str, list[Callable[..., None]]] = {name: [] for name in HOOKS}
        for callback in self.callbacks:
            for name in _listens_for(callback):
                self._hooks[name].append(getattr(callback, name))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._flush()

    def watches_batches(self, phase: Literal["train", "test", "predict"]) -> bool:
        """Whether any callback needs this phase to be run one batch at a time."""
        return bool(self._hooks[f"on_{phase}_batch_begin"] or self._hooks[f"on_{phase}_batch_end"])

    def on_progress(self, step: int, logs: Callable[[], Mapping[str, float]]) -> None:
        """Let the display redraw, `step` batches into an epoch, `evaluate` or `predict`."""
        if self._display:
            self._display.on_progress(step, logs)

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self._send("on_train_begin", logs)

    def on_train_end(self, logs: Logs | None = None) -> None:
        self._flush()  # The last epochs come before any callback's closing words.
        self._send("on_train_end", logs)

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self._send_numbered("on_epoch_begin", epoch, logs)

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self._send_numbered("on_epoch_end", epoch, logs)

    def on_train_batch_begin(self, batch: int, logs: Logs | None = None) -> None:
        self._send_numbered("on_train_batch_begin", batch, logs)

    def on_train_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        self._send_numbered("on_train_batch_end", batch, logs)

    def on_test_begin(self, logs: Logs | None = None) -> None:
        self._send("on_test_begin", logs)

    def on_test_end(self, logs: Logs | None = None) -> None:
        self._send("on_test_end", logs)

    def on_test_batch_begin(self, batch: int, logs: Logs | None = None) -> None:
        self._send_numbered("on_test_batch_begin", batch, logs)

    def on_test_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        self._send_numbered("on_test_batch_end", batch, logs)

    def on_predict_begin(self, logs: Logs | None = None) -> None:
        self._send("on_predict_begin", logs)

    def on_predict_end(self, logs: Logs | None = None) -> None:
        self._send("on_predict_end", logs)

    def on_predict_batch_begin(self, batch: int, logs: Logs | None = None) -> None:
        self._send_numbered("on_predict_batch_begin", batch, logs)

    def on_predict_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        self._send_numbered("on_predict_batch_end", batch, logs)

    def _send(self, event: str, logs: Logs | None) -> None:
        for hook in self._hooks[event]:
            hook({} if logs is None else logs)

    def _send_numbered(self, event: str, number: int, logs: Logs | None) -> None:
        for hook in self._hooks[event]:
            hook(number, {} if logs is None else logs)

    def _flush(self) -> None:
        if self._display:
            self._display.flush()

    def _find_or_add(self, kind: type[Added]) -> Added:
        for callback in self.callbacks:
            if isinstance(callback, kind):
                return callback
        self.callbacks.append(added := kind())
        return added


def _flatten(callbacks: Any) -> Iterator[Callback]:
    if isinstance(callbacks, Callback):
        yield callbacks
    elif isinstance(callbacks, list | tuple):
        for item in callbacks:
            yield from _flatten(item)
    elif isinstance(callbacks, type) and issubclass(callbacks, Callback):
        name = callbacks.__name__
        raise TypeError(f"Expected a callback object, but got the class {name}. Write {name}().")
    elif callbacks is not None:
        raise TypeError(
            f"Expected a denselet.callbacks.Callback, but got {callbacks!r}. "
            "If it comes from Keras or TensorFlow, import it from denselet instead."
        )


def _listens_for(callback: Callback) -> set[str]:
    """Name the hooks that `callback` overrides, in its class or by an attribute of its own."""
    owners = [callback, *(base for base in type(callback).__mro__ if base is not Callback)]
    names = {name for owner in owners for name in HOOKS.intersection(vars(owner))}
    return names | {name for name, older in _OLDER_NAMES.items() if older in names}


def _may_print_during_run(callback: Callback) -> bool:
    """Whether `callback` prints, or runs code of the user's, between the display's lines."""
    hooks = _listens_for(callback) - {"on_train_begin", "on_train_end"}
    reports = isinstance(callback, Reporter) and bool(callback.verbose)
    return reports or not all(is_builtin(getattr(callback, name)) for name in hooks)
