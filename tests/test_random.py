import random

import numpy as np
import pytest

from denselet._random import next_seed
from denselet.utils import set_random_seed


def draws(seed):
    set_random_seed(seed)
    return random.random(), np.random.rand(), next_seed(), next_seed()


def test_one_seed_fixes_python_numpy_and_denselet():
    assert draws(1) == draws(np.int64(1))
    assert not set(draws(1)) & set(draws(2))
    assert 0 <= next_seed() < 2**62


@pytest.mark.parametrize("seed", [None, 1.5, -1, 2**32])
def test_bad_seeds_are_refused(seed):
    with pytest.raises(ValueError, match="seed"):
        set_random_seed(seed)
