"""scikit-learn estimators that take a table as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, column_or_1d, estimator_html_repr
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from denselet._warnings import warn
from denselet.data.rows import Array, row_weights
from denselet.models.model import export_model
from denselet.saving.archive import FilePath, loading
from denselet.table import display
from denselet.table.columns import Column, as_frame
from denselet.table.columns.clues import Clues
from denselet.table.columns.inference import infer_frame
from denselet.table.columns.parsing import read_column
from denselet.table.data import Dataset, Rows
from denselet.table.drift import DriftWarning, Findings
from denselet.table.encoding import Raw
from denselet.table.explanation.shapley import explain
from denselet.table.fitting import fit_model, with_counts
from denselet.table.fitting.ensemble import Searcher
from denselet.table.heads import Classes, Head, Numbers
from denselet.table.model import TableModel, left_out
from denselet.table.options import ModelOptions, Threshold
from denselet.table.screening import screen


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Fills, encodes and scales the columns, and trains networks on them.

    `X` is always a pandas or Polars frame, or an array, shaped (rows, columns).

    Args:
        preset (str, default "default"): Or "fast" or "best": how much time to trade for accuracy.
        time_limit (float, optional): Seconds to train for. The model then depends on the clock.
        layers (list of int, optional): The hidden widths of one plain network, to train in place
            of the preset's ensemble.
        network (Model or function, optional): A model to train a copy of, or a function of
            (features, outputs) that builds one.
        optimizer (str or Optimizer, optional): It too asks for one plain network.
        activation (str), learning_rate (float), dropout (float), epochs (int), batch_size (int):
            As in Keras. By default they are chosen for the table.
        recipe (dict, optional): Other fields of `table.recipe.Recipe` to override.
        column_types (dict, optional): A type, such as "category", by column name.
        random_state (int, RandomState or None, default 0): One seed gives one model.
        split (str, default "auto"): Look for a date or a repeated ID that validation folds must
            respect. "random" looks for neither.
        keep_outliers (bool, default False): Keep targets that are far beyond all the others.
    """

    head: ClassVar[type[Head]]
    model_: TableModel
    split, keep_outliers = "auto", False  # An older pickle has neither.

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
        split: str = "auto",
        keep_outliers: bool = False,
    ) -> None:
        self.preset, self.time_limit = preset, time_limit
        self.layers, self.network, self.optimizer = layers, network, optimizer
        self.activation, self.learning_rate, self.dropout = activation, learning_rate, dropout
        self.epochs, self.batch_size, self.recipe = epochs, batch_size, recipe
        self.column_types, self.random_state = column_types, random_state
        self.split, self.keep_outliers = split, keep_outliers

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        search: Searcher | None = None,
    ) -> Self:
        """Train on `X` and the targets `y`, shaped (rows,).

        Args:
            sample_weight (array of shape (rows,), optional): How much each row counts.
            groups (array of shape (rows,), optional): Validation folds keep each group whole.
            times (array of shape (rows,), optional): Validation folds are whole stretches of time.
            search (table.tuning.Search, optional): Looks for a better recipe first.
        """
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        frame, named = _checked_frame(X).reset_index(drop=True), hasattr(X, "columns")
        weights = None if sample_weight is None else row_weights(sample_weight, "sample_weight")
        if weights is not None and (weights.ndim != 1 or weights.min() < 0):
            raise ValueError(
                "Expected a weight of 0 or more for each row, and not all zero weights."
            )
        target = pd.Series(column_or_1d(np.asarray(y), warn=True))
        if (missing := target.isna()).any():
            raise ValueError(
                f"y contains NaN in {missing.sum():,} rows, first in row {missing.argmax()}. "
                "Drop those rows."
            )
        roles = {"y": target, "weights": weights, "groups": groups, "times": times}
        for name, part in roles.items():
            if part is not None and len(part) != len(frame):
                raise ValueError(f"X has {len(frame)} rows, but {name} has {len(part)}.")
        target, notes = self._read_target(target.rename(str(getattr(y, "name", None) or "target")))

        given = dict(self.column_types or {})
        known = {name: column for name, column in given.items() if isinstance(column, Column)}
        # A numeric array's columns are taken as numbers, whatever they look like.
        kinds = dict.fromkeys([] if named else frame.select_dtypes("number").columns, "number")
        kinds |= {name: getattr(kind, "kind", kind) for name, kind in given.items()}
        typed = infer_frame(frame, kinds, known)
        for note in (notes := notes + [note for each in typed for note in each.notes]):
            warn(note)
        features = pd.DataFrame({each.column.name: each.values for each in typed}, copy=False)
        others = (x if x is None else pd.Series(np.asarray(x)) for x in (weights, groups, times))
        rows = Rows(features, target, *others)[target.notna().to_numpy()]
        described = Column(str(target.name), "category" if self.head is Classes else "number")
        data = Dataset(rows, [each.column for each in typed], described)
        options = ModelOptions(**self.get_params(deep=False))
        data, tame = screen(with_counts(data), self.head is Classes, options, seed=0)
        model = fit_model(data, self.head, options, None, search).model
        found = [] if groups is not None or times is not None else _structure(data.rows)
        self.model_ = replace(model, named=named, notes=notes + tame.warnings() + found)
        for note in tame.warnings():
            warn(note)
        self._warn_of_goal()
        return self

    @property
    def columns_(self) -> list[Column]:
        """How each column of the training table was read."""
        return self.model_.columns

    @property
    def used_columns_(self) -> list[Column]:
        return self.model_.encoder.columns

    @property
    def notes_(self) -> list[str]:
        """The columns that were left out, and the cells that could not be read."""
        return [*left_out(self.columns_), *self.model_.notes]

    @property
    def n_features_in_(self) -> int:
        return len(self.columns_)

    @property
    def feature_names_in_(self) -> Array:
        if not self.model_.named:
            raise AttributeError("The training table had no names for its columns.")
        return np.array([column.name for column in self.columns_], object)

    def novelties(self, X: Any) -> dict[str, dict[str, int]]:
        """Count, by column, the newly missing values and the new or rare categories in `X`."""
        frame = self.match_columns(X)
        return self.model_.encoder.novelties(frame)

    def drift(self, X: Any) -> dict[str, dict[str, dict[str, Any]]]:
        """By column, the figures of what is unlike training: `out_of_range`, `moved`, `missing`."""
        return self._findings(self._raw(X)).figures

    def out_of_range(self, X: Any) -> Array:
        """Whether each row has a value far outside those of training."""
        raw = self._raw(X)
        return self.model_.monitor.far_rows(raw)

    def explain(self, rows: Any) -> pd.DataFrame:
        """Each column's contribution to each prediction, and the `baseline` that they add to.

        What is explained is the number, the probability of the positive class, or among more than
        two that of the predicted class. The baseline is the same for a typical training row.
        """
        frame = self.match_columns(rows)
        return explain(self.model_, frame)

    def save(self, path: FilePath) -> None:
        """Write one file, which `denselet.load` opens."""
        check_is_fitted(self)
        self.model_.save(path)

    def export(self, path: FilePath, format: str | None = None) -> None:
        """Write the model and its preprocessing as "onnx" or "c", or as the path's ending says."""
        check_is_fitted(self)
        export_model(self.model_, path, format)

    def match_columns(self, X: Any) -> pd.DataFrame:
        """`X` with the model's columns: by name if both sides have names, or else by position."""
        check_is_fitted(self)
        if hasattr(X, "columns") and self.model_.named:
            frame = as_frame(X)
        else:
            frame, kind = _checked_frame(X), type(self).__name__
            if self.model_.named:
                warn(
                    f"X does not have valid feature names, but {kind} was fitted with feature names"
                )
            elif any(isinstance(name, str) for name in getattr(X, "columns", ())):
                warn(f"X has feature names, but {kind} was fitted without feature names")
            if frame.shape[1] != self.n_features_in_:
                raise ValueError(
                    f"X has {frame.shape[1]} features, but {kind} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            frame = frame.set_axis([column.name for column in self.columns_], axis=1)
        for column in self.used_columns_:
            if column.share == "percent" and column.name in frame:  # A sheet has 0.4 for 40%.
                values, notes = read_column(frame[column.name], column, Clues())
                frame = frame.assign(**{column.name: values})
                for note in notes:
                    warn(note)
        return frame

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "columns_" in state:  # In format 1, the estimator held what the model now does.
            old, named = state["model_"], "feature_names_in_" in state
            parts = old.encoder, old.head, old.networks, old.histories
            model = TableModel(*parts, state["columns_"], state["target_"], named)
            state = {name: value for name, value in state.items() if not name.endswith("_")}
            state["model_"] = replace(model, settings=ModelOptions(**state).to_json())
        super().__setstate__(state)

    def _repr_html_(self) -> str:
        return display.as_html(self) if hasattr(self, "model_") else estimator_html_repr(self)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _read_target(self, y: pd.Series) -> tuple[pd.Series, list[str]]:
        """The targets, with NaN in rows to drop, and notes on those."""
        raise NotImplementedError

    def _warn_of_goal(self) -> None:
        for warning in self.model_.warnings:
            warn(warning)

    def _raw(self, X: Any) -> Raw:
        frame = self.match_columns(X)
        return self.model_.encoder.raw(frame)

    def _findings(self, raw: Raw) -> Findings:
        return Findings.of(self.model_.monitor, self.model_.monitor.tally(raw))

    def _outputs(self, X: Any) -> Array:
        raw = self._raw(X)
        if not self.model_.monitor.is_quiet(raw) and (found := self._findings(raw).warnings):
            warn(" ".join(found), DriftWarning)
        return self.model_.run(raw)


class TableClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """Predicts a class, with calibrated probabilities. See `TableEstimator` for most arguments.

    Args:
        class_weight (dict or "balanced", optional): A weight for each label.
        threshold (float, str or dict, optional): With two classes, the probability above which
            the positive one is predicted. Or what to choose it for, on held-out training rows:
            "f1", "balanced_accuracy", "precision=0.8", "recall=0.7", or the costs of a false
            positive and a false negative, "fp=1,fn=5". Setting it on a fitted model needs no `fit`.
        positive (label, optional): The class that thresholds and explanations are about. By
            default it is 1, yes or true, or else the rarer of the two.
    """

    head = Classes
    threshold: Threshold
    positive: Any = None  # An older pickle has none.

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
        split: str = "auto",
        keep_outliers: bool = False,
        class_weight: Mapping[Any, float] | str | None = None,
        threshold: Threshold = None,
        positive: Any = None,
    ) -> None:
        # scikit-learn reads the arguments from the signature, so they cannot be **kwargs.
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "threshold" and hasattr(self, "model_") and value != self.threshold:
            self.model_ = self.model_.with_threshold(value)
            self._warn_of_goal()
        super().__setattr__(name, value)

    @property
    def positive_(self) -> Any:
        """The positive one of two classes, or None if there are more."""
        return self._classes.summary().get("positive")

    @property
    def classes_(self) -> Array:
        return self._classes.label_array

    @property
    def threshold_(self) -> float:
        return self._classes.threshold

    def predict_proba(self, X: Any) -> Array:
        """Shaped (rows, classes), in the order of `classes_`."""
        outputs = self._outputs(X)
        return self._classes.decode(outputs)

    def predict(self, X: Any) -> Array:
        """A label for each row."""
        probabilities = self.predict_proba(X)
        return np.asarray(self.classes_[self._classes.decide(probabilities)])

    @property
    def _classes(self) -> Classes:
        assert isinstance(self.model_.head, Classes)
        return self.model_.head

    def _read_target(self, y: pd.Series) -> tuple[pd.Series, list[str]]:
        check_classification_targets(np.array(y.unique().tolist())[:20])
        return y, []


