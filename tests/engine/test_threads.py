import os
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest

import denselet as keras
from denselet import layers
from denselet.engine import threads

random = np.random.default_rng(0)
X = random.integers(50, size=(20_000, 9))
Y = random.integers(3, size=20_000)


@pytest.fixture(autouse=True)
def _default_count():
    yield
    keras.set_num_threads(None)


def trained(count, batch_size):
    keras.set_num_threads(count)
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            *(keras.Input((9,)), layers.Embedding(9000, 24), layers.Flatten()),
            *(layers.Dense(333, "gelu"), layers.BatchNormalization(), layers.Dropout(0.1)),
            *(layers.Dense(700, "relu"), layers.LayerNormalization(), layers.Dense(3, "softmax")),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    history = model.fit(X[:1001], Y[:1001], batch_size, verbose=0).history
    return (
        history,
        model.get_weights(),
        model.evaluate(X, Y, verbose=0),
        model.predict(X, verbose=0),
    )


@pytest.mark.parametrize("batch_size", [9, 250])
def test_results_are_the_same_bits_at_any_thread_count(batch_size, cpu):
    alone = trained(1, batch_size)
    for count in (2, 7):
        np.testing.assert_equal(trained(count, batch_size), alone)


def test_an_error_in_any_thread_reaches_the_caller():
    keras.set_num_threads(3)
    assert threads.map_in_threads(lambda n: n * n, range(100)) == [n * n for n in range(100)]
    with pytest.raises(ZeroDivisionError):
        threads.map_in_threads(lambda n: 1 / (n - 60), range(100))


def default_count(setup="", **settings):
    code = f"import os, denselet; {setup}print(denselet.get_num_threads())"
    return int(subprocess.check_output([sys.executable, "-c", code], env=os.environ | settings))


def test_the_count_follows_the_setting_and_a_workers_share():
    assert default_count(DENSELET_NUM_THREADS="5", OMP_NUM_THREADS="1") == 5
    assert default_count(OMP_NUM_THREADS="1") == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Needs CPU affinity.")
def test_the_count_follows_affinity():
    assert default_count("os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); ") == 1


@pytest.mark.parametrize("count", [0, -1, 1.5, 10**6])
def test_an_absurd_count_is_refused(count):
    with pytest.raises(ValueError, match="from 1 to 256"):
        keras.set_num_threads(count)


def test_a_busy_pool_keeps_nothing_of_a_finished_map():
    keras.set_num_threads(2)
    release, item = threading.Event(), np.zeros(3)
    threads.submit([release.wait] * max(len(threads._workers), 1))
    threads.map_in_threads(len, [item, item])
    kept = weakref.ref(item)
    del item
    assert kept() is None
    release.set()
