"""What metrics do where Keras is no oracle."""

import numpy as np
import pytest

import denselet as keras


@pytest.mark.parametrize("mean", [0, 1e3, 1e6])
def test_r2_is_accurate_whatever_the_mean(cpu, mean):
    random, metric = np.random.default_rng(0), keras.metrics.R2Score()
    y = np.float32(mean + random.normal(size=(20, 37, 1)) + random.normal(size=(20, 1, 1)))
    p = np.float32(y + random.normal(size=y.shape))
    for batch in zip(y, p, strict=True):
        metric.update_state(*batch)
    expected = 1 - np.mean(np.float64(y - p) ** 2) / np.var(np.float64(y))
    assert metric.result().numpy() == pytest.approx(expected, abs=3e-3)
