"""The wrappers as Keras 2 had them. They take SciKeras's arguments, but answer differently."""

from typing import Any

import numpy as np

from denselet.wrappers.estimators import Classifier, Regressor
from denselet.wrappers.scikeras import Wrapper

__all__ = ["KerasClassifier", "KerasRegressor"]


class _Keras2Wrapper(Wrapper):
    @property
    def model(self) -> Any:
        """The trained model."""
        return getattr(self, "model_", vars(self)["model"])

    @property
    def history(self) -> Any:
        """Keras 2's `fit` returned a `History`, so scripts read this from what `fit` returns."""
        return self.history_


class KerasClassifier(Classifier, _Keras2Wrapper):
    """Predicts class numbers even when it was trained on one-hot rows."""

    def predict(self, X: Any, **kwargs: Any) -> Any:
        return self._labels(super().predict(X, **kwargs))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        return super().score(X, self._labels(np.asarray(y)), sample_weight)


class KerasRegressor(Regressor, _Keras2Wrapper):
    """Scored by the negative of its loss."""

    def predict(self, X: Any, **kwargs: Any) -> Any:
        outputs = super().predict(X, **kwargs)
        return outputs[:, 0] if outputs.shape[1:] == (1,) else outputs

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        logs = self.model_.evaluate(X, y, verbose=0, sample_weight=sample_weight, return_dict=True)
        return -float(logs["loss"])
