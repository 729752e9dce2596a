import numpy as np
import pytest

import denselet as keras
from denselet.engine.cpu import target

needs_bfloat16 = pytest.mark.skipif(not target.current().has_bfloat16, reason="No bfloat16 here.")


@pytest.fixture(autouse=True)
def _default_policy():
    yield
    keras.mixed_precision.set_global_policy("float32")


def trained(policy, widths, batch_size, optimizer="sgd", epochs=1):
    keras.mixed_precision.set_global_policy(policy)
    keras.utils.set_random_seed(0)
    x = np.random.normal(size=(batch_size * 3 - 7, widths[0]))
    y = np.tanh(x[:, : widths[-1]])
    hidden = [keras.layers.Dense(width, "tanh") for width in widths[1:-1]]
    model = keras.Sequential([keras.Input(widths[:1]), *hidden, keras.layers.Dense(widths[-1])])
    model.compile(optimizer, "mse")
    before = model.get_weights()
    loss = model.fit(x, y, batch_size, epochs, verbose=0).history["loss"][-1]
    return loss, [after - start for after, start in zip(model.get_weights(), before, strict=True)]


@needs_bfloat16
@pytest.mark.parametrize(
    ("widths", "batch_size"),
    [((64, 128, 64, 1), 64), ((77, 33, 301, 45), 51), ((99, 500, 49), 300)],
)
def test_updates_differ_only_by_rounding(widths, batch_size):
    exact, rough = (trained(p, widths, batch_size)[1] for p in ("float32", "mixed_bfloat16"))
    errors = [np.linalg.norm(a - b) / np.linalg.norm(a) for a, b in zip(exact, rough, strict=True)]
    assert 1e-4 < max(errors[::2]) < 0.01  # The kernels: a lone bias may hardly move at all.


@needs_bfloat16
def test_training_ends_as_well():
    exact, rough = (
        trained(policy, (64, 128, 128, 4), 512, "adam", epochs=40)[0]
        for policy in ("float32", "mixed_bfloat16")
    )
    assert rough == pytest.approx(exact, rel=0.03)


@pytest.mark.skipif(not target.current().has("avx2"), reason="Needs AVX2.")
def test_without_the_instructions_it_is_float32_and_says_so():
    with target.compiling_for("avx2"):
        with pytest.warns(UserWarning, match="runs in float32"):
            rough = trained("mixed_bfloat16", (64, 64, 1), 64)
        np.testing.assert_equal(rough, trained("float32", (64, 64, 1), 64))


def test_other_policies_are_refused():
    with pytest.raises(ValueError, match="float32 or mixed_bfloat16"):
        keras.mixed_precision.set_global_policy("float64")
