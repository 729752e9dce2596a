"""What a user can ask of a model, through the command, `denselet.train` or an estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

Threshold = float | str | Mapping[str, float] | None


@dataclass(frozen=True)
class ModelOptions:
    """`TableEstimator` and `TableClassifier` describe each field."""

    preset: str = "default"
    time_limit: float | None = None
    layers: Sequence[int] | None = None
    network: Any = None
    optimizer: Any = None
    activation: str | None = None
    learning_rate: float | None = None
    dropout: float | None = None
    epochs: int | None = None
    batch_size: int | None = None
    recipe: Mapping[str, Any] | None = None
    column_types: Mapping[str, Any] | None = None
    random_state: Any = 0
    split: str = "auto"
    keep_outliers: bool = False
    class_weight: Mapping[Any, float] | str | None = None
    threshold: Threshold = None
    positive: Any = None

    def to_json(self) -> dict[str, Any]:
        """Those that were changed, if JSON would give them back as they are."""
        plain = (field for field in fields(self) if _suits_json(getattr(self, field.name)))
        return {f.name: value for f in plain if (value := getattr(self, f.name)) != f.default}


def _suits_json(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_suits_json, value))
    if isinstance(value, dict):
        return all(isinstance(key, str) and _suits_json(each) for key, each in value.items())
    return value is None or isinstance(value, str | int | float)
