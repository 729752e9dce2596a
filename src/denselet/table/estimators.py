"""scikit-learn estimators that take a table as it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state, estimator_html_repr
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from denselet._warnings import warn
from denselet.data.rows import Array
from denselet.models.model import export_model
from denselet.saving.archive import FilePath, loading
from denselet.table import display, explanation, inputs, planning
from denselet.table.columns import Column, as_frame
from denselet.table.columns.inference import infer_frame
from denselet.table.encoding import USED_KINDS
from denselet.table.ensemble import Searcher
from denselet.table.heads import MAX_CLASSES, THRESHOLD_GOALS, Classes, Head, Numbers
from denselet.table.model import TableModel
from denselet.table.streaming import Stream
from denselet.table.training import Labelled, apply_counts, train

LEFT_OUT = {
    "id": "it identifies each row",
    "text": "it is free text",
    "constant": "it has one value",
    "empty": "it has no values",
}


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Fills, encodes and scales the columns, and trains networks on them.

    Args:
        preset: "fast", "default" or "best": how much time to trade for accuracy.
        time_limit: Seconds to train for, at most. With it, the model depends on the clock.
        layers: The hidden widths of one plain network, in place of the preset's ensemble.
        network: A Denselet model to train a copy of, or a function of (features, outputs) that
            builds one.
        optimizer: A name or an object. It too asks for one plain network.
        activation, learning_rate, dropout, epochs, batch_size: None leaves the choice to Denselet.
        recipe: Other fields of `table.recipe.Recipe` to override, as `denselet tune` finds them.
        column_types: "number", "category", "boolean", "date", "id" or "text", by column name.
        random_state: One seed gives one model, at any number of threads.
    """

    def __init__(
        self,
        *,
        preset: str = "default",
        time_limit: float | None = None,
        layers: Sequence[int] | None = None,
        network: Any = None,
        optimizer: Any = None,
        activation: str | None = None,
        learning_rate: float | None = None,
        dropout: float | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        recipe: Mapping[str, Any] | None = None,
        column_types: Mapping[str, str | Column] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.preset, self.time_limit = preset, time_limit
        self.layers, self.network, self.optimizer = layers, network, optimizer
        self.activation, self.learning_rate, self.dropout = activation, learning_rate, dropout
        self.epochs, self.batch_size, self.recipe = epochs, batch_size, recipe
        self.column_types, self.random_state = column_types, random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        progress: Callable[[float], object] | None = None,
        search: Searcher | None = None,
        stream: Stream | None = None,
    ) -> Self:
        """Train on `X` and `y`. Inner folds keep `groups` whole, or follow `times` forwards.

        The commands pass a large table as a `stream`, of which `X` and `y` are a sample.
        """
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        if search and self.time_limit is not None:
            raise ValueError("A `search` has its own time limit, so leave out `time_limit`.")
        frame, target = inputs.checked_frame(X), inputs.checked_target(y)
        weights = None if sample_weight is None else inputs.checked_weights(sample_weight)
        extras = (None if part is None else inputs.ranks(part) for part in (groups, times))
        rows = Labelled(target, weights, *extras)
        for name, part in vars(rows).items():
            if part is not None and len(part) != len(frame):
                raise ValueError(f"X has {len(frame)} rows, but {name} has {len(part)}.")
        name = str(getattr(y, "name", None) or "target")
        frame, rows, notes = self._with_targets(frame, rows, name)
        frame, rows = apply_counts(frame, rows)
        head, rows = self._head(rows)
        frame, columns = self._typed(frame, notes, guess=hasattr(X, "columns"))
        for note in notes:
            warn(note)
        used = [column for column in columns if column.kind in USED_KINDS]
        if not used:
            raise ValueError(f"No column is left to learn from. {' '.join(_notes(columns))}")

        seed = int(check_random_state(self.random_state).randint(2**31))
        threshold = getattr(self, "threshold", None)
        goal = threshold if isinstance(threshold, str) else None
        if stream and isinstance(head, Classes) and (asked := self.class_weight):
            stream = replace(
                stream, weigh_classes=partial(inputs.class_weights, asked, head.labels)
            )
        plan = partial(planning.plan, self.get_params(deep=False))
        model = train(frame, used, rows, head, plan, seed, goal, progress, search, stream)
        kind: Any = "category" if isinstance(head, Classes) else "number"
        self._adopt(model, columns, Column(name, kind), hasattr(X, "columns"))
        self.notes_ += notes
        return self

    def novelties(self, X: Any) -> dict[str, dict[str, int]]:
        """Count, by column, the new gaps and the new or rare categories in `X`."""
        return self.model_.encoder.novelties(self._matching(X))

    def explain(self, rows: Any) -> pd.DataFrame:
        """Each column's contribution to each prediction, and the `baseline` that they add to.

        What is explained is the number, the probability of the second of two classes, or else
        that of the predicted class. The baseline is the same for a typical training row.
        """
        frame = self._matching(rows)
        return explanation.explain(self.model_, frame, [column.name for column in self.columns_])

    def save(self, path: FilePath) -> None:
        """Write one file, which `denselet.load` opens."""
        check_is_fitted(self)
        settings = self.get_params(deep=False)
        self.model_.about = {
            "columns": [asdict(column.knowing(())) for column in self.columns_],
            "target": asdict(self.target_),
            "named": hasattr(self, "feature_names_in_"),
            "settings": {name: value for name, value in settings.items() if _suits_json(value)},
        }
        self.model_.save(path)

    def export(self, path: FilePath, format: str | None = None) -> None:
        """Write the model and its preprocessing as "onnx" or "c", or as the path's ending says."""
        check_is_fitted(self)
        export_model(self.model_, path, format)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _repr_html_(self) -> str:
        return display.as_html(self) if hasattr(self, "model_") else estimator_html_repr(self)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _head(self, rows: Labelled) -> tuple[Head, Labelled]:
        raise NotImplementedError

    def _with_targets(
        self, frame: pd.DataFrame, rows: Labelled, name: str
    ) -> tuple[pd.DataFrame, Labelled, list[str]]:
        return frame, rows, []

    def _typed(
        self, frame: pd.DataFrame, notes: list[str], guess: bool
    ) -> tuple[pd.DataFrame, list[Column]]:
        """A numeric array's columns are taken as numbers, whatever they look like."""
        given = dict(self.column_types or {})
        spelt = {name: column for name, column in given.items() if isinstance(column, Column)}
        kinds = {name: c.kind if isinstance(c, Column) else c for name, c in given.items()}
        if not guess:
            kinds = {str(name): "number" for name in frame.select_dtypes("number")} | kinds
        typed = infer_frame(frame, kinds, spelt)
        notes += [note for each in typed for note in each.notes]
        values = pd.DataFrame({each.column.name: each.values.array for each in typed}, copy=False)
        return values, [each.column for each in typed]

    def _adopt(self, model: TableModel, columns: list[Column], target: Column, named: bool) -> None:
        used = {column.name: column for column in model.encoder.columns}  # With no rare labels.
        self.columns_ = [used.get(column.name) or column.knowing(()) for column in columns]
        self.model_, self.target_ = model, target
        self.used_columns_, self.notes_ = model.encoder.columns, _notes(columns)
        self.n_features_in_ = len(columns)
        self.__dict__.pop("feature_names_in_", None)
        if named:
            self.feature_names_in_ = np.array([column.name for column in columns], object)

    def _matching(self, X: Any) -> pd.DataFrame:
        """Columns match by name if both sides have names, and otherwise by place."""
        check_is_fitted(self)
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
            return as_frame(X)
        frame, kind = inputs.checked_frame(X), type(self).__name__
        if hasattr(self, "feature_names_in_"):
            warn(f"X does not have valid feature names, but {kind} was fitted with feature names")
        elif any(isinstance(name, str) for name in getattr(X, "columns", ())):
            warn(f"X has feature names, but {kind} was fitted without feature names")
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {kind} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return frame.set_axis([column.name for column in self.columns_], axis=1)

    def _raw(self, X: Any) -> Array:
        frame = self._matching(X)
        return self.model_.encoder.raw(frame)


class TableClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """Predicts a class, with calibrated probabilities. See `TableEstimator` for most arguments.

    Args:
        class_weight: A weight for each label, or "balanced".
        threshold: With two classes, "f1" or "balanced_accuracy" chooses the probability above which
            the second is predicted, on training rows that each network did not see.
    """

    def __init__(
        self,
        *,
        preset: str = "default",
        time_limit: float | None = None,
        layers: Sequence[int] | None = None,
        network: Any = None,
        optimizer: Any = None,
        activation: str | None = None,
        learning_rate: float | None = None,
        dropout: float | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        recipe: Mapping[str, Any] | None = None,
        column_types: Mapping[str, str | Column] | None = None,
        random_state: Any = 0,
        class_weight: Mapping[Any, float] | str | None = None,
        threshold: str | None = None,
    ) -> None:
        # scikit-learn reads the arguments from the signature, so they cannot be **kwargs.
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    @property
    def classes_(self) -> Array:
        return self._classes.label_array

    @property
    def threshold_(self) -> float:
        return self._classes.threshold

    def predict_proba(self, X: Any) -> Array:
        """A column for each of `classes_`."""
        raw = self._raw(X)
        return self.model_.predict(raw)

    def predict(self, X: Any) -> Array:
        return self.decide(self.predict_proba(X))

    def decide(self, probabilities: Array) -> Array:
        """The labels that `predict` gives for these probabilities."""
        return np.asarray(self.classes_[self._classes.decide(probabilities)])

    @property
    def _classes(self) -> Classes:
        assert isinstance(self.model_.head, Classes)
        return self.model_.head

    def _head(self, rows: Labelled) -> tuple[Head, Labelled]:
        found, distinct = pd.factorize(rows.y)
        check_classification_targets(np.array(distinct.tolist())[:20])
        labels, places = np.unique(np.array(distinct.tolist()), return_inverse=True)
        if not 2 <= len(labels) <= MAX_CLASSES:
            raise ValueError(
                f"Expected 2 to {MAX_CLASSES:,} classes in y, but got {len(labels):,} class(es)."
            )
        if self.threshold is not None and (
            self.threshold not in THRESHOLD_GOALS or len(labels) > 2
        ):
            raise ValueError(
                f"Expected a `threshold` among {THRESHOLD_GOALS}, and two classes, but got "
                f"{self.threshold!r} and {len(labels)} classes."
            )
        head, rows = Classes(labels.tolist()), replace(rows, y=places[found])
        if self.class_weight is not None:
            weights = np.ones(len(found)) if rows.weights is None else rows.weights
            by_class = inputs.class_weights(
                self.class_weight, head.labels, np.bincount(rows.y, weights)
            )
            rows = replace(rows, weights=inputs.checked_weights(weights * by_class[rows.y]))
        return head, rows


