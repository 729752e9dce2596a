"""Losses and metrics where the targets or the outputs end in an axis of length 1."""

import numpy as np
import pytest

import denselet

LOSSES = [
    name
    for name, part in denselet.losses.catalog.parts.items()
    if isinstance(part, type) and name == part.__name__ and "Sparse" not in name
]
BY_ELEMENT = ["Accuracy", "BinaryAccuracy", "RootMeanSquaredError", "Precision", "Recall", "AUC"]
BY_ROW = ["MeanSquaredError", "MeanAbsolutePercentageError", "LogCoshError", "CosineSimilarity"]
SHAPES = [((5, 3), (5, 3, 1)), ((5, 3, 1), (5, 3)), ((5, 3, 1),) * 2, ((5, 2, 3), (5, 2, 3, 1))]


@pytest.mark.parametrize(("targets", "outputs"), SHAPES, ids=str)
@pytest.mark.parametrize(
    ("family", "name"),
    [("losses", name) for name in LOSSES] + [("metrics", name) for name in BY_ELEMENT + BY_ROW],
)
@pytest.mark.filterwarnings("ignore:In loss categorical")
def test_a_part_gives_the_value_of_keras(real_keras, family, name, targets, outputs):
    rng = np.random.default_rng(0)
    y, p = rng.integers(2, size=targets).astype("f"), rng.uniform(0.1, 0.9, outputs).astype("f")
    by_row = rng.random(targets[:-1] if len(targets) == len(outputs) else 5).astype("f")
    weightings = [None, by_row] if len(outputs) == 3 or family == "metrics" else [None]
    if name in ("BinaryAccuracy", "RootMeanSquaredError"):
        weightings.append(rng.random(targets).astype("f"))
    for weights in weightings[: 1 if name in ("Precision", "Recall", "AUC") else None]:
        actual, expected = (
            getattr(getattr(keras, family), name)()(y, p, sample_weight=weights)
            for keras in (denselet, real_keras)
        )
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    "loss",
    [
        "categorical_crossentropy",
        "binary_crossentropy",
        "kl_divergence",
        "categorical_hinge",
        "cosine_similarity",
        lambda y_true, y_pred: (y_true - y_pred)[:, -1] ** 2,
    ],
)
def test_training_with_a_trailing_axis(assert_parity, loss):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(12, 3, 2)), np.eye(3)[rng.integers(3, size=12)]

    def build(keras):
        model = keras.Sequential([keras.Input((3, 2)), keras.layers.Dense(1, "sigmoid")])
        model.compile("sgd", loss, metrics=["accuracy", "mae"])
        return model

    assert_parity(build, lambda _, m: m.fit(x, y, 4, 2, verbose=0, shuffle=False).history)
