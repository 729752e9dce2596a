"""Every kind of call in Keras's API, beside Keras itself, on a small and on a large problem."""

import importlib
import itertools
import pickle
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from .harness import figure, isolated, print_table, seconds

# The widths of a classifier, its rows and its batch size.
PROBLEMS = {"small": ((9, 24, 12, 3), 600, 16), "large": ((180, 384, 192, 7), 60_000, 200)}


def calls(keras, widths, rows, batch_size, folder):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(rows, widths[0])), random.integers(widths[-1], size=rows)
    frame, chances = pd.DataFrame(x), random.dirichlet(np.ones(widths[-1]), rows).astype("f4")
    batches = [(x[i : i + batch_size], y[i : i + batch_size]) for i in range(0, rows, batch_size)]
    quietly = {"batch_size": batch_size, "verbose": 0}

    def build():
        hidden = (keras.layers.Dense(width, "relu") for width in widths[1:-1])
        last = keras.layers.Dense(widths[-1], "softmax")
        model = keras.Sequential([keras.Input(widths[:1]), *hidden, last])
        model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
        return model

    model, whole, weights = build(), folder / "model.keras", folder / "model.weights.h5"
    watcher = keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: None)
    stream, auc = itertools.cycle(batches), keras.metrics.AUC()
    return {
        "build and `compile`": build,
        "a new model's first epoch": lambda: build().fit(x, y, **quietly),
        "`fit`, an epoch": lambda: model.fit(x, y, **quietly),
        "with a frame and a split": lambda: model.fit(frame, y, validation_split=0.2, **quietly),
        "with a batch callback": lambda: model.fit(x, y, callbacks=[watcher], **quietly),
        "from a generator": lambda: model.fit(
            (batch for batch in stream), steps_per_epoch=len(batches), verbose=0
        ),
        "`train_on_batch`": lambda: model.train_on_batch(*batches[0]),
        "`test_on_batch`": lambda: model.test_on_batch(*batches[0]),
        "`predict_on_batch`": lambda: model.predict_on_batch(batches[0][0]),
        "`model(x)`": lambda: np.asarray(model(batches[0][0])),
        "`layer(x)`": lambda: np.asarray(model.layers[0](batches[0][0])),
        "`evaluate`": lambda: model.evaluate(x, y, **quietly),
        "`predict`": lambda: model.predict(x, **quietly),
        "`get_weights`, `set_weights`": lambda: model.set_weights(model.get_weights()),
        "`summary`": lambda: model.summary(print_fn=lambda line: None),
        "`save`": lambda: model.save(whole),
        "`load_model`": lambda: keras.models.load_model(whole),
        "`save_weights`": lambda: model.save_weights(weights),
        "`load_weights`": lambda: model.load_weights(weights),
        "`clone_model`": lambda: keras.models.clone_model(model),
        "pickle and unpickle": lambda: pickle.loads(pickle.dumps(model)),
        "`Normalization.adapt`": lambda: keras.layers.Normalization().adapt(x),
        "`to_categorical`": lambda: keras.utils.to_categorical(y),
        "a loss, on arrays": lambda: np.asarray(
            keras.losses.sparse_categorical_crossentropy(y, chances)
        ),
        "a metric, on arrays": lambda: float(auc(y == 0, chances[:, 0])),
        "an op, on arrays": lambda: np.asarray(keras.ops.mean(keras.ops.tanh(chances), axis=0)),
    }


def typical_seconds(call, patience=0.3):
    """The median of at least three calls, after one that warms the caches."""
    call()
    samples, until = [], time.perf_counter() + patience
    while len(samples) < 3 or time.perf_counter() < until:
        samples.append(seconds(call))
    return median(samples)


def time_calls(library, problem):
    with TemporaryDirectory() as folder:
        named = calls(importlib.import_module(library), *PROBLEMS[problem], Path(folder))
        return {name: typical_seconds(call) for name, call in named.items()}


def main():
    columns, header = [], ["call"]
    for problem in PROBLEMS:
        ours, theirs = (isolated(time_calls, library, problem) for library in ("denselet", "keras"))
        columns.append([figure(1000 * ours[name]) for name in ours])
        columns.append([figure(theirs[name] / ours[name]) for name in ours])
        header += [f"{problem}, ms", "Keras's time over that"]
    print_table("Warm calls:", header, list(zip(ours, *columns, strict=True)))


if __name__ == "__main__":
    main()
