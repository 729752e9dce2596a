"""What optimizers, metrics and callbacks do where Keras 3 is no oracle."""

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


@pytest.mark.parametrize("mean", [0, 1e3, 1e6])
def test_r2_is_accurate_whatever_the_mean(cpu, mean):
    random, metric = np.random.default_rng(0), keras.metrics.R2Score()
    y = np.float32(mean + random.normal(size=(20, 37, 1)) + random.normal(size=(20, 1, 1)))
    p = np.float32(y + random.normal(size=y.shape))
    for batch in zip(y, p, strict=True):
        metric.update_state(*batch)
    expected = 1 - np.mean(np.float64(y - p) ** 2) / np.var(np.float64(y))
    assert metric.result().numpy() == pytest.approx(expected, abs=3e-3)


def test_every_part_is_rebuilt_from_its_config():
    for family in (keras.losses, keras.metrics, keras.optimizers):
        for kind in family.catalog.parts.values():
            if isinstance(kind, type):
                is_trade_off = kind.__module__.endswith("trade_offs")
                config = (kind(0.5) if is_trade_off else kind()).get_config()
                assert kind.from_config(config).get_config() == config


def test_checkpoints_and_older_metric_names(tmp_path):
    model, saved = line(metrics="mae"), []
    model.save = model.save_weights = saved.append
    checkpoint = keras.callbacks.ModelCheckpoint
    callbacks = [
        checkpoint(tmp_path / "best{epoch}", "mean_absolute_error", save_best_only=True),
        checkpoint(tmp_path / "never", "loss", save_best_only=True, initial_value_threshold=0),
        checkpoint(tmp_path / "even{epoch}-{mean_absolute_error:.0f}", period=2),
        checkpoint(tmp_path / "batch{epoch}-{batch}", save_freq=3),
    ]
    history = model.fit(X, Y, epochs=2, verbose=0, callbacks=callbacks).history
    assert saved == [str(tmp_path / name) for name in ("best1", "batch2-1", "best2", "even2-1")]
    assert list(history) == ["loss", "mae"]
    assert history["mean_absolute_error"] == history["mae"]
