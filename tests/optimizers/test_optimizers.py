"""What optimizers do where Keras 3 is no oracle."""

import numpy as np
import pytest

import denselet as keras

X = np.random.default_rng(0).normal(size=(40, 2))
Y = X.sum(axis=1)


def line(optimizer="sgd", **arguments):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, kernel_initializer="zeros")])
    model.compile(optimizer, "mse", **arguments)
    return model


def trained(model, **arguments):
    model.fit(X, Y, shuffle=False, verbose=0, **arguments)
    return model.get_weights()[0]


def test_keras_2_decay_is_inverse_time_decay():
    schedule = keras.optimizers.schedules.InverseTimeDecay(0.1, 1, 0.5)
    old = keras.optimizers.Adam(lr=0.1, decay=0.5, epsilon=None)
    expected = trained(line(keras.optimizers.Adam(schedule)), epochs=3)
    np.testing.assert_allclose(trained(line(old), epochs=3), expected, rtol=1e-5)


def test_a_rate_factor_scales_one_weights_steps():
    slow = line()
    slow.weights[0].rate_factor = 0.25
    np.testing.assert_allclose(trained(slow, batch_size=40) * 4, trained(line(), batch_size=40))


def test_only_broken_slots_are_forgotten():
    trained(model := line("adagrad"))
    *_, broken, sound = model.optimizer.variables
    broken.assign([[np.nan], [1]])
    before = sound.numpy()
    model.optimizer.forget_non_finite()
    np.testing.assert_allclose(broken.numpy(), 0.1)
    assert sound.numpy() == before


def test_accumulated_gradients_are_refused():
    with pytest.raises(ValueError, match="larger batch"):
        keras.optimizers.Adam(gradient_accumulation_steps=2)


@pytest.mark.parametrize("epochs", [0, 50])
@pytest.mark.filterwarnings("ignore:Training stopped")
def test_averages_never_replace_weights_with_worse_than_the_last_finite(epochs):
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, None, False, "ones")])
    model.compile(keras.optimizers.SGD(1e3, use_ema=True), "mse")
    model.fit(np.ones((64, 1)), np.zeros(64), epochs=epochs, verbose=0)
    assert 1 <= abs(model.get_weights()[0].item()) < np.inf
