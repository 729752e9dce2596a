"""Layers that encode columns, and ops that sort, give Keras's numbers and pass through files."""

import numpy as np
import pytest

import denselet

random = np.random.default_rng(0)
NUMBERS = random.normal(size=(24, 5)).astype("f")
IDS = random.choice([-7, -1, 0, 3, 10, 500, 70_000], size=(24, 3))
X, Y = [NUMBERS, IDS], random.normal(size=(24, 1))


def encoded(keras):
    layers, ops = keras.layers, keras.ops
    numbers, ids = keras.Input((5,), name="numbers"), keras.Input((3,), dtype="int64", name="ids")
    bins = layers.Discretization([-1.0, 0.0, 0.0, 0.5])(numbers)
    codes = layers.IntegerLookup(vocabulary=[500, -7, 3, 0])(ids)
    embedded = layers.SpatialDropout1D(0.0)(layers.Embedding(5, 2)(codes))
    parts = [
        layers.CategoryEncoding(5, "count")(bins),
        layers.CategoryEncoding(5)(codes),
        layers.Flatten()(layers.CategoryEncoding(5, "one_hot")(codes)),
        layers.GlobalMaxPooling1D()(embedded),
        layers.Dense(6, "sparsemax")(numbers),
        ops.sort(layers.Dense(5)(numbers)),
    ]
    model = keras.Model([numbers, ids], layers.Dense(1)(layers.concatenate(parts)))
    model.compile(keras.optimizers.Lamb(0.02), "mse")
    return model


def train(keras, model):
    return [model.fit(X, Y, 8, 2, 0, shuffle=False).history, model.predict(X, verbose=0)]


def test_training(assert_parity):
    assert_parity(encoded, train)


@pytest.mark.parametrize("ours_first", [True, False])
def test_files(real_keras, tmp_path, ours_first):
    writer, reader = (denselet, real_keras) if ours_first else (real_keras, denselet)
    model = encoded(writer)
    train(writer, model)
    model.save(tmp_path / "model.keras")
    twin = reader.models.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(train(reader, twin)[1], train(writer, model)[1], atol=1e-4)


def test_export(tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    model = encoded(denselet)
    model.export(tmp_path / "model.onnx", format="onnx")
    session = runtime.InferenceSession(tmp_path / "model.onnx")
    (actual,) = session.run(None, {"numbers": NUMBERS, "ids": IDS})
    np.testing.assert_allclose(actual, model.predict(X, verbose=0), atol=1e-5)


@pytest.mark.parametrize(("rows", "bins"), [(7, 4), (150, 3), (1234, 10), (5000, 49)])
def test_adapted_boundaries(real_keras, rows, bins):
    values = np.random.default_rng(rows).exponential(size=rows).astype("f")
    ours, theirs = (k.layers.Discretization(num_bins=bins) for k in (denselet, real_keras))
    for layer in (ours, theirs):
        layer.adapt(values)
    np.testing.assert_allclose(ours.bin_boundaries, theirs.bin_boundaries, rtol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_tokens": 4, "output_mode": "one_hot"},
        {"output_mode": "multi_hot"},
        {"num_oov_indices": 0, "output_mode": "count"},
    ],
)
def test_adapted_vocabulary(real_keras, options):
    ids = np.where(IDS == -1, 10, IDS)[:6]
    ours, theirs = (k.layers.IntegerLookup(**options) for k in (denselet, real_keras))
    for layer in (ours, theirs):
        layer.adapt(ids)
    assert ours.get_vocabulary() == theirs.get_vocabulary()
    np.testing.assert_array_equal(ours(ids[:, :1]), theirs(ids[:, :1]))


def test_ties_are_broken_alike(real_keras):
    def ranked(ops):
        return [*ops.top_k(IDS, 2), ops.argsort(IDS, axis=0), ops.sparsemax(NUMBERS, axis=0)]

    for ours, theirs in zip(ranked(denselet.ops), ranked(real_keras.ops), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
