"""Training, evaluating and predicting give Keras's numbers.

Keras takes about a second to trace a model, so most tests vary several things at once.
"""

from itertools import cycle

import pytest
from networks import fit, fit_evaluate_predict, network, row_weights, table

ACTIVATIONS = [
    *("linear", "relu", "sigmoid", "softmax", "softplus", "swish", "silu"),
    *("tanh", "leaky_relu", "elu", "selu", "gelu", "mish"),
]
# Widths around the vector sizes, each with a batch size.
SHAPES = [((3, 17, 2), 8), ((1, 33, 1), 1), ((17, 70, 3), 10), ((2, 3, 33), 32), ((70, 2, 17), 7)]


@pytest.mark.parametrize(("activation", "shape"), list(zip(ACTIVATIONS, cycle(SHAPES))))
def test_activation(assert_parity, activation, shape):
    # SGD follows the gradient's size, so a wrong scale shows; Adam would hide it.
    widths, batch_size = shape
    x, y = table(widths[0], widths[-1])
    assert_parity(
        lambda keras: network(keras, widths, hidden=activation),
        lambda keras, model: fit(model, 2 * x, y, batch_size=batch_size),
    )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("SGD", {"learning_rate": 0.02, "momentum": 0.9}),
        ("SGD", {"momentum": 0.8, "nesterov": True}),
        ("Adagrad", {"learning_rate": 0.05}),
        ("RMSprop", {}),
        ("Adam", {}),
        # A large epsilon shows on which side of the square root it stands.
        ("Adagrad", {"learning_rate": 0.05, "initial_accumulator_value": 0.01, "epsilon": 0.01}),
        ("RMSprop", {"learning_rate": 0.01, "rho": 0.8, "momentum": 0.5, "epsilon": 0.01}),
        ("Adam", {"learning_rate": 0.01, "beta_1": 0.8, "beta_2": 0.9, "epsilon": 0.01}),
    ],
    ids=str,
)
def test_optimizer_keeps_its_state_between_fits(assert_parity, name, settings):
    x, y = table(3, 2)

    def build(keras):
        optimizer = getattr(keras.optimizers, name)(**settings)
        return network(keras, (3, 17, 1, 33, 2), optimizer=optimizer)

    assert_parity(
        build, lambda keras, model: [fit(model, x, y), fit(model, x, y, initial_epoch=3, epochs=5)]
    )


@pytest.mark.parametrize(
    ("loss", "output", "units", "target", "metrics"),
    [
        ("mse", "linear", 3, "real", ["mae", "mse"]),
        ("mae", "linear", 2, "real", ["mse"]),
        ("binary_crossentropy", "sigmoid", 1, "flat binary", ["Accuracy", "Precision", "Recall"]),
        ("binary_crossentropy", "sigmoid", 3, "binary", ["Precision", "Recall"]),
        ("categorical_crossentropy", "softmax", 17, "one-hot", ["accuracy"]),
        ("sparse_categorical_crossentropy", "softmax", 3, "label", ["accuracy"]),
        # TensorFlow takes a sigmoid's logits here as if they were a softmax's.
        ("sparse_categorical_crossentropy", "sigmoid", 2, "label", ["accuracy"]),
        # With no logits to go back to, the outputs are normalised and clipped.
        ("categorical_crossentropy", "softplus", 3, "one-hot", None),
    ],
)
def test_loss_and_metrics(assert_parity, loss, output, units, target, metrics):
    assert_parity(
        lambda keras: network(keras, (3, 17, units), output=output, loss=loss, metrics=metrics),
        fit_evaluate_predict(*table(3, units, target)),
    )


@pytest.mark.parametrize(
    ("loss", "output", "units", "target"),
    [
        ("BinaryCrossentropy", "sigmoid", 1, "binary"),
        ("SparseCategoricalCrossentropy", "softmax", 3, "label"),
    ],
)
def test_cross_entropy_of_saturated_outputs(assert_parity, loss, output, units, target):
    x, y = table(3, units, target)

    def build(keras):
        return network(keras, (3, units), output=output, loss=getattr(keras.losses, loss)())

    assert_parity(build, lambda keras, model: fit(model, 50 * x, y, epochs=1))


