"""What all the wrappers share: from scikit-learn's targets to a network's outputs, and back."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from denselet.models import Model
from denselet.training.diagnosis import last_activation


class Estimator(BaseEstimator):  # type: ignore[misc]
    """After `fit`, `model_` is the trained model."""

    warm_start: bool
    model_: Model

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **kwargs: Any) -> Self:
        """Train a new model or, with `warm_start`, the last one. `kwargs` go to `Model.fit`."""
        return self._fit(X, y, self.warm_start, sample_weight=sample_weight, **kwargs)

    def _fit(self, X: Any, y: Any, resume: bool, classes: Any = None, **kwargs: Any) -> Self:
        fresh = not (resume and hasattr(self, "model_"))
        X, y = validate_data(self, X, y, reset=fresh, multi_output=True, allow_nd=True)
        if fresh:
            self._study(y, classes)
        model = self._build(X, y) if fresh else self.model_
        if not isinstance(model, Model) or not model.compiled:
            raise ValueError(f"Expected a compiled Denselet model, but got {model!r}.")
        self._train(model, X, y, kwargs)
        self.model_ = model
        return self

    def _outputs(self, X: Any, **kwargs: Any) -> Any:
        check_is_fitted(self, "model_")
        X = validate_data(self, X, reset=False, allow_nd=True)
        return self.model_.predict(X, **{"verbose": 0} | kwargs)

    def _study(self, y: Any, classes: Any) -> None:
        """Note what is needed to give predictions the form of `y`."""
        raise NotImplementedError

    def _encode(self, y: Any, width: int | None = None) -> Any:
        """Turn `y` into targets for a loss that takes `width` columns."""
        raise NotImplementedError

    def _build(self, X: Any, y: Any) -> Any:
        raise NotImplementedError

    def _train(self, model: Model, X: Any, y: Any, arguments: dict[str, Any]) -> None:
        raise NotImplementedError

    def _targets(self, model: Model, X: Any, y: Any) -> Any:
        sparse = "sparse" in str(getattr(model.loss, "name", model.loss)).lower()
        return self._encode(y, 1 if sparse else model.predict(X[:1], verbose=0).shape[-1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = True
        return tags


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def predict(self, X: Any, **kwargs: Any) -> Any:
        outputs = self._outputs(X, **kwargs)
        return outputs[:, 0] if self._flat and outputs.shape[1:] == (1,) else outputs

    def _study(self, y: Any, classes: Any) -> None:
        self._flat = y.ndim == 1

    def _encode(self, y: Any, width: int | None = None) -> Any:
        return y[:, None] if y.ndim == 1 else y


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Labels may be of any type, or rows of zeros and ones with a column for each class."""

    def predict_proba(self, X: Any, **kwargs: Any) -> Any:
        scores = self._outputs(X, **kwargs)
        is_squashed = last_activation(self.model_, 0) in ("sigmoid", "softmax")
        if getattr(self.model_.loss, "from_logits", False) and not is_squashed:
            if scores.shape[1] == 1 or self._form == "multilabel":
                scores = np.exp(-np.logaddexp(0, -scores))
            else:
                scores = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
        return np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores

    def predict(self, X: Any, **kwargs: Any) -> Any:
        scores = self.predict_proba(X, **kwargs)
        if self._form == "multilabel":
            return (scores > 0.5).astype(int)
        best = scores[:, : self.n_classes_].argmax(axis=1)
        if self._form == "one-hot":
            return np.eye(self.n_classes_, dtype=int)[best]
        return self.classes_[best]

    def _study(self, y: Any, classes: Any) -> None:
        check_classification_targets(y)
        if y.ndim == 2 and y.shape[1] > 1:
            self._form = "one-hot" if (y.sum(axis=1) == 1).all() else "multilabel"
            self.classes_ = np.arange(y.shape[1])
        else:
            self._form = "labels"
            self.classes_ = np.unique(y if classes is None else classes)
        self.n_classes_ = len(self.classes_)
        if self.n_classes_ < 2:
            raise ValueError(f"Expected two or more classes, but got one class: {self.classes_}.")

    def _labels(self, y: Any) -> Any:
        return np.argmax(y, axis=1) if self._form == "one-hot" else y

    def _encode(self, y: Any, width: int | None = None) -> Any:
        if self._form == "multilabel":
            return y
        labels = np.ravel(self._labels(y))
        if len(unknown := np.setdiff1d(labels, self.classes_)):
            raise ValueError(f"Expected labels among {self.classes_}, but got {unknown}.")
        numbers = np.searchsorted(self.classes_, labels)[:, None]
        if width == 1:
            return numbers
        return (numbers == np.arange(max(width or 0, self.n_classes_))).astype(np.float32)
