from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from denselet.callbacks import EarlyStopping

keras = pytest.importorskip("keras")


def outcome(callback, monitor, values):
    """Run a model whose only weight is the number of its epoch."""
    accuracy = SimpleNamespace(name="accuracy", direction="up")
    model = SimpleNamespace(stop_training=False, metrics=[accuracy])
    model.get_weights = lambda: model.weight
    model.set_weights = lambda weight: setattr(model, "weight", weight)
    callback.set_model(model)
    callback.on_train_begin()
    for epoch, value in enumerate(values):
        model.weight = epoch
        callback.on_epoch_end(epoch, {monitor: value})
        if model.stop_training:
            break
    callback.on_train_end()
    return model.weight, callback.stopped_epoch, callback.best_epoch, callback.best, callback.wait


@pytest.mark.parametrize(("monitor", "mode"), [("val_loss", "min"), ("val_accuracy", "max")])
def test_same_decisions(monitor, mode):
    rng = np.random.default_rng(0)
    grid = product([0, 0.125], [0, 1, 3], [0], ["auto"], [None, 0.5], [False, True], [0, 2])
    for arguments in grid:
        ours = EarlyStopping(monitor, *arguments)
        theirs = keras.callbacks.EarlyStopping(monitor, *arguments)
        theirs.mode = mode  # Keras reads directions only from a model it has compiled.
        for _ in range(2):
            values = (rng.integers(0, 9, 12) / 8).tolist()  # Eighths, to provoke exact ties.
            assert outcome(ours, monitor, values) == outcome(theirs, monitor, values), arguments
