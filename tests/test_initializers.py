import numpy as np
import pytest

from denselet import initializers
from denselet.utils import set_random_seed


@pytest.mark.parametrize("name", initializers.catalog.parts)
def test_every_initializer_is_repeatable_and_survives_its_config(name):
    set_random_seed(0)
    original = initializers.get(name)
    set_random_seed(0)
    copy = type(original).from_config(original.get_config())
    values = original((3, 5))
    assert (values.shape, values.dtype) == ((3, 5), np.float32)
    assert values.flags.c_contiguous
    assert values.flags.writeable
    np.testing.assert_array_equal(values, original((3, 5)))
    np.testing.assert_array_equal(values, copy((3, 5)))


def test_objects_differ_unless_they_share_a_seed():
    he = initializers.he_normal
    assert (he()((9,)) != he()((9,))).all()
    assert (he(seed=0)((9,)) == he(seed=0)((9,))).all()


@pytest.mark.parametrize("shape", [(3, 7), (7, 3)])
def test_orthogonal(shape):
    values = initializers.Orthogonal(gain=2, seed=0)(shape)
    np.testing.assert_allclose(np.linalg.svd(values).S, 2, rtol=1e-5)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: initializers.get("glorot_unifrom"), "glorot_uniform"),
        (lambda: initializers.VarianceScaling(mode="in"), "fan_in"),
        (lambda: initializers.VarianceScaling(scale=0), "above 0"),
        (lambda: initializers.HeNormal(input_axes=[0]), "only one"),
        (lambda: initializers.Identity()((3,)), "matrix"),
        (lambda: initializers.Orthogonal()((3,)), "two or more"),
        (lambda: initializers.Constant([1, 2])((3,)), r"shape \(2,\)"),
    ],
)
def test_errors(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
