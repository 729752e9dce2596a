import numpy as np

import denselet as keras

X = np.random.default_rng(0).normal(size=(40, 2))
Y = X.sum(axis=1)


def test_checkpoints_and_older_metric_names(tmp_path):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, kernel_initializer="zeros")])
    model.compile("sgd", "mse", metrics="mae")
    saved = []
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