class TableRegressor(RegressorMixin, TableEstimator):  # type: ignore[misc]
    """Predicts a number, with intervals. See `TableEstimator` for the arguments."""

    def predict(self, X: Any) -> Array:
        raw = self._raw(X)
        return self.model_.predict(raw)[:, 0]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """A low and a high bound for each row, which hold about `coverage` of the true values."""
        raw = self._raw(X)
        return self._numbers.interval(self.model_.run(raw)[:, 0], coverage)

    @property
    def _numbers(self) -> Numbers:
        assert isinstance(self.model_.head, Numbers)
        return self.model_.head

    def _with_targets(
        self, frame: pd.DataFrame, rows: Labelled, name: str
    ) -> tuple[pd.DataFrame, Labelled, list[str]]:
        """Read a target that is text, and drop the few rows in which it is no number."""
        if rows.y.dtype.kind not in "OU":
            return frame, rows, []
        ((_, y, notes),) = infer_frame(pd.DataFrame({name: rows.y}), {name: "number"})
        if len(kept := np.flatnonzero(y.notna())) < len(y):
            notes.append(f"Rows dropped for having no {name}: {len(y) - len(kept):,}.")
        return frame.iloc[kept], replace(rows, y=y.to_numpy())[kept], notes

    def _head(self, rows: Labelled) -> tuple[Head, Labelled]:
        y = check_array(rows.y, dtype=float, ensure_2d=False, input_name="y")
        return Numbers.fit(y), replace(rows, y=y)


def load(path: FilePath, custom_objects: Mapping[str, Any] | None = None) -> TableEstimator:
    """Open what `save` or `denselet train` wrote. No code in the file is ever run."""
    model = TableModel.load(path, custom_objects)
    with loading(path):
        about = model.about
        kind = TableClassifier if isinstance(model.head, Classes) else TableRegressor
        estimator: TableEstimator = kind(**about["settings"])
        columns = [Column(**column) for column in about["columns"]]
        estimator._adopt(model, columns, Column(**about["target"]), about["named"])
    return estimator


def _notes(columns: Sequence[Column]) -> list[str]:
    left_out = (column for column in columns if column.kind in LEFT_OUT)
    return [f"{column.name} is left out: {LEFT_OUT[column.kind]}." for column in left_out]


def _suits_json(setting: Any) -> bool:
    """Whether JSON would give the setting back as it is."""
    if isinstance(setting, list | tuple):
        return all(map(_suits_json, setting))
    if isinstance(setting, dict):
        return all(isinstance(key, str) and _suits_json(value) for key, value in setting.items())
    return setting is None or isinstance(setting, str | int | float)