class TableRegressor(RegressorMixin, TableEstimator):  # type: ignore[misc]
    """Predicts a number, with prediction intervals. See `TableEstimator` for the arguments."""

    head = Numbers

    def predict(self, X: Any) -> Array:
        """A number for each row."""
        outputs = self._outputs(X)
        return self.model_.head.decode(outputs)[:, 0]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """Low and high bounds, shaped (rows, 2), that hold about `coverage` of the true values."""
        outputs = self._outputs(X)
        assert isinstance(self.model_.head, Numbers)
        return self.model_.head.interval(outputs, coverage)

    def _read_target(self, y: pd.Series) -> tuple[pd.Series, list[str]]:
        notes: list[str] = []
        if y.dtype.kind == "O":
            ((_, y, notes),) = infer_frame(y.to_frame(), {str(y.name): "number"})
            notes += [f"Rows dropped for having no {y.name}: {y.isna().sum():,}."] * y.hasnans
        check_array(y.dropna(), dtype=float, ensure_2d=False, input_name="y")
        return y.astype(float), notes


def as_estimator(model: TableModel) -> TableEstimator:
    kind = TableClassifier if isinstance(model.head, Classes) else TableRegressor
    estimator: TableEstimator = kind(**model.settings)
    estimator.model_ = model
    return estimator


def load(path: FilePath, custom_objects: Mapping[str, Any] | None = None) -> TableEstimator:
    """Open what `save` or `denselet train` wrote. No code in the file is ever run.

    Args:
        path (str or Path): A `.denselet` file.
        custom_objects (dict, optional): Your own layers and functions, by name.
    """
    model = TableModel.load(path, custom_objects)
    with loading(path):
        return as_estimator(model)


def _structure(rows: Rows) -> list[str]:
    found = [part.name for part in (rows.times, rows.groups) if part is not None and part.name]
    return [f"Validation folds follow {name}; split='random' ignores it." for name in found]


def _checked_frame(X: Any) -> pd.DataFrame:
    """Errors are in the words that scikit-learn expects."""
    frame = as_frame(
        X if hasattr(X, "columns") else check_array(X, dtype=None, ensure_all_finite=False)
    )
    if not frame.size:
        raise ValueError(f"Expected some rows and columns in X, but its shape is {frame.shape}.")
    return frame
