"""Layers, penalties, constraints and graphs of them give Keras's numbers."""

import numpy as np
import pytest

import denselet

random = np.random.default_rng(0)
X, Y = random.normal(size=(21, 4)).astype("f"), random.normal(size=(21, 2)).astype("f")
CODES = random.integers(6, size=(21, 3))


def train(x, y, batch_size=8):
    return lambda keras, model: {
        "history": model.fit(x, y, batch_size, epochs=2, shuffle=False, verbose=0).history,
        "predict": model.predict(x, verbose=0),
    }


def random_graph(keras, seed):
    """Every tensor has four columns, so that any may follow any other."""
    layers, rules, choose = keras.layers, keras.constraints, np.random.default_rng(seed).integers
    makers = [
        lambda: layers.Dense(4, "tanh", kernel_regularizer="l2", bias_constraint="non_neg"),
        lambda: layers.Dense(4, layers.LeakyReLU(), activity_regularizer="l1"),
        lambda: layers.Dense(4, kernel_constraint=rules.MaxNorm(0.8), bias_regularizer="l1"),
        lambda: layers.Dense(4, kernel_constraint=rules.MinMaxNorm(0.5, 0.7, 0.5, axis=1)),
        lambda: layers.Dense(4, "softsign", kernel_constraint="unit_norm"),
        lambda: layers.BatchNormalization(momentum=0.8),
        lambda: layers.BatchNormalization(scale=False, trainable=False),
        lambda: layers.LayerNormalization(epsilon=0.1, gamma_regularizer="l2"),
        lambda: layers.PReLU(keras.initializers.Constant(0.2)),
        lambda: layers.ReLU(1.5, 0.1, 0.2),
        lambda: layers.ActivityRegularization(0.01, 0.02),
        lambda: layers.Normalization(mean=[1, 0, 2, 0], variance=[4, 1, 2, 3]),
        lambda: keras.Sequential([layers.Dense(3), layers.ELU(0.5), layers.Dense(4)]),
        lambda: layers.Lambda(lambda x: keras.ops.sin(x[:, ::-1])),
        layers.Softmax,
    ]
    merges = [layers.add, layers.subtract, layers.multiply, layers.average, layers.maximum]
    inputs = [keras.Input((4,)), keras.Input((3,), dtype="int32")]
    embedded = layers.Embedding(6, 4, embeddings_regularizer="l2")(inputs[1])
    tensors, used = [inputs[0], layers.GlobalAveragePooling1D()(embedded)], []
    for _ in range(14):
        a, b = tensors[-1 - choose(2)], tensors[choose(len(tensors))]
        kind = choose(6)
        if kind == 0:
            tensors.append(merges[choose(len(merges))]([a, b]))
        elif kind == 1 and used:
            tensors.append(used[choose(len(used))](a))
        else:
            used.append(makers[choose(len(makers))]())
            tensors.append(used[-1](a))
    joined = layers.concatenate([*tensors[:2], *tensors[-2:], layers.dot(tensors[2:4], 1)])
    outputs = [layers.Dense(2, name="a")(joined), layers.Dense(2, name="b")(tensors[-3])]
    model = keras.Model(inputs, outputs)
    model.compile("sgd", ["mse", "mae"], loss_weights=[1, 0.5])
    return model


@pytest.mark.parametrize("seed", range(5))
def test_random_graphs(assert_parity, seed):
    # Equal batches: on TensorFlow, the loss of each output counts a short batch as a full one.
    assert_parity(lambda keras: random_graph(keras, seed), train([X, CODES], [Y, -Y], 7))


def test_layers_come_in_the_same_order(real_keras):
    for seed in range(5, 25):
        ours, theirs = (
            [(type(x).__name__, x.count_params()) for x in random_graph(keras, seed).layers]
            for keras in (denselet, real_keras)
        )
        assert ours == theirs, seed


def test_three_axes_and_a_model_cut_from_the_middle(assert_parity):
    def build(keras):
        layers = keras.layers
        scaler = layers.Normalization()
        scaler.adapt(X * 3 + 1)
        np.testing.assert_allclose(scaler.get_weights()[1], 9 * X.var(0), rtol=1e-5)
        x = keras.Input((4,))
        cube = layers.Reshape((3, -1))(layers.Dense(6, name="cut")(scaler(x)))
        a = layers.BatchNormalization(axis=1)(layers.PReLU(shared_axes=1)(cube))
        b = layers.LayerNormalization(axis=[1, 2])(layers.BatchNormalization()(cube))
        c = layers.Dot((2, 2), normalize=True)([a, layers.minimum([b, cube])])
        y = layers.Dense(2)(layers.Flatten()(layers.Rescaling(2, 1)(c)))
        model = keras.Model(x, y)
        model.compile("sgd", "mse")
        return model

    def use(keras, model):
        result, middle = train(X, Y)(keras, model), model.get_layer("cut").output
        code = keras.Model(model.input, middle)(X)
        return result | {"halves": np.array(keras.Model(middle, model.output)(code))}

    assert_parity(build, use)


def test_activations_and_their_slopes(real_keras):
    import tensorflow as tf

    x = (X * 2).astype("f")
    for name in sorted(set(denselet.activations.catalog.parts) - {"threshold"}):
        with tf.GradientTape() as tape:
            tape.watch(tensor := tf.constant(x))
            expected = real_keras.activations.get(name)(tensor)
            loss = tf.reduce_mean(expected**2)
        table = denselet.layers.Embedding(*x.shape, weights=[x])
        model = denselet.Sequential([table, denselet.layers.Activation(name)])
        rows = np.arange(len(x))
        np.testing.assert_allclose(model(rows[:, None])[:, 0], expected, 1e-4, 1e-5, err_msg=name)
        model.compile(denselet.optimizers.SGD(1.0), "mse")
        model.fit(rows, np.zeros(expected.shape)[:, None], verbose=0)
        slope = x - table.get_weights()[0]
        np.testing.assert_allclose(slope, tape.gradient(loss, tensor), 1e-4, 1e-5, err_msg=name)


def test_a_changed_setting_reaches_a_call_at_once_and_predict_after_compile(assert_parity):
    def use(keras, model):
        results = [model.predict(X, verbose=0), np.array(model(X))]
        model.layers[0].activation = keras.activations.tanh
        results += [model.predict(X, verbose=0), np.array(model(X))]
        model.compile("sgd", "mse")
        return [*results, model.predict(X, verbose=0)]

    assert_parity(lambda keras: keras.Sequential([keras.Input((4,)), keras.layers.Dense(2)]), use)


@pytest.mark.parametrize(
    "spec",
    [
        *({"ndim": 3}, {"min_ndim": 2}, {"min_ndim": 3}, {"max_ndim": 1}),
        *({"shape": (None, 4)}, {"shape": (None, 5)}, {"axes": {-1: 4}}, {"axes": {1: 3}}),
    ],
)
def test_an_input_spec_allows_the_same_shapes(real_keras, spec):
    def allows(keras):
        layer = keras.layers.Identity()
        layer.input_spec = keras.layers.InputSpec(**spec)
        try:
            return layer(keras.Input((4,))) is not None
        except ValueError:
            return False

    assert allows(denselet) == allows(real_keras)
