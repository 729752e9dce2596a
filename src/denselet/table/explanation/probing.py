"""A model of any kind as a function of one matrix, so that its columns can be varied cheaply."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.models import Model
from denselet.table.columns import as_frame
from denselet.table.heads.classes import indices_among
from denselet.table.model import TableModel

SAMPLED_ROWS = 4000
_CELLS_AT_ONCE = 4_000_000
_AVERAGED_CELLS, _FEWEST_AVERAGED = 3_000_000, 10


@dataclass
class Probe:
    """Some rows in a random order, and the means to predict them as they are or altered."""

    names: list[str]
    raw: Array
    predict: Callable[[Array], Array]  # A column for each class, or for each number predicted.
    classes: list[Any] | None
    target: str = "target"
    truth: Array | None = None  # A column of places in `classes` (-1 if none), or of numbers.
    threshold: float = 0.5
    positive: int = 1  # Its place, among two `classes`.
    categories: dict[str, list[str]] = field(default_factory=dict)  # Labels, by raw value.
    dates: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)  # `names`, with any columns left out.

    @classmethod
    def of(cls, model: Any, X: Any, y: Any = None) -> Self:
        X = X if hasattr(X, "columns") else np.asarray(X)
        if y is not None and len(y) != len(X):
            raise ValueError(f"X has {len(X):,} rows, but y has {len(y):,}.")
        rows = sample(len(X), SAMPLED_ROWS)
        some = as_frame(X).iloc[rows] if hasattr(X, "columns") else X[rows].reshape(len(rows), -1)
        if fitted := TableModel.within(model):
            probe = cls._of_table_model(fitted, getattr(model, "match_columns", as_frame)(some))
        else:
            probe = cls._of_plain_model(model, as_frame(some), getattr(X, "columns", None))
        if y is not None:
            probe.target = str(getattr(y, "name", None) or probe.target)
            probe.truth = probe._encoded(np.asarray(y)[rows].reshape(len(rows), -1))
        return probe

    def position(self, feature: str | int) -> int:
        """Find a column by its name, or by its place in the training table."""
        name = (
            feature
            if isinstance(feature, str)
            else dict(enumerate(self.given or self.names)).get(feature)
        )
        if name is not None and name in self.names:
            return self.names.index(name)
        raise ValueError(
            f"Expected a column that the model uses, such as {self.names[:30]}, or its place, "
            f"but got {feature!r}."
        )

    def averaged(self, positions: list[int], settings: Array, rows: int) -> Array:
        """For each setting of these columns, the mean prediction if `rows` rows all had it.

        With very many columns or classes it takes fewer rows, to bound the time and memory.
        """
        width = max(len(self.names), len(self.classes or ()))
        rows = min(rows, max(_AVERAGED_CELLS // (len(settings) * width), _FEWEST_AVERAGED))
        others = self.raw[: 1 if len(positions) == len(self.names) and not self.dates else rows]
        altered = np.tile(others, (len(settings), 1))
        altered[:, positions] = np.repeat(settings, len(others), axis=0)
        for position, tried in zip(positions, settings.T, strict=True):
            if self.names[position] in self.dates:
                # Spread over the days of a step, or else weekdays would show up as noise.
                days = int(np.ptp(tried) / len(np.unique(tried))) + 1
                altered[:, position] += np.tile(
                    np.arange(len(others)) * days // len(others) - days // 2, len(tried)
                )
        return np.asarray(self.predict(altered).reshape(len(settings), len(others), -1).mean(1))

    @classmethod
    def _of_table_model(cls, model: TableModel, frame: pd.DataFrame) -> Self:
        parts = {part.column.name: part for part in model.encoder.parts}
        return cls(
            list(parts),
            model.encoder.raw(frame),
            model.predict,
            getattr(model.head, "labels", None),
            model.target.name,
            threshold=getattr(model.head, "threshold", 0.5),
            positive=getattr(model.head, "positive", 1),
            categories={name: part.labels for name, part in parts.items()},
            dates=[name for name, part in parts.items() if part.column.kind == "date"],
            given=[column.name for column in model.columns],
        )

    @classmethod
    def _of_plain_model(cls, model: Any, frame: pd.DataFrame, columns: Any) -> Self:
        def predict(raw: Array) -> Array:
            x = raw if columns is None else pd.DataFrame(raw, columns=columns)
            if isinstance(model, Model):
                outputs = model.predict(x, verbose=0)
            else:
                outputs = getattr(model, "predict_proba", model.predict)(x)
            if not isinstance(outputs, np.ndarray):
                raise ValueError("Expected a model with one output. Make a `Model` of one of them.")
            return outputs.reshape(len(raw), -1).astype(float)

        names, raw = list(frame.columns), frame.to_numpy(float, na_value=np.nan)
        if hasattr(model, "predict_proba") and not isinstance(model, Model):
            return cls(names, raw, predict, np.asarray(model.classes_).tolist())
        units = predict(raw[:1]).shape[1]
        if link := _link(model, units):
            return cls(names, raw, lambda x: link(predict(x)), list(range(max(units, 2))))
        return cls(names, raw, predict, None)

    def _encoded(self, y: Array) -> Array:
        if self.classes is None:
            return y.astype(float)
        return indices_among(self.classes, y[:, 0]) if y.shape[1] == 1 else y.argmax(axis=1)


def sample(rows: int, most: int) -> Array:
    """Up to `most` row numbers in a random order, the same at every call."""
    if not rows:
        raise ValueError("Expected some rows, but got none.")
    return np.random.default_rng(0).choice(rows, min(rows, most), replace=False)


def batches_of(count: int, cells_each: int) -> list[slice]:
    """Cut `count` things into stretches whose cells fit in memory at once."""
    size = max(_CELLS_AT_ONCE // cells_each, 1)
    return [slice(start, start + size) for start in range(0, count, size)]


def _link(model: Any, units: int) -> Callable[[Array], Array] | None:
    """How a network's outputs become a probability for each class, if that is what they mean."""
    if not isinstance(model, Model):
        return None
    loss = model.loss
    said = f"{getattr(loss, '__name__', loss)} {type(loss).__name__}".lower()
    last = getattr(model.layers[-1], "activation", model.layers[-1]) if model.layers else None
    ending = getattr(last, "__name__", type(last).__name__).lower()
    logits = getattr(loss, "from_logits", False) and ending not in ("sigmoid", "softmax")
    if units == 1 and (
        "crossentropy" in said or "bce" in said or (not loss and ending == "sigmoid")
    ):
        return lambda x: np.abs([1, 0] - (0.5 + np.tanh(x / 2) / 2 if logits else x))
    if units > 1 and ("categorical" in said or ending == "softmax"):
        return lambda x: _shares(np.exp(x - x.max(axis=1, keepdims=True)) if logits else x)
    return None


def _shares(x: Array) -> Array:
    return np.asarray(x / x.sum(axis=1, keepdims=True))
