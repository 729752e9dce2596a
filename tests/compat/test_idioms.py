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
    with pytest.raises(ValueError, match="adamax, adamw, ftrl, lamb, lion, nadam, rmsprop, sgd"):
        keras.optimizers.get("lbfgs")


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


def test_one_number_of_a_result_is_like_the_whole():
    result = network(layers.Dense(2))(X)
    assert result[3, 1].numpy() == result[3][1].numpy() == result.numpy()[3, 1]
    assert [entry.numpy() for entry in result[0]] == result[0].tolist()
    assert "abc"[ops.argsort([3.0, 1.0, 2.0])[0].numpy()] == "b"


def test_metrics_names_label_what_evaluate_returns():
    inputs = keras.Input((3,))
    model = keras.Model(inputs, [layers.Dense(1, name=name)(inputs) for name in "ab"])
    model.compile("sgd", "mse", metrics={"b": ["mae"]})
    scores = model.evaluate(X, [Y, Y], verbose=0)
    assert model.metrics_names == ["loss", "a_loss", "b_loss", "b_mae"]
    named = dict(zip(model.metrics_names, scores, strict=True))
    assert named == model.evaluate(X, [Y, Y], verbose=0, return_dict=True)


def test_output_can_go_to_the_log(capsys, caplog):
    model = network(layers.Dense(1))
    keras.utils.disable_interactive_logging()
    try:
        with caplog.at_level("INFO"):
            model.summary()
            model.fit(X, Y, callbacks=keras.callbacks.LearningRateScheduler(lambda _: 0.1, 1))
    finally:
        keras.config.enable_interactive_logging()
    assert not capsys.readouterr().out
    assert all(words in caplog.text for words in ("Total params", "loss: ", "learning rate"))
    model.summary()
    assert "Total params" in capsys.readouterr().out


def test_a_backend_function_shows_a_hidden_layer():
    model = network(layers.Dense(2), layers.Dense(1))
    (hidden,) = keras.backend.function([model.input], [model.layers[0].output])([X])
    np.testing.assert_allclose(hidden, X @ model.get_weights()[0], atol=1e-6)


@pytest.mark.parametrize(
    "module",
    ["activations", "backend", "config", "initializers", "losses", "metrics", "models", "ops"],
)
def test_any_module_says_what_it_lacks(module):
    with pytest.raises(AttributeError, match=f"Denselet has no `{module}.absent`"):
        _ = getattr(keras, module).absent


def test_a_predict_step_is_refused_rather_than_skipped():
    class Own(keras.Sequential):
        def predict_step(self, data):
            return ops.argmax(self(data), -1)

    with pytest.raises(NotImplementedError, match=r"Own\.predict_step"):
        Own([layers.Dense(2)]).predict(X)


@pytest.mark.parametrize(
    ("use", "complaint"),
    [
        (lambda: layers.CategoryEncoding(3)(np.array([[3]])), "from 0 to 2"),
        (lambda: layers.Discretization(num_bins=3)(X), "`adapt` first"),
        (lambda: layers.Discretization([2, 1])(X), "ascending"),
        (lambda: layers.IntegerLookup()(X), "`adapt` first"),
        (lambda: layers.IntegerLookup().adapt([2**24, 5]), "smaller than"),
        (lambda: layers.IntegerLookup(vocabulary=[4, 4]), "distinct"),
        (lambda: layers.IntegerLookup(None, 0, vocabulary=[4])(np.array([5])), "not in the vocab"),
        (lambda: layers.GlobalMaxPooling1D()(X), r"InputSpec\(ndim=3\).*\(None, 3\)"),
    ],
)
def test_a_layer_refuses_what_it_would_get_wrong(use, complaint):
    with pytest.raises(ValueError, match=complaint):
        use()


def test_spatial_dropout_drops_a_feature_from_every_embedding():
    kept = layers.SpatialDropout1D(0.5)(np.ones((40, 3, 5)), training=True)
    assert (kept == kept[:, :1]).all()
    assert 0.3 < (kept == 0).mean() < 0.7
    assert len(np.unique(kept[:, 0], axis=0)) > 10


@pytest.mark.filterwarnings("error:.*always 0")
def test_categorical_crossentropy_drops_a_trailing_axis():
    dense = keras.layers.Dense(1, "sigmoid", kernel_initializer="zeros")
    model = keras.Sequential([keras.Input((3, 2)), dense])
    model.compile("sgd", "categorical_crossentropy")
    assert model.train_on_batch(np.ones((3, 3, 2)), np.eye(3)) == pytest.approx(np.log(3))


@pytest.mark.parametrize(
    ("key", "value"),
    [((0, 1), 9), (1, [7, 8, 9]), ((..., slice(None, None, -2)), [[6, 7], [8, 9]])],
)
def test_part_of_a_variable_can_be_assigned(key, value):
    expected = np.arange(6.0).reshape(2, 3)
    variable = keras.Variable(expected)
    variable[key].assign(value)
    expected[key] = value
    np.testing.assert_array_equal(variable.numpy(), expected)
    with pytest.raises(ValueError, match="this part of"):
        variable[key].assign(np.ones(5))


def test_a_variable_takes_the_name_of_an_initializer():
    np.testing.assert_array_equal(keras.Variable("ones", shape=(2,)).numpy(), [1, 1])


def test_an_initializer_of_none_means_glorot_uniform():
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(50, bias_initializer=None)])
    bias = keras.models.clone_model(model).get_weights()[1]
    assert 0.1 < abs(bias).max() <= np.sqrt(3 / 50)


def test_a_direct_call_may_return_values_with_no_batch_axis():
    class Running(keras.layers.Layer):
        def build(self, shape):
            self.seen = self.add_weight(shape[1:], "zeros", trainable=False)

        def call(self, x):
            self.seen.assign_add(keras.ops.sum(x, axis=0))
            return self.seen, 2 * x, keras.ops.mean(x)

    layer, x = Running(), np.ones((200, 2))
    layer(x)
    np.testing.assert_equal(layer(x), ([400, 400], 2 * x, 1))


def test_objects_are_rebuilt_from_module_objects():
    class Knob:
        def __init__(self, turns=0):
            self.turns = turns

        def get_config(self):
            return {"turns": self.turns}

        @classmethod
        def from_config(cls, config):
            return cls(**config)

    for utils in (keras.utils, keras.utils.legacy):
        config = utils.serialize_keras_object(Knob(3))
        assert utils.deserialize_keras_object(config, module_objects={"Knob": Knob}).turns == 3
        with pytest.raises(ValueError, match="'Knob'"):
            utils.deserialize_keras_object(config)


def test_each_schedule_says_what_it_does():
    for schedule in keras.optimizers.schedules.catalog.parts.values():
        assert schedule.__doc__.endswith(".")  # A dataclass's default is its signature.
