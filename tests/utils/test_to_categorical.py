import numpy as np
import pytest

from denselet.utils import to_categorical


def test_one_hot():
    np.testing.assert_array_equal(to_categorical([2, 0]), [[0, 0, 1], [1, 0, 0]])


@pytest.mark.parametrize(
    ("labels", "classes", "message"),
    [
        ([1, 2, 3], 3, "from 1 to 3"),
        (["cat"], None, "text"),
        ([0, np.nan], None, "NaN at row 1"),
        ([0], 2.5, "positive integer"),
    ],
)
def test_errors(labels, classes, message):
    with pytest.raises(ValueError, match=message):
        to_categorical(labels, classes)
