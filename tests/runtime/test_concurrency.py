import gc
import multiprocessing
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import denselet as keras
from denselet.engine.cpu import jit

X = np.random.default_rng(0).normal(size=(600, 40)).astype(np.float32)


def build(width):
    dense = keras.layers.Dense
    start = keras.initializers.GlorotUniform(seed=width)
    model = keras.Sequential(
        [dense(width, "relu", kernel_initializer=start), dense(1, kernel_initializer=start)]
    )
    model.compile("adam", "mse")
    return model


def train(width):
    model = build(width)
    model.fit(X, X[:, 0], batch_size=200, epochs=20, shuffle=False, verbose=0)
    return model.predict(X, verbose=0).tobytes()


WIDTHS = [3, 20, 500, 700]


def test_models_train_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(train, WIDTHS * 2)) == list(map(train, WIDTHS)) * 2


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="Needs fork.")
def test_models_train_after_a_fork():
    train(700)  # So that the parent has compiled code and threads.
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(train, [5, 700]).get(timeout=60) == [train(5), train(700)]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="Needs fork.")
def test_a_fork_waits_for_a_thread_that_is_inside_llvm():
    inside = threading.Event()

    def linger():
        with jit.LOCK:
            inside.set()
            threading.Event().wait(0.3)

    threading.Thread(target=linger).start()
    inside.wait()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(train, [6]).get(timeout=60) == train(6)


def test_one_model_predicts_from_several_threads():
    model = build(64)
    parts = [X[i : i + 1 + i % 200] for i in range(400)]
    expected = [model.predict(part, verbose=0) for part in parts]
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_equal(
            list(pool.map(lambda x: model.predict(x, verbose=0), parts)), expected
        )


def test_nothing_holds_on_to_a_model_or_its_data():
    model, x = build(8), X.copy()
    model.fit(x, x[:, 0], verbose=0)
    data, weights = weakref.ref(x), weakref.ref(model.weights[0].matrix)
    del x
    gc.collect()
    assert data() is None
    del model
    gc.collect()
    assert weights() is None
