"""Real Keras, on its TensorFlow backend, as the oracle."""

import os

import numpy as np
import pytest

import denselet
from denselet.engine.cpu.target import compiling_for

TOLERANCE = 1e-4


@pytest.fixture(scope="session")
def real_keras():
    os.environ["KERAS_BACKEND"] = "tensorflow"  # Cross-entropy differs between backends.
    pytest.importorskip("tensorflow")
    return pytest.importorskip("keras")


@pytest.fixture
def assert_parity(real_keras):
    """Check that a script gives the same numbers in both libraries, from equal weights.

    `build(keras)` returns a compiled model, and `use(keras, model)` returns numbers, in any
    nest of dicts and lists. Those and the final weights are compared. Keras runs once, and
    Denselet once for each instruction set.
    """

    def check(build, use):
        real_keras.utils.set_random_seed(0)
        oracle = build(real_keras)
        start = oracle.get_weights()
        expected = {"result": use(real_keras, oracle), "weights": oracle.get_weights()}

        for cpu in ["host", "avx2"]:
            with compiling_for(cpu):
                model = build(denselet)
                model.set_weights(start)
                actual = {"result": use(denselet, model), "weights": model.get_weights()}
            assert_close(actual, expected, where=cpu)

    return check


def assert_close(actual, expected, where):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), where
        for key in expected:
            assert_close(actual[key], expected[key], f"{where}[{key!r}]")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_close(*pair, f"{where}[{index}]")
    else:
        assert np.shape(actual) == np.shape(expected), where
        np.testing.assert_allclose(
            actual, expected, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=False, err_msg=where
        )
