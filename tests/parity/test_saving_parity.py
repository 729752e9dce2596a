"""Files pass between Denselet and real Keras, in both directions."""

import numpy as np
import pytest

import denselet

RNG = np.random.default_rng(0)
X = RNG.normal(size=(24, 4)).astype("float32")
CODES = RNG.integers(5, size=(24, 2))
Y = RNG.random((24, 1)).astype("float32")
QUIET = {"batch_size": 8, "shuffle": False, "verbose": 0}


def stack(keras):
    layers = keras.layers
    scaler = layers.Normalization()
    scaler.adapt(X * 2 + 1)
    model = keras.Sequential(
        [
            keras.Input((4,)),
            scaler,
            layers.Dense(5, "relu", kernel_regularizer="l2", kernel_constraint="unit_norm"),
            layers.BatchNormalization(),
            layers.Dense(3, trainable=False),
            layers.PReLU(),
            layers.Dropout(0.0),
            layers.Dense(1, "sigmoid"),
        ]
    )
    rate = keras.optimizers.schedules.ExponentialDecay(0.05, 3, 0.5)
    model.compile(
        keras.optimizers.Adam(rate, amsgrad=True, clipnorm=1.0),
        keras.losses.Huber(0.2),
        metrics=["mae", keras.metrics.MeanSquaredError(name="spread"), keras.metrics.AUC(name="a")],
    )
    return model, X, Y


def graph(keras):
    layers, ops = keras.layers, keras.ops
    numbers, codes = (
        keras.Input((4,), name="numbers"),
        keras.Input((2,), None, "int32", name="codes"),
    )
    shared = layers.Dense(4, "tanh")
    entry = keras.Input((4,))
    inner = keras.Model(entry, layers.LayerNormalization()(layers.Dense(4)(entry)))
    x = inner(shared(shared(numbers))) + inner(numbers) * np.arange(4, dtype="float32")
    x = ops.log(x * x + 1)[:, :3] - ops.mean(keras.activations.relu(x), axis=1, keepdims=True)
    x = keras.Sequential([layers.Dense(3), layers.LeakyReLU(0.1)])(ops.clip(x, -2, 2))
    table = layers.Embedding(5, 2, trainable=False)  # TensorFlow has its own rule for its updates.
    x = layers.Concatenate()([x, layers.Flatten()(table(codes))])
    outputs = [layers.Dense(1, name="a")(x), layers.Dense(1, name="b")(ops.concatenate([x, -x], 1))]
    model = keras.Model({"numbers": numbers, "codes": codes}, outputs)
    model.compile(
        keras.optimizers.RMSprop(0.01, momentum=0.5, centered=True),
        ["mse", keras.losses.huber],
        loss_weights=[1.0, 0.5],
        metrics=[[keras.metrics.MeanAbsoluteError(name="gap")], ["mse"]],
    )
    return model, {"numbers": X, "codes": CODES}, [Y, -Y]


@pytest.fixture(params=["to keras", "from keras"])
def libraries(request, real_keras):
    return (denselet, real_keras) if request.param == "to keras" else (real_keras, denselet)


def assert_same_weights(a, b):
    for ours, theirs in zip(a.get_weights(), b.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("build", [stack, graph])
def test_training_resumes_in_the_other_library(libraries, build, tmp_path):
    writer, reader = libraries
    writer.utils.set_random_seed(0)
    model, x, y = build(writer)
    model.fit(x, y, **QUIET)
    for name in "m.keras", "m.h5":
        model.save(tmp_path / name)
    model.save_weights(tmp_path / "m.weights.h5")

    for name in "m.keras", "m.h5", "m.weights.h5":
        blank = build(reader)[0]
        blank.load_weights(tmp_path / name)
        assert_same_weights(blank, model)
    assert reader.models.model_from_json(model.to_json()).count_params() == model.count_params()

    loaded = [reader.models.load_model(tmp_path / name) for name in ("m.keras", "m.h5")]
    assert_same_weights(loaded[1], model)
    if writer is denselet:  # Keras builds an `.h5` file's optimizer for no weights, so cannot fit.
        loaded.pop()
    expected = model.fit(x, y, **QUIET).history
    for resumed in loaded:
        history = resumed.fit(x, y, **QUIET).history
        assert history == {k: pytest.approx(v, rel=1e-3, abs=1e-4) for k, v in expected.items()}
        assert_same_weights(resumed, model)


@pytest.mark.parametrize(
    "family", ["constraints", "initializers", "losses", "metrics", "optimizers", "regularizers"]
)
def test_every_part_is_described_in_a_way_the_other_reads(libraries, family):
    writer, reader = libraries
    parts = set(getattr(denselet, family).catalog.parts.values())
    needs = {"sensitivity": 0.5, "specificity": 0.5, "precision": 0.5, "recall": 0.5}
    for part in (part for part in parts if isinstance(part, type)):
        given = {name: needs[name] for name in part._arguments() if name in needs}
        original = getattr(getattr(writer, family), part.__name__)(**given)
        copy = reader.saving.deserialize_keras_object(
            writer.saving.serialize_keras_object(original)
        )
        assert type(copy) is getattr(getattr(reader, family), part.__name__)


def own_parts(keras):
    def doubled(x):
        return x * 2

    class Net(keras.Model):
        def __init__(self, width, **kwargs):
            super().__init__(**kwargs)
            self.width = width
            self.body = [keras.layers.Dense(width, doubled), keras.layers.Dense(width)]
            self.top = keras.layers.Dense(1)

        def get_config(self):
            return {"width": self.width}

        def call(self, x):
            return self.top(self.body[1](self.body[0](x)))

    return {"Net": Net, "doubled": doubled}


def test_own_classes_and_functions_are_found_by_name(libraries, tmp_path):
    writer, reader = libraries
    model = own_parts(writer)["Net"](width=3)
    expected = model(X)
    model.save(tmp_path / "m.keras")
    loaded = reader.models.load_model(tmp_path / "m.keras", custom_objects=own_parts(reader))
    np.testing.assert_allclose(loaded(X), expected, atol=1e-5)


def test_a_lambda_from_keras_is_never_run(real_keras, tmp_path):
    twice = real_keras.layers.Lambda(lambda x: x * 2, name="twice")
    real_keras.Sequential([real_keras.Input((4,)), twice]).save(tmp_path / "m.keras")
    with pytest.raises(ValueError, match="never run"):
        denselet.models.load_model(tmp_path / "m.keras", safe_mode=False)
    loaded = denselet.models.load_model(tmp_path / "m.keras", {"twice": lambda x: x * 3})
    np.testing.assert_allclose(loaded(X), X * 3)


def test_dropout_from_keras_still_drops(real_keras, tmp_path):
    entry = real_keras.Input((4,))
    real_keras.Model(entry, real_keras.layers.Dropout(0.5)(entry)).save(tmp_path / "m.keras")
    assert (denselet.models.load_model(tmp_path / "m.keras")(X, training=True) == 0).any()
