"""A row's prediction has the same bits in any batch, and however often it is asked for."""

import numpy as np
import pandas as pd
import pytest

import denselet as keras
from denselet import layers, ops
from denselet.engine import graph
from denselet.engine.cpu.target import Target
from denselet.engine.graph import Op
from denselet.engine.passes.simplify import simplify
from denselet.runtime.batches import run_all
from denselet.runtime.step import Step

X = np.random.default_rng(0).normal(size=(200, 40)).astype(np.float32)


def tied(x):
    encoder = layers.Dense(24, "tanh")
    code = encoder(x)
    return layers.Lambda(lambda code: code @ encoder.kernel.T)(code)


def waves(x):
    angles = layers.Dense(20)(x)
    return layers.Dense(3)(ops.sin(angles) * ops.cos(angles) + ops.exp(angles))


def stack(*makers):
    return lambda x: keras.Sequential([make() for make in makers])(x)


def dense(units, activation=None):
    return lambda: layers.Dense(units, activation)


NETWORKS = {
    "one output": stack(dense(64, "relu"), dense(1)),
    "ragged": stack(dense(150, "gelu"), dense(43, "selu"), dense(1, "sigmoid")),
    "narrow": stack(dense(1), dense(2, "softplus"), dense(1)),
    "narrow head": stack(dense(100, "silu"), dense(3, "softmax")),
    "many classes": stack(dense(90, "softmax")),
    "batch norm": stack(dense(33), layers.BatchNormalization, dense(5), layers.BatchNormalization),
    "layer norm": stack(dense(70), layers.LayerNormalization, dense(2)),
    "three axes": stack(
        lambda: layers.Reshape((5, 8)), dense(50, "elu"), dense(1), layers.GlobalAveragePooling1D
    ),
    "tied weights": tied,
    "waves": waves,
}


@pytest.mark.parametrize("network", NETWORKS)
def test_a_network_gives_a_row_the_same_bits_in_any_batch(network, cpu):
    inputs = keras.Input((40,))
    model = keras.Model(inputs, NETWORKS[network](inputs))
    rng = np.random.default_rng(1)
    model.set_weights([w + rng.uniform(0, 0.1, w.shape) for w in model.get_weights()])
    expected = model.predict(X, verbose=0)
    for size in (1, 2, 50):
        parts = [model.predict(X[i : i + size], verbose=0) for i in range(0, len(X), size)]
        np.testing.assert_array_equal(np.concatenate(parts), expected)
    np.testing.assert_array_equal(model(X[:7]), expected[:7])


@pytest.mark.parametrize("kind", ["TableRegressor", "TableClassifier"])
def test_a_table_model_gives_a_row_the_same_bits_in_any_batch(kind, cpu):
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": np.where(X[:, 2] > 0, "up", "down")})
    target = X[:, 0] * X[:, 1] if kind == "TableRegressor" else np.digitize(X[:, 0], [-0.5, 0.5])
    estimator = getattr(keras, kind)(epochs=2).fit(table, target)
    predict = getattr(estimator, "predict_proba", estimator.predict)
    alone = [predict(table[i : i + 1]) for i in range(30)]
    np.testing.assert_array_equal(np.concatenate(alone), predict(table)[:30])


@pytest.mark.parametrize("width", [1, 3, 8, 17, 48, 100, 260])
def test_a_sum_across_a_row_keeps_its_order_at_any_capacity(width, cpu):
    kernel = np.random.default_rng(1).normal(size=(40, width))
    step = Step(lambda x: ops.sum((x @ kernel) * 1.1 + 0.3, axis=1), [(None, 40)])
    (expected,) = run_all(step, [X], 96)
    for capacity in (1, 2, 5):
        np.testing.assert_array_equal(run_all(step, [X], capacity)[0], expected)


def test_one_row_is_rounded_to_bfloat16_as_a_batch_is():
    step = Step(lambda x: ops.matmul(x, np.ones((40, 64)), allow_bfloat16=True), [(None, 40)])
    target = Target("x86_64", "znver4", "+avx512f,+avx512bf16")
    for capacity in (1, 96):
        nodes = graph.toposort(simplify(step.effects, capacity, target.has_bfloat16))
        assert sum(node.op is Op.PACK_BFLOAT16 for node in nodes) == 2
