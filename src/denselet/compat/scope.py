"""The parts of Keras that Denselet leaves out. A script may import them, but not use them."""

import re
from typing import Any, NoReturn

_DENSE_ONLY = "it trains dense networks, without {}"
OWN_LOOP = "it computes gradients only inside `fit` and `train_on_batch`"
NO_BRANCHES = "every step does the same work, so choose between values with `where`"
OWN_DATA = "pass `fit` arrays, data frames, a generator or a `PyDataset`"

_REASONS = {
    r"layers\.(\w*Conv\w*|\w*Pool\w*|(\w*Padding|Cropping|UpSampling|Spatial\w+|Locally\w+)\dD)": (
        _DENSE_ONLY.format("convolutions or pooling")
    ),
    r"layers\.(\w*(LSTM|GRU|RNN)\w*|Bidirectional|TimeDistributed|Masking|RepeatVector|Permute)": (
        _DENSE_ONLY.format("recurrent or sequence layers")
    ),
    r"layers\.\w*Attention": _DENSE_ONLY.format("attention"),
    r"layers\.(Random[A-Z]\w+|Resizing|CenterCrop)|applications": _DENSE_ONLY.format(
        "image models"
    ),
    r"layers\.(TextVectorization|StringLookup|Hashing|HashedCrossing|DenseFeatures)"
    r"|preprocessing|utils\.(\w+_from_\w+|\w*img\w*|pad_sequences|FeatureSpace)": (
        "prepare the data as numbers first, with pandas or scikit-learn"
    ),
    r"datasets|utils\.get_file": "it downloads nothing, so load the data from a file",
    r"callbacks\.TensorBoard": "record the training with `CSVLogger`",
    r"distribution|utils\.multi_gpu_model": "it computes on one machine's CPU",
    r"utils\.model_to_dot": "`plot_model` draws the layers without Graphviz",
    r"callbacks\.(BackupAndRestore|OrbaxCheckpoint)": (
        "save with `ModelCheckpoint`, and resume with `load_model` and `initial_epoch`"
    ),
    r"callbacks\.RemoteMonitor|utils\.Progbar": "write a `Callback` of your own",
    r"layers\.((Group|RMS|Spectral)Normalization|EinsumDense|ThresholdedReLU|Wrapper)": (
        "write it as a `Layer` of your own, with `keras.ops`"
    ),
    r"losses\.(CTC|Circle|Dice|Tversky)|metrics\.(\w*IoU|\w+Correlation)": (
        "write it as a function of `y_true` and `y_pred`, with `keras.ops`"
    ),
    r"optimizers\.(Adafactor|Muon|ScheduleFreeAdamW|LossScaleOptimizer)": "try `AdamW`",
    r"ops\.(cond|switch|\w+_loop|scan)": NO_BRANCHES,
    r"backend\.gradients": OWN_LOOP,
}
# Those of Keras's top level, which `from keras import *` brings too.
LEFT_OUT_MODULES = ("applications", "datasets", "distribution", "preprocessing")


class OutOfScopeError(NotImplementedError):
    """A script used a part of Keras or TensorFlow that Denselet leaves out."""


class LeftOut(type):
    """Stands for a class, function or module, and for all within it, until something is called."""

    reason: str

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise OutOfScopeError(f"Denselet has no `{cls.__name__}`: {cls.reason}.")

    def __getattr__(cls, name: str) -> "LeftOut":
        if name.startswith("_"):
            raise AttributeError(name)
        return left_out(f"{cls.__name__}.{name}", cls.reason)


def left_out(name: str, reason: str) -> LeftOut:
    return LeftOut(name, (), {"reason": reason})


def find_left_out(path: str) -> LeftOut | None:
    """Return the stand-in for a path such as `layers.Conv2D`, if it is one of those left out."""
    reasons = (reason for names, reason in _REASONS.items() if re.fullmatch(names, path))
    return next((left_out(path, reason) for reason in reasons), None)
