"""The wrappers with Keras 3's arguments."""

from typing import Any

from denselet import models
from denselet.wrappers.estimators import Classifier, Estimator, Regressor


class _Wrapper(Estimator):
    """`model` is a compiled model, or a function of `X`, `y` and `model_kwargs` that makes one."""

    def __init__(
        self,
        model: Any,
        warm_start: bool = False,
        model_kwargs: dict[str, Any] | None = None,
        fit_kwargs: dict[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.warm_start = warm_start
        self.model_kwargs = model_kwargs
        self.fit_kwargs = fit_kwargs

    def _build(self, X: Any, y: Any) -> Any:
        if not isinstance(self.model, models.Model):
            return self.model(X=X, y=self._encode(y), **self.model_kwargs or {})
        if self.warm_start or not self.model.compiled:
            return self.model
        model = models.clone_model(self.model)
        model.compile_from_config(self.model.get_compile_config())
        return model

    def _train(self, model: models.Model, X: Any, y: Any, arguments: dict[str, Any]) -> None:
        given = {name: value for name, value in arguments.items() if value is not None}
        self.history_ = model.fit(X, self._targets(model, X, y), **(self.fit_kwargs or {}) | given)


class SKLearnClassifier(Classifier, _Wrapper):
    """A classifier. The function that makes the model gets `y` one-hot encoded."""

    def decision_function(self, X: Any) -> Any:
        """Return the model's own outputs."""
        return self._outputs(X)


class SKLearnRegressor(Regressor, _Wrapper):
    """A regressor. The function that makes the model gets `y` with a column for each target."""
