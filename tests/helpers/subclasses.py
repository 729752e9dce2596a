"""The manual's table of hooks, and a workflow that uses a subclass of each class in it."""

import functools
import inspect
import re
from pathlib import Path

import numpy as np

X = np.random.default_rng(0).normal(size=(8, 2)).astype(np.float32)
BASES = {
    "Layer": "layers.Dense",
    "Model": "Model",
    "Loss": "losses.MeanSquaredError",
    "Metric": "metrics.MeanAbsoluteError",
    "Optimizer": "optimizers.Adam",
    "Callback": "callbacks.Callback",
    "LearningRateSchedule": "optimizers.schedules.ExponentialDecay",
    "Initializer": "initializers.RandomNormal",
    "Regularizer": "regularizers.L2",
    "Constraint": "constraints.MaxNorm",
}


def base(keras, kind):
    return functools.reduce(getattr, BASES[kind].split("."), keras)


def documented(keras):
    """The hooks that are called, refused and not needed, by class."""
    page = (Path(__file__).parents[2] / "docs/keras.md").read_text("utf-8")
    table = {}
    for row in re.findall(r"^\| (`.*)\|$", page.split("## Subclassing")[1].split("##")[0], re.M):
        kinds, *columns = (re.findall(r"`(\w+)`", cell) for cell in row.split("|"))
        table |= dict.fromkeys(kinds, columns)
    table["Callback"][0] += [name for name in dir(base(keras, "Callback")) if name[:3] == "on_"]
    return table


def spy(parent, name, note):
    """An override that calls `note`, and then what it overrides."""
    inherited = inspect.getattr_static(parent, name, lambda self, *args: None)
    function = getattr(inherited, "fget", None) or getattr(inherited, "__func__", inherited)

    @functools.wraps(function, assigned=("__name__",), updated=())
    def override(*args, **kwargs):
        note(name)
        return function(*args, **kwargs)

    if isinstance(inherited, property):
        return property(override, inherited.fset)
    return classmethod(override) if isinstance(inherited, classmethod) else override


def run_workflow(keras, hooks, folder):
    """Build, train, save and load with spies on `hooks`, and return those that were called."""
    called = {kind: set() for kind in BASES}

    class Network(keras.Model):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.inner = keras.Sequential([keras.Input((2,)), dense()])

        def call(self, inputs):
            return self.inner(inputs)

    class Dense(keras.layers.Dense):
        def save_assets(self, path):
            Path(path, "note").write_text("kept")

    own = {}
    for kind in BASES:
        parent = {"Model": Network, "Layer": Dense}.get(kind) or base(keras, kind)
        spies = {name: spy(parent, name, called[kind].add) for name in hooks.get(kind, ())}
        own[kind] = type(f"Own{kind}", (parent,), {"__module__": __name__, **spies})

    def dense():
        return own["Layer"](
            1,
            kernel_initializer=own["Initializer"](),
            kernel_constraint=own["Constraint"](),
            activity_regularizer=own["Regularizer"](),
        )

    custom = {part.__name__: part for part in own.values()}
    callbacks = [
        own["Callback"](),
        keras.callbacks.EarlyStopping(restore_best_weights=True),
        keras.callbacks.ModelCheckpoint(folder / "m.keras"),
    ]
    for model in (own["Model"](), keras.Sequential([keras.Input((2,)), dense()])):
        optimizer = own["Optimizer"](own["LearningRateSchedule"](0.1, 10, 0.5))
        model.compile(optimizer, own["Loss"](), metrics=[own["Metric"]()])
        weights_only = keras.callbacks.ModelCheckpoint(
            folder / "m.weights.h5", save_weights_only=True
        )
        model.fit(
            X, X[:, :1], validation_split=0.5, callbacks=[*callbacks, weights_only], verbose=0
        )
        model.predict(X, callbacks=callbacks[:1], verbose=0)
        model.summary(print_fn=lambda *args, **kwargs: None)
        keras.models.load_model(folder / "m.keras", custom_objects=custom)
    return called
