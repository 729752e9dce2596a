"""Layers and models as people write and handle them."""

import numpy as np
import pytest

import denselet as keras
from denselet import backend as K, layers

X = np.random.default_rng(0).normal(size=(12, 3)).astype("float32")


@pytest.mark.parametrize(
    ("layer", "mean", "variance"),
    [
        (layers.GaussianNoise(0.5), 0, 1.25),
        (layers.GaussianDropout(0.2), 0, 1.25),
        (layers.AlphaDropout(0.2), 0, 1),
    ],
)
def test_noise_acts_in_training_only(layer, mean, variance):
    x = np.random.default_rng(0).normal(size=(400, 100)).astype("float32")
    noisy = layer(x, training=True)
    assert (noisy.mean(), noisy.var()) == pytest.approx((mean, variance), abs=0.04)
    assert not np.array_equal(noisy, layer(x, training=True))
    np.testing.assert_array_equal(layer(x), x)


def test_sampling_is_fresh_for_each_row_and_call():
    sample = layers.Lambda(lambda z: z + K.random_normal((K.shape(z)[0], K.int_shape(z)[1])))
    model = keras.Sequential([keras.Input((3,)), sample])
    draws = [model.predict(X * 0, verbose=0) for _ in range(2)]
    assert len(np.unique(draws)) == 2 * X.size


def test_subclass_habits():
    class Block(layers.Layer):
        def __init__(self, units):
            self.units = units
            super().__init__()
            self.layers = []
            self.layers.append(layers.Dense(units))
            self.shift = keras.Variable(1.0)

        def build(self, input_shape):
            self.w = self.add_weight(name="w", shape=input_shape[1:], initializer="ones")
            super().build(input_shape)

        def call(self, a, b, training=None):
            self.add_loss(K.sum(a))
            return self.layers[0](a * self.w + b) + self.shift

        def get_config(self):
            return {**super().get_config(), "units": self.units}

    block = Block(2)
    block.build((None, 3))
    result = block(X, 2 * X)
    _, _, kernel, _ = block.get_weights()
    np.testing.assert_allclose(result, 3 * X @ kernel + 1, atol=1e-5)
    assert [float(loss) for loss in block.losses] == pytest.approx([X.sum()], abs=1e-4)
    assert Block.from_config(block.get_config()).name == block.name


def test_a_subclassed_model_builds_from_a_shape():
    class Net(keras.Model):
        def __init__(self):
            super().__init__()
            self.stack = [layers.Dense(4), layers.Dense(1)]

        def call(self, x):
            return self.stack[1](self.stack[0](x))

    model = Net()
    model.build((None, 3))
    assert model.count_params() == 21
    assert model.compute_output_shape((7, 3)) == (7, 1)


def test_direct_calls_follow_changes_to_the_model():
    first = layers.Dense(3, batch_input_shape=(None, 3), weights=[np.eye(3), np.zeros(3)])
    model = keras.Sequential([first, layers.Rescaling(2)])
    np.testing.assert_allclose(model(X), 2 * X)
    first.activation = keras.activations.relu
    np.testing.assert_allclose(model(X), 2 * X.clip(0))
    model.pop()
    first.kernel.assign(-np.eye(3))
    np.testing.assert_allclose(model(X), (-X).clip(0))
    assert model.get_layer(index=-1) is model.get_layer(first.name) is first


def test_a_data_frame_feeds_named_inputs_and_the_summary_shows_connections(capsys):
    frame = pytest.importorskip("pandas").DataFrame(X, columns=["b", "target", "a"])
    a, b = keras.Input((1,), name="a"), keras.Input((1,), name="b")
    model = keras.Model([a, b], layers.subtract([a, b]))
    np.testing.assert_allclose(model.predict(frame, verbose=0)[:, 0], frame.a - frame.b)
    model.summary()
    text = capsys.readouterr().out
    assert all(part in text for part in ("Connected to", "a[0][0]", "b[0][0]"))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: layers.Embedding(3, 2)(np.array([[0], [3]])), "from 0 to 2"),
        (lambda: layers.Reshape((2, 2))(X), "same number of values"),
        (lambda: layers.Add()(X), "list of tensors"),
        (lambda: keras.regularizers.l2(-1), "0 or more"),
        (lambda: keras.Sequential().get_layer("x"), "No such layer"),
    ],
)
def test_mistakes_are_explained(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
