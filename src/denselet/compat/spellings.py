"""Keras 2's spellings, which scripts in wide use still have."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
Result = TypeVar("Result")

# Old modules and names, and where each is today. The empty path is Denselet itself.
MOVED = {
    old: today
    for today, olds in {
        "": "api engine src",
        "backend": "backend.tensorflow_backend",
        "constraints.MaxNorm": "constraints.maxnorm",
        "constraints.NonNeg": "constraints.nonneg",
        "constraints.UnitNorm": "constraints.unitnorm",
        "layers": """base_layer input_layer topology layers.advanced_activations
            layers.convolutional layers.core layers.embeddings layers.experimental layers.merge
            layers.noise layers.normalization layers.pooling layers.preprocessing layers.recurrent
            layers.wrappers layers.batch_normalization""",
        "layers.GlobalAveragePooling1D": "layers.GlobalAvgPool1D",
        "layers.GlobalMaxPooling1D": "layers.GlobalMaxPool1D",
        "models": "sequential training",
        "optimizers": """optimizer_v2 optimizers.experimental optimizers.legacy optimizers.adam_v2
            optimizers.gradient_descent_v2 optimizers.rmsprop_v2""",
        "optimizers.Adam": "optimizers.adam",
        "optimizers.RMSprop": "optimizers.rmsprop",
        "optimizers.SGD": "optimizers.sgd",
        "optimizers.schedules": "experimental",
        "saving.deserialize_keras_object": "utils.deserialize_keras_object",
        "saving.serialize_keras_object": "utils.serialize_keras_object",
        "utils": "utils.data_utils utils.generic_utils utils.np_utils utils.vis_utils",
        "utils.PyDataset": "utils.Sequence",
    }.items()
    for old in olds.split()
}

# Keras 2's arguments. Those that map to None only told Keras how to run.
_KERAS_2_ARGUMENTS = {
    "alpha": "negative_slope",
    "max_queue_size": None,
    "use_multiprocessing": None,
    "workers": None,
}

# Keras 1's arguments are refused, as some changed their meaning along with their name.
_KERAS_1_ARGUMENTS = {
    "W_constraint": "kernel_constraint",
    "W_regularizer": "kernel_regularizer",
    "b_constraint": "bias_constraint",
    "b_regularizer": "bias_regularizer",
    "bias": "use_bias",
    "init": "kernel_initializer",
    "input": "inputs",
    "nb_epoch": "epochs",
    "nb_val_samples": "validation_steps",
    "output": "outputs",
    "output_dim": "units",
    "p": "rate",
    "samples_per_epoch": "steps_per_epoch",
    "show_accuracy": 'compile(metrics=["accuracy"])',
    "sigma": "stddev",
}


def refuse_keras_1(argument: str) -> None:
    if today := _KERAS_1_ARGUMENTS.get(argument):
        raise TypeError(f"`{argument}` is Keras 1's spelling. Write `{today}` instead.")


def accepts_old_arguments(method: Callable[P, Result]) -> Callable[P, Result]:
    """Let `method` take Keras 2's arguments, and say what became of Keras 1's."""
    own = inspect.signature(method).parameters

    @functools.wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> Result:
        for old in [name for name in kwargs if name not in own]:
            refuse_keras_1(old)
            if old in _KERAS_2_ARGUMENTS:
                if (today := _KERAS_2_ARGUMENTS[old]) is None:
                    del kwargs[old]
                elif today in own and today not in kwargs:
                    kwargs[today] = kwargs.pop(old)
        return method(*args, **kwargs)

    return call


class Keras2Methods:
    """The methods of `Model` that Keras has since dropped."""

    def predict_classes(self: Any, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
        scores = self.predict(x, batch_size, verbose)
        return scores.argmax(axis=-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")

    def predict_proba(self: Any, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
        return self.predict(x, batch_size, verbose)

    def fit_generator(
        self: Any, generator: Any, steps_per_epoch: int | None = None, epochs: int = 1, **rest: Any
    ) -> Any:
        return self.fit(generator, steps_per_epoch=steps_per_epoch, epochs=epochs, **rest)

    def evaluate_generator(self: Any, generator: Any, steps: int | None = None, **rest: Any) -> Any:
        return self.evaluate(generator, steps=steps, **{"verbose": 0} | rest)

    def predict_generator(self: Any, generator: Any, steps: int | None = None, **rest: Any) -> Any:
        return self.predict(generator, steps=steps, **{"verbose": 0} | rest)
