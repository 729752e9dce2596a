"""The progress display of `fit`, `evaluate` and `predict`."""

import shutil
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any

from denselet._console import is_notebook, is_terminal
from denselet.callbacks.callback import Callback, Logs
from denselet.callbacks.screen import Screen, is_interactive_logging_enabled

_BAR_WIDTH = 20


class ProgbarLogger(Callback):
    """A live bar on a terminal or in a notebook; a line an epoch elsewhere or for `verbose=2`."""

    # Set when other callbacks may print too: held-back lines would come out after theirs.
    shares_output = False

    def set_params(self, params: dict[str, Any]) -> None:
        super().set_params(params)
        self._screen = Screen()
        is_watched = is_interactive_logging_enabled() and (is_terminal() or is_notebook())
        self._live = params["verbose"] != 2 and is_watched
        self._fitting = params["epochs"] is not None
        self._validating = False
        self._start()

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        if self.params["epochs"] > 1:
            self._print(f"Epoch {epoch + 1}/{self.params['epochs']}")
        self._start()

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self._finish(logs)

    def on_test_begin(self, logs: Logs | None = None) -> None:
        self._validating = self._fitting
        if not self._fitting:
            self._start()

    def on_test_end(self, logs: Logs | None = None) -> None:
        self._validating = False
        if not self._fitting:
            self._finish(logs)

    def on_predict_begin(self, logs: Logs | None = None) -> None:
        self._start()

    def on_predict_end(self, logs: Logs | None = None) -> None:
        self._finish(None)

    def on_progress(self, step: int, logs: Callable[[], Mapping[str, Any]]) -> None:
        """Redraw, if it is time to, with `step` batches done. Only then is `logs` called."""
        if not self._validating:
            self._step = step
        if self._screen.due:
            if self._live and not self._validating:
                self._status = _fit_terminal(self._line(step, logs(), finished=False))
            self._screen.write(self._status)

    def flush(self) -> None:
        """Write the lines that are held back, and take down an unfinished bar."""
        self._screen.write()

    def _start(self) -> None:
        self._started_at = monotonic()
        self._step = 0
        self._status = ""

    def _finish(self, logs: Logs | None) -> None:
        self._print(self._line(self.params["steps"] or self._step, logs or {}, finished=True))
        if not self._fitting:
            self.flush()

    def _print(self, line: str) -> None:
        self._screen.add(line)
        due = self._screen.due
        if due or self.shares_output:
            self._screen.write(flush=due)

    def _line(self, step: int, logs: Mapping[str, Any], finished: bool) -> str:
        """Show the time taken once `finished`, and until then the time left."""
        steps = self.params["steps"]
        elapsed = monotonic() - self._started_at
        per_step = elapsed / max(step, 1)
        seconds = elapsed if finished or not steps else per_step * (steps - step)
        count = f"{step:>{len(str(steps))}}/{steps}" if steps else f"{step}/Unknown"
        results = "".join([f" - {name}: {_number(value)}" for name, value in logs.items()])
        if not self._live:
            return f"{count} - {seconds:.0f}s - {_duration(per_step)}/step{results}"
        bar = "━" * (_BAR_WIDTH * step // steps if steps else 0)
        return f"{count} {bar:─<{_BAR_WIDTH}} {seconds:.0f}s {_duration(per_step)}/step{results}"


def _fit_terminal(line: str) -> str:
    """Cut a line that would wrap, since a carriage return goes back over one row only."""
    return line[: shutil.get_terminal_size().columns - 1] if is_terminal() else line


def _duration(seconds: float) -> str:
    for unit, length in (("s", 1), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= length:
            return f"{seconds / length:.0f}{unit}"
    return f"{seconds * 1e9:.0f}ns"


def _number(value: Any) -> str:
    try:
        return f"{value:.4f}" if abs(value) > 1e-3 else f"{value:.4e}"
    except (TypeError, ValueError):  # A callback may put anything in the logs.
        return str(value)
