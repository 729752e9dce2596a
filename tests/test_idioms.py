"""What Keras's tutorials do beside building and fitting."""

import json

import numpy as np
import pytest

import denselet as keras
from denselet import layers, ops
from denselet._random import next_seed

X = np.random.default_rng(0).normal(size=(50, 3)).astype("float32")
Y = (X[:, 0] > 0).astype(int)


def network(*stack, loss="mse"):
    model = keras.Sequential([keras.Input((3,)), *stack])
    model.compile("sgd", loss)
    return model


def test_a_fraction_of_a_step_counts_as_one():
    model = network(layers.Dense(1))
    model.fit(X, Y, batch_size=8, steps_per_epoch=len(X) / 8, verbose=0)
    assert int(model.optimizer.iterations) == 7
    assert len(model.predict(X, batch_size=8, steps=len(X) / 8, verbose=0)) == 50


def test_a_layer_comes_back_from_its_config_as_json():
    start = keras.initializers.Constant(np.float32([1, 2]))
    layer = layers.Dense(
        2, "relu", bias_initializer=start, kernel_regularizer=keras.regularizers.l2(l=0.5)
    )
    config = json.loads(json.dumps(layer.get_config()))
    assert config["activation"] == "relu"
    assert config["kernel_regularizer"]["config"] == {"l2": 0.5}
    twin = layers.Dense.from_config(config)
    assert twin(np.zeros((1, 3))).tolist() == [[1, 2]]
    assert twin.get_config() == layer.get_config()


@pytest.mark.parametrize(
    ("family", "name"),
    [
        ("activations", "selu"),
        ("constraints", "max_norm"),
        ("initializers", "he_normal"),
        ("losses", "Huber"),
        ("metrics", "AUC"),
        ("optimizers", "adam"),
        ("regularizers", "l1"),
    ],
)
def test_each_family_serializes_its_parts(family, name):
    module = getattr(keras, family)
    part = module.get(name)
    config = json.loads(json.dumps(module.serialize(part)))
    assert type(module.deserialize(config)) is type(part)
    assert module.serialize(module.deserialize(config)) == config


def test_keras_2_names_a_layer_as_an_activation():
    assert layers.Activation("LeakyReLU")(np.array([[-1.0]])) == pytest.approx(-0.3)


def test_losses_and_metrics_list_their_names():
    assert {"mse", "Huber", "hinge"} <= set(dir(keras.losses))
    assert {"mse", "AUC", "binary_accuracy"} <= set(keras.metrics.__all__)
    assert "sum" not in keras.metrics.__all__
    for module in (keras.losses, keras.metrics):
        assert all(callable(getattr(module, name)) for name in module.__all__)


def test_an_unknown_name_lists_the_usual_spellings():
    with pytest.raises(ValueError, match="adam, adamax, adamw, nadam, rmsprop, sgd"):
        keras.optimizers.get("ftrl")


def test_a_layer_lists_only_its_own_penalties():
    first, second = layers.ActivityRegularization(l1=1), layers.ActivityRegularization(l2=1)
    counts = []

    def count(x):
        counts[:] = len(first.losses), len(second.losses)
        return x

    network(first, second, layers.Lambda(count))(X)
    assert counts == [1, 1]


def test_a_negative_index_counts_from_the_end():
    np.testing.assert_array_equal(ops.take(X, ops.array([-1, 2]), axis=0), X[[-1, 2]])


@pytest.mark.parametrize(
    ("units", "loss"), [(1, "BinaryCrossentropy"), (2, "SparseCategoricalCrossentropy")]
)
def test_a_wrapper_turns_logits_into_probabilities(units, loss):
    model = network(layers.Dense(units), loss=getattr(keras.losses, loss)(from_logits=True))
    wrapper = keras.wrappers.KerasClassifier(model, verbose=0).fit(X, Y)
    logits = model.predict(X, verbose=0)
    odds = np.exp(logits[:, -1] - (logits[:, 0] if units == 2 else 0))
    np.testing.assert_allclose(wrapper.predict_proba(X)[:, 1], odds / (1 + odds), atol=1e-6)


def test_a_wrappers_seed_repeats_it_and_leaves_the_scripts_stream_alone():
    def trained():
        wrapper = keras.wrappers.KerasRegressor(
            lambda: network(layers.Dense(1)), random_state=3, verbose=0
        )
        return wrapper.fit(X, Y).predict(X).tolist()

    keras.utils.set_random_seed(0)
    expected = next_seed()
    keras.utils.set_random_seed(0)
    assert trained() == trained()
    assert next_seed() == expected
