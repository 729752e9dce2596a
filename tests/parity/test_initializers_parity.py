import numpy as np
import pytest

from denselet import initializers
from denselet.utils import set_random_seed

keras = pytest.importorskip("keras")


@pytest.mark.parametrize("name", initializers.catalog.parts)
def test_same_arguments_and_distribution(name):
    keras.utils.set_random_seed(0)
    set_random_seed(0)
    ours, theirs = initializers.get(name), keras.initializers.get(name)
    assert theirs.get_config().items() <= ours.get_config().items()
    assert_same_distribution(ours, theirs, (300, 100))


@pytest.mark.parametrize("shape", [(30000,), (10, 100, 30)])
@pytest.mark.parametrize("mode", ["fan_in", "fan_out", "fan_avg"])
@pytest.mark.parametrize("distribution", ["uniform", "normal", "untruncated_normal"])
def test_variance_scaling(shape, mode, distribution):
    pair = (m.VarianceScaling(3, mode, distribution, 0) for m in (initializers, keras.initializers))
    assert_same_distribution(*pair, shape)


def assert_same_distribution(ours, theirs, shape):
    levels = [0.02, 0.2, 0.5, 0.8, 0.98]
    expected = np.asarray(theirs(shape))
    np.testing.assert_allclose(
        np.quantile(ours(shape), levels), np.quantile(expected, levels), atol=0.07 * expected.std()
    )
