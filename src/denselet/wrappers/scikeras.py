"""The wrappers with SciKeras's arguments, where each setting is a parameter to search over."""

import inspect
from collections.abc import Callable
from typing import Any, NoReturn, Self

from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import type_of_target

from denselet import losses, optimizers
from denselet._legacy import Logs
from denselet._random import seeded
from denselet.compat.spellings import refuse_keras_1
from denselet.core import nest
from denselet.models import Model
from denselet.wrappers.estimators import Classifier, Estimator, Regressor

_DEFAULTS = {
    "model": None,
    "build_fn": None,
    "warm_start": False,
    "random_state": None,
    "optimizer": None,
    "loss": None,
    "metrics": None,
    "batch_size": None,
    "epochs": 1,
    "verbose": 1,
    "callbacks": None,
    "validation_split": 0.0,
    "shuffle": True,
}
_ROUTES = ("model", "optimizer", "loss", "callbacks", "fit", "predict")


class Wrapper(Estimator):
    """`model` is a model, or a function that makes one.

    A parameter goes to that function, `compile` or `fit`, whichever takes it. A prefix sends it
    to one place: `model__units`, `optimizer__learning_rate`, `fit__batch_size`.
    """

    def __init__(self, model: Any = None, **params: Any) -> None:
        self._names: list[str] = []
        self.set_params(**_DEFAULTS | params | {"model": model})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self._names}

    def set_params(self, **params: Any) -> Self:
        self._names = list(dict.fromkeys([*self._names, *params]))
        self.__dict__.update(params)
        return self

    def partial_fit(self, X: Any, y: Any, **kwargs: Any) -> Self:
        """Train the last model for one more epoch."""
        return self._fit(X, y, resume=True, epochs=1, **kwargs)

    def _fit(self, X: Any, y: Any, resume: bool, classes: Any = None, **kwargs: Any) -> Self:
        if self.random_state is None:
            return super()._fit(X, y, resume, classes, **kwargs)
        # Training that resumes must not repeat the shuffles of the epochs before.
        done = len(getattr(self, "history_", {}).get("loss", ())) if resume else 0
        with seeded(check_random_state(self.random_state).randint(2**31 - 1) + (done << 32)):
            return super()._fit(X, y, resume, classes, **kwargs)

    def _routed(self, prefix: str) -> dict[str, Any]:
        parts = ((*name.partition("__"), value) for name, value in self.get_params().items())
        return {rest: value for head, _, rest, value in parts if head == prefix and rest}

    def _taken_by(self, function: Callable[..., Any]) -> dict[str, Any]:
        names = inspect.signature(function).parameters
        given = self.get_params().items()
        unset = [name for name, value in given if value is None and name in _DEFAULTS]
        return {name: value for name, value in given if name in names and name not in unset}

    def _build(self, X: Any, y: Any) -> Any:
        self.history_ = Logs()
        source = self.get_params()["model"] or self.build_fn
        if not callable(source):
            raise ValueError(f"Expected a model or a function that makes one, but got {source!r}.")
        make = (lambda: source) if isinstance(source, Model) else source
        wanted = inspect.signature(make).parameters
        arguments = self._taken_by(make)
        spare = self._spare(arguments)
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values()):
            arguments |= spare
        elif spare:
            _refuse(next(iter(spare)))
        if "meta" in wanted:
            arguments["meta"] = self._meta(X, y)
        if "params" in wanted:
            arguments["params"] = self.get_params()
        if "compile_kwargs" in wanted:
            arguments["compile_kwargs"] = self._compile_arguments("rmsprop")
        model = make(**arguments | self._routed("model"))
        if isinstance(model, Model) and "compile_kwargs" not in wanted:
            self._compile(model, taken=set(arguments))
        return model

    def _spare(self, by_builder: dict[str, Any]) -> dict[str, Any]:
        """The parameters that have no prefix, and that nothing asks for by name."""
        used = _DEFAULTS | by_builder | self._taken_by(Model.compile) | self._taken_by(Model.fit)
        given = self.get_params().items()
        return {k: v for k, v in given if k not in used and k.partition("__")[0] not in _ROUTES}

    def _meta(self, X: Any, y: Any) -> dict[str, Any]:
        learned = {name: value for name, value in vars(self).items() if name.endswith("_")}
        return learned | {
            "X_shape_": X.shape,
            "y_shape_": y.shape,
            "target_type_": type_of_target(y),
            "n_outputs_": 1 if y.ndim == 1 else y.shape[1],
            "n_outputs_expected_": 1,
        }

    def _compile_arguments(self, optimizer: Any) -> dict[str, Any]:
        optimizer = optimizers.get(optimizer if self.optimizer is None else self.optimizer)
        loss = self.loss
        if settings := self._routed("loss"):
            loss = (losses.catalog.find(loss) if isinstance(loss, str) else loss)(**settings)
        fresh = optimizer.from_config(optimizer.get_config() | self._routed("optimizer"))
        defaults = {"loss": loss, "metrics": None}
        return defaults | self._taken_by(Model.compile) | {"optimizer": fresh, "loss": loss}

    def _compile(self, model: Model, taken: set[str]) -> None:
        """Apply the settings that the model's own function did not take, over those it chose."""
        if not model.compiled:
            if self.loss is None:
                raise ValueError("Expected a compiled model, or a `loss` to compile it with.")
            model.compile(**self._compile_arguments("rmsprop"))
        elif self._taken_by(Model.compile).keys() - taken or self._routed("optimizer"):
            given = self._compile_arguments(model.optimizer)
            own = model._require_compiled("fit").arguments
            model.compile(**own | {key: value for key, value in given.items() if value is not None})

    def _train(self, model: Model, X: Any, y: Any, arguments: dict[str, Any]) -> None:
        arguments = self._taken_by(Model.fit) | self._routed("fit") | arguments
        if arguments.get("batch_size") == -1:
            arguments["batch_size"] = len(X)
        if isinstance(self, Classifier) and (by_class := arguments.pop("class_weight", None)):
            weights = compute_sample_weight(by_class, self._labels(y))
            given = arguments.get("sample_weight")
            arguments["sample_weight"] = weights if given is None else weights * given
        arguments["callbacks"] = self._callbacks(arguments.get("callbacks") or [])
        history = model.fit(X, self._targets(model, X, y), **arguments).history
        for name, values in history.items():
            self.history_.setdefault(name, []).extend(values)

    def _callbacks(self, callbacks: Any) -> list[Any]:
        """Make those given as classes, from `callbacks__patience` or `callbacks__0__patience`."""
        if not isinstance(callbacks, dict):
            callbacks = dict(enumerate(nest.flatten(callbacks)))
        settings = self._routed("callbacks")
        if settings and not any(isinstance(callback, type) for callback in callbacks.values()):
            raise ValueError("Expected callbacks as classes, to take the `callbacks__` settings.")

        def make(key: Any, kind: type) -> Any:
            own = {name.removeprefix(f"{key}__"): value for name, value in settings.items()}
            return kind(**{name: value for name, value in own.items() if "__" not in name})

        return [make(key, c) if isinstance(c, type) else c for key, c in callbacks.items()]

    def _outputs(self, X: Any, **kwargs: Any) -> Any:
        return super()._outputs(X, **self._routed("predict") | kwargs)


class KerasClassifier(Classifier, Wrapper):
    """A classifier, scored by accuracy."""


class KerasRegressor(Regressor, Wrapper):
    """A regressor, scored by R²."""


def _refuse(name: str) -> NoReturn:
    refuse_keras_1(name)
    raise ValueError(
        "Expected a parameter of `fit`, `compile` or the function that makes the model, "
        f"but none of them takes `{name}`."
    )
