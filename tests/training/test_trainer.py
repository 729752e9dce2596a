import signal
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import denselet as keras
from denselet.layers import Dense, Dropout

X = np.random.default_rng(0).normal(size=(50, 3))
Y = X @ [1.0, -2.0, 0.5]


def network(*layers, loss="mse", **options):
    model = keras.Sequential([keras.Input((3,)), *(layers or [Dense(4, "tanh"), Dense(1)])])
    model.compile("adam", loss, **options)
    return model


def trained_weights(x, seed=0):
    keras.utils.set_random_seed(seed)
    model = network(Dense(9, "relu"), Dropout(0.3), Dense(1))
    model.fit(x, Y, epochs=3, batch_size=7, verbose=0)
    return b"".join(weights.tobytes() for weights in model.get_weights())


def test_one_seed_gives_the_same_bits():
    assert trained_weights(X) == trained_weights(X) != trained_weights(X, seed=1)


@pytest.mark.parametrize(
    "dress",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda x: x.astype(">f8"),
        lambda x: np.repeat(x.astype(np.float32), 2, axis=1)[:, ::2],
        lambda x: pd.DataFrame(x).astype({0: "Float64", 1: object}),
        lambda x: [x],
    ],
)
def test_the_form_of_the_data_does_not_matter(dress):
    assert trained_weights(dress(X)) == trained_weights(X)


@pytest.mark.parametrize("declare", [{"input_shape": (1,)}, {"input_dim": 1}, {}])
def test_a_flat_list_is_rows_of_a_one_input_model(declare):
    model = keras.Sequential([Dense(1, kernel_initializer="ones", **declare)])
    assert model.predict([1.0, 2.0, 3.0, 100.0], verbose=0).tolist() == [[1], [2], [3], [100]]


def test_large_arrays_of_other_types_are_converted_in_pieces():
    x = np.random.default_rng(0).integers(9, size=(400_001, 3))
    model = network(Dense(1, kernel_initializer="ones"))
    np.testing.assert_array_equal(model.predict(x, verbose=0)[:, 0], x.sum(axis=1))
    assert model.evaluate(x, x.sum(axis=1) + 2, verbose=0) == pytest.approx(4)


def test_each_epoch_visits_every_row_once_in_a_new_order():
    class Watch(keras.callbacks.Callback):
        def on_train_batch_end(self, batch, logs=None):
            sums.append(logs["loss"] * (batch + 1))

    sums, model = [], keras.Sequential([Dense(1, kernel_initializer="zeros")])
    model.compile(keras.optimizers.SGD(lr=0), "mae")
    model.fit(np.ones(9), np.arange(9), batch_size=1, epochs=2, verbose=0, callbacks=[Watch()])
    first, second = np.diff(np.reshape(sums, (2, 9)), prepend=0).round().tolist()
    assert sorted(first) == sorted(second) == list(range(9))
    assert first != second


@pytest.mark.parametrize(
    ("noise_shape", "rows_alike", "columns_alike"),
    [(None, False, False), ((1, 400), True, False), ((None, 1), False, True)],
)
def test_dropout(noise_shape, rows_alike, columns_alike):
    layer, ones = Dropout(0.25, noise_shape, seed=1), np.ones((400, 400))
    dropped = layer(ones, training=True)
    assert np.unique(dropped) == pytest.approx([0, 4 / 3])
    assert (dropped == 0).mean() == pytest.approx(0.25, abs=0.06)
    assert (dropped == dropped[:1]).all() == rows_alike
    assert (dropped == dropped[:, :1]).all() == columns_alike
    assert (Dropout(0.25, noise_shape, seed=1)(ones, training=True) == dropped).all()
    assert (layer(ones, training=True) != dropped).any()
    assert (layer(ones) == 1).all()


