"""The ops against NumPy, at ranks 1 to 4, on fixed tensors and on batches."""

import numpy as np
import pytest

import denselet as keras
from denselet import ops


def cases(random, shape):
    """Formulas that read the same in NumPy and in `ops`. The first axis stays first."""
    rank = len(shape)
    axis = int(random.integers(1, rank))
    axes = tuple(int(a) for a in random.permutation(range(1, rank))[: random.integers(1, rank)])
    with_batch = (0, *axes[1:])
    order = (0, *map(int, random.permutation(range(1, rank))))
    keep = bool(random.integers(2))
    other = random.normal(size=[random.choice([1, size]) for size in shape[1:]])
    matrix = random.normal(size=(shape[-1], 3))
    return {
        "sum": lambda m, x: m.sum(x, axes, keepdims=keep),
        "max": lambda m, x: m.max(x, axes, keepdims=keep),
        "prod": lambda m, x: m.prod(x, axes, keepdims=keep),
        "any": lambda m, x: m.any(x > 1, axes, keepdims=keep),
        "over the batch": lambda m, x: x - m.mean(x, with_batch, keepdims=True),
        "over all": lambda m, x: x * m.var(x),
        "spread back": lambda m, x: x - m.min(x, axes, keepdims=True),
        "broadcast": lambda m, x: m.sum(x, axis, keepdims=True) * other,
        "argmin": lambda m, x: m.argmin(x, axis),
        "cumsum": lambda m, x: m.cumsum(x, axis),
        "sort": lambda m, x: m.sort(x, axis),
        "argsort": lambda m, x: m.argsort(x, axis),
        "transpose": lambda m, x: m.transpose(x, order),
        "concatenate": lambda m, x: m.concatenate([x, m.sum(x, axis, keepdims=True)], axis),
        "stack": lambda m, x: m.stack([x, x * 2], axis - rank - 1),
        "slice": lambda m, x: x[:, ::-1, None][..., -1],
        "repeat": lambda m, x: m.tile(m.repeat(x, 2, axis), [1] * (rank - 1) + [2]),
        "split": lambda m, x: m.split(m.repeat(x, 2, axis), 2, axis)[1],
        "dot": lambda m, x: m.dot(x, matrix),
        "tensordot": lambda m, x: m.tensordot(x, np.ones((2, shape[axis])), (axis, 1)),
        "einsum": lambda m, x: m.einsum(f"{'bijk'[:rank]},{'bijk'[rank - 1]}o->bo", x, matrix),
        "pick": lambda m, x: m.take_along_axis(x, m.argmax(x, axis, keepdims=True), axis),
    }


@pytest.mark.parametrize("seed", range(8))
def test_moves_and_reductions(seed):
    random = np.random.default_rng(seed)
    shape = (5, *map(int, random.choice([1, 2, 3, 5], 1 + seed % 3)))
    x = random.normal(size=shape).astype("float32")
    formulas = cases(random, shape)
    batched = keras.layers.Lambda(lambda t: {k: f(ops, t) for k, f in formulas.items()})(x)
    for name, formula in formulas.items():
        expected = np.asarray(formula(np, x), "float32")
        found = [batched[name]]
        if seed < 3:
            found.append(formula(ops, ops.array(x)).numpy())
        for actual in found:
            assert actual.shape == expected.shape, name
            np.testing.assert_allclose(actual, expected, atol=1e-4, rtol=1e-4, err_msg=name)


@pytest.mark.parametrize(
    "name",
    ["round", "ceil", "expm1", "log1p", "log2", "log10", "sinh", "isnan", "isfinite", "nan_to_num"],
)
def test_awkward_values(name):
    x = np.array([-np.inf, -2.5, -1, -0.5, -1e-6, 0, 1e-6, 0.5, 1.5, 2.5, 30, np.inf, np.nan], "f")
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x).astype("f")
    np.testing.assert_allclose(getattr(ops, name)(x).numpy(), expected, rtol=1e-5)


def test_a_result_is_comfortable():
    x = ops.arange(6.0)
    assert (len(x), float(ops.sum(x)), f"{ops.mean(x):.1f}") == (6, 15, "2.5")
    assert "abc"[ops.argmax([1, 5, 2]).numpy()] == "b"
    assert list(ops.array([x[1], 2.0]).numpy()) == [1, 2]


def test_normal_draws():
    stats = pytest.importorskip("scipy.stats")
    for draw, law in [
        (keras.random.normal, stats.norm(1, 2)),
        (keras.random.truncated_normal, stats.truncnorm(-2, 2, 1, 2)),
    ]:
        assert stats.kstest(draw((200, 50), 1, 2, seed=3).numpy().ravel(), law.cdf).pvalue > 0.001


def test_ones_like_keeps_every_row_of_a_flattened_batch():
    def count(x):
        return x * 0 + keras.ops.sum(keras.ops.ones_like(keras.ops.reshape(x, (-1, 1))))

    assert (keras.layers.Lambda(count)(np.ones((5, 3))) == 15).all()


@pytest.mark.parametrize("count", [1, 2, 7, 16, 37])
def test_sorting_is_stable_and_puts_nan_last(count):
    values = [-np.inf, -1, 0, 2, 3, np.inf, np.nan]
    x = np.random.default_rng(count).choice(values, (6, count)).astype("f")
    np.testing.assert_array_equal(keras.layers.Lambda(ops.sort)(x), np.sort(x))
    np.testing.assert_array_equal(keras.layers.Lambda(ops.argsort)(x), np.argsort(x, kind="stable"))
    edges, x = np.linspace(-1, 2, count), x[~np.isnan(x)]
    np.testing.assert_array_equal(ops.digitize(x, edges), np.digitize(x, edges.astype("f")))
