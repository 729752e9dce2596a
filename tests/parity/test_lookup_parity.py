import numpy as np
import pytest

random = np.random.default_rng(0)
X, Y = random.integers(12, size=(24, 3)), random.random(24)  # Each batch repeats some rows.


@pytest.mark.parametrize(
    ("optimizer", "options", "regularizer"),
    [
        *((name, {}, None) for name in ("Adam", "Adagrad", "Adadelta", "Adamax", "Nadam")),
        *((name, {}, None) for name in ("Ftrl", "Lamb", "Lion")),
        ("RMSprop", {"momentum": 0.5}, None),
        ("Adam", {"clipnorm": 0.05}, None),
        ("Adam", {"global_clipnorm": 0.05}, None),
        ("Adam", {"clipvalue": 0.02}, None),
        ("Adam", {}, "l2"),
    ],
)
def test_an_embedding_with_repeated_rows(assert_parity, optimizer, options, regularizer):
    def build(keras):
        table = keras.layers.Embedding(30, 4, embeddings_regularizer=regularizer)
        model = keras.Sequential(
            [keras.Input((3,)), table, keras.layers.Flatten(), keras.layers.Dense(1)]
        )
        model.compile(getattr(keras.optimizers, optimizer)(0.05, **options), "mse")
        return model

    assert_parity(build, lambda _, model: model.fit(X, Y, 8, 2, 0, shuffle=False).history)