def spoilt(value):
    x = X.copy()
    x[41, 2] = value
    return x


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": spoilt(np.nan)}, "NaN at row 41, column 2"),
        ({"validation_data": (spoilt(np.inf), Y)}, "validation x, but found infinity at row 41"),
        ({"x": pd.DataFrame(X).assign(city="Oslo")}, "column 'city' of x, but found text"),
        ({"y": np.zeros(49)}, "x has 50, y has 49"),
        ({"x": X[:, :2]}, r"shape \(rows, 3\), but got \(50, 2\)"),
        ({"x": X[:0]}, "empty"),
        ({"y": np.arange(50) // 12}, "labels from 0 to 3, but found 4 at row 48"),
        ({"validation_data": (X, -np.ones(50))}, "found -1 at row 0"),
        ({"y": np.eye(4)[np.zeros(50, int)]}, "use 'categorical_crossentropy'"),
        ({"y": None}, "Expected targets"),
        ({"batch_size": 0}, "batch_size"),
        ({"validation_split": 1.0}, "leaves no rows"),
        ({"class_weight": {0: 2}, "sample_weight": np.ones(50)}, "no `sample_weight`"),
    ],
)
def test_bad_data_is_refused_before_any_weight_changes(arguments, message):
    model = network(Dense(4, "softmax"), loss="sparse_categorical_crossentropy")
    before = model.get_weights()
    with pytest.raises(ValueError, match=message):
        model.fit(**{"x": X, "y": np.zeros(50), "verbose": 0} | arguments)
    np.testing.assert_equal(model.get_weights(), before)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Dense(1, "rellu"), "Did you mean 'relu'"),
        (lambda: Dense(0), "units"),
        (lambda: network(loss="mean_square_error"), "Did you mean 'mean_squared_error'"),
        (lambda: network(metrics=["precission"]), "Did you mean 'precision'"),
        (lambda: network().compile("adamm"), "Did you mean 'adam'"),
        (lambda: keras.Sequential([Dense(1)]).fit(X, Y), "Call `compile`"),
        (lambda: network().predict(X[0]), "For a single row"),
        (lambda: network().predict(spoilt(np.nan)), "NaN at row 41, column 2"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="Needs an interval timer.")
def test_an_interrupt_inside_an_epoch_leaves_the_model_usable():
    class Interrupt(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            signal.setitimer(signal.ITIMER_REAL, 0.01)

    model, rows = network(Dense(300), Dense(300), Dense(1)), 500_000
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(np.ones((rows, 3)), np.ones(rows), 2, verbose=0, callbacks=[Interrupt()])
    finally:
        signal.signal(signal.SIGALRM, before)
    assert int(model.optimizer.iterations) < rows // 2
    assert np.isfinite(model.fit(X, Y, verbose=0).history["loss"]).all()


def test_importing_loads_no_heavy_library():
    code = "import denselet, sys; denselet.Sequential; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"llvmlite", "pandas", "sklearn", "scipy", "h5py", "rich"} & set(loaded)


@pytest.mark.parametrize("rows", [1, 5])
def test_repeated_small_predictions_stay_right(rows):
    model = network(Dense(70, "relu"), Dense(1))
    for _ in range(2):
        expected = model.predict(X.tolist(), verbose=0)
        actual = [model.predict(X[i : i + rows], verbose=0) for i in range(0, 50, rows)]
        np.testing.assert_allclose(np.concatenate(actual), expected, atol=1e-6)
        with pytest.raises(ValueError, match="NaN at row 0, column 2"):
            model.predict(spoilt(np.nan)[41 : 41 + rows], verbose=0)
        model.fit(X, Y, verbose=0)
    model.add(Dense(2))
    assert model.predict(X[:rows], verbose=0).shape == (rows, 2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_mapped_file_trains_like_an_array_without_being_copied(tmp_path, dtype):
    x = np.random.default_rng(0).normal(size=(100_000, 60)).astype(dtype)
    np.save(tmp_path / "x.npy", x)

    def train(x):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([Dense(1)])
        model.compile("sgd", "mse")
        model.fit(x, x[:, 0], validation_split=0.1, verbose=0)
        return model.get_weights()

    expected = train(x)
    tracemalloc.start()
    actual = train(np.load(tmp_path / "x.npy", mmap_mode="r"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_equal(actual, expected)
    assert peak < x.size * 4 / 2


def test_a_changed_layer_waits_for_a_new_compile_however_often_it_predicts():
    layer = keras.layers.Dense(1, kernel_initializer="ones")
    model, x = keras.Sequential([keras.Input((1,)), layer]), -np.ones((1, 1))
    model.predict(x, verbose=0)
    layer.activation = keras.activations.relu
    assert [model.predict(x, verbose=0).item() for _ in range(4)] == [-1] * 4
    model.compile()
    assert model.predict(x, verbose=0).item() == 0


def test_a_layers_metric_does_not_replace_the_loss():
    class Counting(keras.layers.Layer):
        def __init__(self):
            super().__init__()
            self.seven = keras.metrics.Mean(name="loss")

        def call(self, x):
            self.seven.update_state(7)
            return x

    model = keras.Sequential([keras.Input((1,)), Counting()])
    model.compile("sgd", "mse")
    scores = model.evaluate(np.ones((4, 1)), np.zeros(4), verbose=0, return_dict=True)
    assert scores == {"loss": 1, "loss_1": 7}
