"""Logged results that answer to Keras 2's names too. Saved pickles name this module."""

from collections.abc import Iterator
from typing import Any

_SAME_METRIC = [
    ("acc", "accuracy"),
    ("mae", "mean_absolute_error"),
    ("mse", "mean_squared_error"),
    ("mape", "mean_absolute_percentage_error"),
    ("msle", "mean_squared_logarithmic_error"),
    ("lr", "learning_rate"),
]


def other_spellings(key: object) -> Iterator[str]:
    """The other names of a logged result: `val_mae` for `val_mean_absolute_error`."""
    for pair in _SAME_METRIC if isinstance(key, str) else ():
        for asked, stored in (pair, pair[::-1]):
            if f"_{key}".endswith(f"_{asked}"):
                yield str(key).removesuffix(asked) + stored


class Logs(dict[str, Any]):
    """Results by name, where a look-up also finds a metric under its other spelling."""

    def _spelling(self, key: Any) -> Any:
        holds = super().__contains__
        return key if holds(key) else next(filter(holds, other_spellings(key)), key)

    def __getitem__(self, key: str) -> Any:
        return super().__getitem__(self._spelling(key))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._spelling(key))

    def get(self, key: str, default: Any = None, /) -> Any:
        return super().get(self._spelling(key), default)
