"""Wrong sizes and meddling callbacks get an error or a finite result, and never a crash."""

import numpy as np
import pytest

import denselet as keras
from denselet import layers, ops

X = np.random.default_rng(0).normal(size=(50, 3)).astype("float32")
Y = X.sum(axis=1)


def network(*stack):
    model = keras.Sequential([keras.Input((3,)), *(stack or [layers.Dense(4)]), layers.Dense(1)])
    model.compile("sgd", "mse")
    return model


def after_each_epoch(action):
    return keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: action())


@pytest.mark.parametrize(
    "make",
    [
        lambda: layers.Dense(10**9)(X),
        lambda: keras.Input((10**6, 10**6)),
        lambda: keras.Variable(np.zeros((3, 0))),
        lambda: keras.random.normal((2**31, 2**31)),
        lambda: ops.zeros((0, 3)),
        lambda: ops.ones((-2, -3)),
        lambda: ops.tile(X, (10**4, 10**4)),
        lambda: ops.repeat(X, 10**9),
        lambda: ops.one_hot([1, 2], 10**9),
        lambda: ops.array(X)[5:2],
    ],
)
def test_a_tensor_too_large_or_empty_is_refused(make):
    with pytest.raises(ValueError, match="1 to 1,073,741,824 values"):
        make()


def test_a_batch_too_large_for_its_widest_layer_is_refused():
    rows = np.zeros((100_000, 3), "float32")
    with pytest.raises(ValueError, match="smaller batch"):
        network(layers.Dense(100_000)).train_on_batch(rows, rows[:, 0])


def test_a_stack_too_deep_is_refused():
    with pytest.raises(ValueError, match="up to 1,000 layers"):
        keras.Sequential([layers.Identity()] * 1001)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"epochs": 2.5}, "epochs"),
        ({"batch_size": 0}, "batch_size"),
        ({"steps_per_epoch": np.inf}, "steps_per_epoch"),
        ({"validation_split": np.nan}, "validation_split"),
        ({"class_weight": np.ones(2)}, r"dict\(enumerate"),
    ],
)
def test_fit_names_the_argument_that_is_wrong(arguments, message):
    with pytest.raises(ValueError, match=message):
        network().fit(X, Y, verbose=0, **arguments)


@pytest.mark.parametrize("index", [np.nan, 1e30, -1e30, 5])
def test_indices_spoiled_during_fit_stay_inside_the_table(index):
    codes = np.zeros((50, 3), "float32")
    model = network(layers.Embedding(5, 2), layers.Flatten())
    spoil = after_each_epoch(lambda: codes.fill(index))
    history = model.fit(codes, Y, epochs=2, verbose=0, callbacks=spoil).history
    assert np.isfinite(history["loss"]).all()


@pytest.mark.parametrize(
    "meddle",
    [
        lambda model: model.add(layers.Dense(7)),
        lambda model: model.pop(),
        lambda model: model.compile("sgd", "mse"),
        lambda model: model.fit(X[:40], Y[:40], verbose=0),
        lambda model: model.set_weights([w * 0 for w in model.get_weights()]),
    ],
)
def test_fit_finishes_when_a_callback_changes_the_model(meddle):
    model = network()
    callback = after_each_epoch(lambda: meddle(model))
    history = model.fit(X, Y, epochs=2, verbose=0, callbacks=callback).history
    assert np.isfinite(history["loss"]).tolist() == [True, True]
