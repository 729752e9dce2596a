"""What callbacks share when they follow one metric and ask whether it has improved."""

import math
import re
import warnings
from functools import cached_property

from denselet import _legacy
from denselet.callbacks.callback import Callback, Logs


class MonitorCallback(Callback):
    """The base of the callbacks that follow one metric. The best value so far is in `best`.

    Args:
        monitor (str, default "val_loss"): A key of the history. Epochs that lack it do not count.
        mode ("min", "max" or "auto", default "auto"): The better direction; "auto" asks the metric.
        min_delta (float, default 0, or 1e-4 for a plateau): What an improvement must exceed.
        verbose (int, default 0): If 1, print what the callback does.
    """

    def __init__(self, monitor: str, mode: str, min_delta: float = 0) -> None:
        if mode not in ("auto", "min", "max"):
            warnings.warn(
                f"{type(self).__name__} expected `mode` to be 'auto', 'min' or 'max', "
                f"but got {mode!r}. It will use 'auto'.",
                stacklevel=3,
            )
            mode = "auto"
        self.monitor = monitor
        self.mode = mode
        self.min_delta = abs(min_delta)
        self.best: float | None = None

    def get_monitor_value(self, logs: Logs | None) -> float | None:
        """Return the monitored value, or warn and return None if this epoch has none."""
        value: float | None = (logs or {}).get(self.monitor)
        if value is None:
            advice = "A 'val_' result needs `validation_split` or `validation_data` in `fit`."
            warnings.warn(
                f"{type(self).__name__} monitors {self.monitor!r}, but this epoch has only "
                f"{list(logs or {})}. {advice if self.monitor.startswith('val_') else ''}".strip(),
                stacklevel=2,
            )
        return value

    def _is_improvement(self, value: float, reference: float | None) -> bool:
        """Whether `value` beats `reference` by more than `min_delta`. Any number beats None."""
        higher_is_better = self._higher_is_better  # Raises in the first epoch, not the second.
        if reference is None:
            return not math.isnan(value)
        return (value - reference if higher_is_better else reference - value) > self.min_delta

    @cached_property
    def _higher_is_better(self) -> bool:
        if self.mode != "auto":
            return self.mode == "max"
        name = self.monitor.removeprefix("val_")
        directions = _legacy.Logs({m.name: m.direction for m in self.model.metrics})
        # A key may add an output's name before the metric's, and a number after it.
        for key in (name, re.sub(r"_\d+$", "", name)):
            words = key.split("_")
            for start in range(len(words)):
                if direction := directions.get("_".join(words[start:])):
                    return bool(direction == "up")
        if name == "loss" or name.endswith("_loss"):
            return False
        if name.endswith(("acc", "accuracy")):
            return True
        raise ValueError(
            f"{type(self).__name__} cannot tell whether {self.monitor!r} should rise or fall. "
            "Pass mode='max' or mode='min'."
        )
