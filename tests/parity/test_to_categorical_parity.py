import numpy as np
import pytest

from denselet.utils import to_categorical

keras = pytest.importorskip("keras")


@pytest.mark.parametrize("classes", [None, 5])
@pytest.mark.parametrize(
    "labels", [2, [1], [[1]], [0, 2], [[0], [2]], [[0, 1], [2, 0]], [1.7, 0], [-1, 1], [True]]
)
def test_same_array(labels, classes):
    expected = keras.utils.to_categorical(labels, classes)
    np.testing.assert_array_equal(to_categorical(labels, classes), expected, strict=True)