def test_class_weight_reaches_only_the_training_loss_and_weighted_metrics(assert_parity):
    def build(keras):
        return network(
            keras,
            (2, 2, 1),
            hidden="softplus",
            output="sigmoid",
            optimizer="adam",
            loss="binary_crossentropy",
            metrics=[keras.metrics.Precision(name="precision")],
            weighted_metrics=["accuracy", keras.metrics.Recall(name="recall")],
        )

    x, y = table(2, 1, "flat binary")
    weights = {0: 0.3, 1: 0.7}
    assert_parity(build, fit_evaluate_predict(x, y, class_weight=weights, validation_split=0.2))


def test_class_weight_of_one_hot_targets_with_a_class_unlisted(assert_parity):
    x, y = table(3, 3, "one-hot")
    assert_parity(
        lambda keras: network(keras, (3, 17, 3), output="softmax", loss="categorical_crossentropy"),
        lambda keras, model: fit(model, x, y, class_weight={0: 2.0, 2: 0.5}),
    )


def test_sample_weight_is_split_with_the_rows_and_scaled_by_loss_weights(assert_parity):
    settings = {"loss_weights": [0.5], "metrics": ["mse"], "weighted_metrics": ["mae"]}
    assert_parity(
        lambda keras: network(keras, (3, 33, 2), **settings),
        fit_evaluate_predict(*table(3, 2), sample_weight=row_weights(), validation_split=0.3),
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"validation_split": 0.25, "validation_freq": 2, "epochs": 5},
        {"validation_data": (*table(3, 2, seed=1), row_weights()), "validation_freq": [1, 3]},
        {"validation_data": table(3, 2, seed=1), "validation_batch_size": 5, "validation_steps": 3},
        # Six batches: each epoch goes on where the last stopped, and the fourth starts over.
        {"batch_size": 10, "steps_per_epoch": 2, "epochs": 5},
    ],
    ids="+".join,
)
def test_fit_arguments(assert_parity, arguments):
    assert_parity(
        lambda keras: network(keras, (3, 17, 2), metrics=["mae"]),
        lambda keras, model: fit(model, *table(3, 2), **arguments),
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"patience": 2, "restore_best_weights": True},
        {"monitor": "loss", "min_delta": 0.05, "patience": 1, "start_from_epoch": 2},
    ],
    ids="+".join,
)
def test_early_stopping(assert_parity, settings):
    x, y = table(3, 1)

    def use(keras, model):
        # Learning y makes the loss on -y worse, so validation soon stops improving.
        stop = keras.callbacks.EarlyStopping(**settings)
        result = fit(model, x, y, epochs=30, validation_data=(x, -y), callbacks=[stop])
        assert len(result["epoch"]) < 30
        return result | {"stopped_epoch": stop.stopped_epoch}

    assert_parity(lambda keras: network(keras, (3, 17, 1)), use)


def test_dropout_rests_outside_training(assert_parity):
    x, y = table(3, 2)

    def build(keras):
        layers = keras.layers
        hidden = [layers.Dense(70, use_bias=False), layers.Activation("relu"), layers.Dropout(0.5)]
        model = keras.Sequential([keras.Input(shape=(3,)), *hidden, layers.Dense(2)])
        model.compile(loss="mae", metrics=["mse"])
        return model

    def use(keras, model):
        scores = model.evaluate(x, y, batch_size=1, return_dict=True, verbose=0)
        return [scores, model.predict(x, batch_size=7, verbose=0)]

    assert_parity(build, use)


@pytest.mark.parametrize(("overwrite", "swap"), [(None, None), (5, False), (None, True)])
def test_averaged_weights(assert_parity, overwrite, swap):
    x, y = table(3, 2)

    def build(keras):
        settings = {"use_ema": True, "ema_momentum": 0.8, "ema_overwrite_frequency": overwrite}
        return network(keras, (3, 5, 2), optimizer=keras.optimizers.Adam(0.05, **settings))

    def use(keras, model):
        callbacks = [] if swap is None else [keras.callbacks.SwapEMAWeights(swap)]
        first = fit(model, x, y, validation_split=0.2, callbacks=callbacks)
        return [first, fit(model, x, y), [v.numpy() for v in model.optimizer.variables]]

    assert_parity(build, use)


def test_a_metric_that_a_layer_keeps_is_logged_and_reset(assert_parity):
    def build(keras):
        class Watched(keras.layers.Layer):
            def __init__(self):
                super().__init__()
                self.size = keras.metrics.Mean(name="size")

            def call(self, x):
                self.size.update_state(keras.ops.mean(x * x))
                return x

        model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2), Watched()])
        model.compile("sgd", "mse", metrics=["mae"])
        return model

    assert_parity(build, lambda keras, model: fit(model, *table(3, 2), validation_split=0.2))
