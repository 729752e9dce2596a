"""Keras 2's spellings, which scripts in wide use still have."""

from typing import Any

_SAME_METRIC = [
    ("acc", "accuracy"),
    ("mae", "mean_absolute_error"),
    ("mse", "mean_squared_error"),
    ("mape", "mean_absolute_percentage_error"),
    ("msle", "mean_squared_logarithmic_error"),
    ("lr", "learning_rate"),
]


class Logs(dict[str, Any]):
    """Results by name, where a look-up also finds a metric under its other spelling."""

    def _spelling(self, key: Any) -> Any:
        if super().__contains__(key) or not isinstance(key, str):
            return key
        for pair in _SAME_METRIC:
            for asked, stored in (pair, pair[::-1]):
                other = key.removesuffix(asked) + stored
                if f"_{key}".endswith(f"_{asked}") and super().__contains__(other):
                    return other
        return key

    def __getitem__(self, key: str) -> Any:
        return super().__getitem__(self._spelling(key))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._spelling(key))

    def get(self, key: str, default: Any = None, /) -> Any:
        return super().get(self._spelling(key), default)
