"""Optimizers, losses, metrics and callbacks give Keras's numbers, keys and files."""

import numpy as np
import pytest
from networks import fit, fit_evaluate_predict, network, row_weights, table

import denselet

SCHEDULES = [
    ("ExponentialDecay", (0.1, 7, 0.5, True)),
    ("InverseTimeDecay", (0.1, 7, 0.5)),
    ("PiecewiseConstantDecay", ([3, 9], [0.1, 0.05, 0.01])),
    ("PolynomialDecay", (0.1, 7, 0.01, 0.5)),
    ("PolynomialDecay", (0.1, 7, 0.01, 2.0, True)),
    ("CosineDecay", (0.01, 9, 0.1, "warm", 0.1, 4)),
    ("CosineDecayRestarts", (0.1, 5, 2.0, 0.8, 0.1)),
    ("CosineDecayRestarts", (0.1, 5, 1.0)),
]
# Each with its positional arguments and the kind of target that it takes.
LOSSES = [
    ("Huber", (0.3,), "real"),
    ("LogCosh", ("sum",), "real"),
    ("MeanAbsolutePercentageError", (), "real"),
    ("MeanSquaredLogarithmicError", ("mean_with_sample_weight",), "real"),
    ("Poisson", (), "binary"),
    ("CosineSimilarity", (), "real"),
    ("Hinge", (), "binary"),
    ("SquaredHinge", (), "real"),
    ("CategoricalHinge", (), "one-hot"),
    ("KLDivergence", (), "one-hot"),
    ("BinaryFocalCrossentropy", (True, 0.3, 1.5, True, 0.1), "binary"),
    ("CategoricalFocalCrossentropy", ([0.2, 0.3, 0.5], 2.0, False, 0.1), "one-hot"),
    ("CategoricalCrossentropy", (True, 0.1), "binary"),  # Rows that do not sum to 1.
    ("SparseCategoricalCrossentropy", (True, 1, "mean", -1, 0.1), "label"),
]


@pytest.mark.parametrize(("name", "arguments"), SCHEDULES)
def test_schedule(real_keras, name, arguments):
    ours, theirs = (
        getattr(k.optimizers.schedules, name)(*arguments) for k in (denselet, real_keras)
    )
    assert ours.get_config() == theirs.get_config()
    rates = [[float(schedule(step)) for step in range(20)] for schedule in (ours, theirs)]
    np.testing.assert_allclose(*rates, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("AdamW", {"weight_decay": 0.5, "amsgrad": True, "clipvalue": 0.1}),
        ("Adamax", {"clipnorm": 0.2, "epsilon": 0.01}),
        ("Nadam", {"global_clipnorm": 0.3, "epsilon": 0.01}),
        ("Ftrl", {"l1_regularization_strength": 0.1, "l2_shrinkage_regularization_strength": 0.1}),
        ("Ftrl", {"learning_rate_power": -0.3, "l2_regularization_strength": 2, "beta": 0.1}),
        ("Lamb", {"weight_decay": 0.1}),
        ("Lion", {"beta_2": 0.8}),
        ("Adadelta", {"epsilon": 0.01}),
        ("RMSprop", {"momentum": 0.5, "centered": True, "weight_decay": 0.1}),
    ],
)
def test_optimizer_state_and_config(assert_parity, name, settings):
    x, y = table(3, 2)

    def build(keras):
        schedule = keras.optimizers.schedules.ExponentialDecay(0.02, 5, 0.7)
        optimizer = getattr(keras.optimizers, name)(
            schedule if "weight_decay" in settings else 0.02, **settings
        )
        optimizer.exclude_from_weight_decay(var_names=["bias"])
        model = network(keras, (3, 5, 2), optimizer=optimizer)
        model.layers[0].kernel.constraint = lambda w: keras.ops.clip(w, -0.5, 0.5)
        return model

    def use(keras, model):
        history = fit(model, x, y)
        state = [np.array(variable.numpy()) for variable in model.optimizer.variables]
        return [history, state, dict.fromkeys(model.optimizer.get_config(), 0)]

    assert_parity(build, use)


def in_equal_batches(x, y, **arguments):
    """TensorFlow counts a short batch as one row in each output's loss, so leave none."""
    x, y = x[:32], [target[:32] for target in y]
    return fit_evaluate_predict(x, y, **arguments)


def test_every_loss_on_its_own_output(assert_parity):
    x, _ = table(4, 3)
    targets = [table(4, 3, kind)[1] for *_, kind in LOSSES]

    def build(keras):
        inputs = keras.Input((4,))
        losses = [getattr(keras.losses, name)(*arguments) for name, arguments, _ in LOSSES]
        outputs = [
            keras.layers.Dense(3, "softplus", name=f"to_{loss.name}")(inputs) for loss in losses
        ]
        model = keras.Model(inputs, outputs)
        shares = [0.001 if "percentage" in loss.name else 2.0 for loss in losses]
        model.compile("sgd", losses, loss_weights=shares)
        return model

    weights = [row_weights()[:32]] * len(LOSSES)
    assert_parity(build, in_equal_batches(x, targets, sample_weight=weights))


def test_loss_configs_and_eager_calls(real_keras):
    scores = np.random.default_rng(0).uniform(0.1, 0.9, (53, 3)).astype("float32")
    for name, arguments, kind in LOSSES:
        ours, theirs = (getattr(k.losses, name)(*arguments) for k in (denselet, real_keras))
        assert ours.get_config() == theirs.get_config()
        y = table(4, 3, kind)[1]
        assert ours(y, scores).numpy() == pytest.approx(theirs(y, scores).numpy(), rel=1e-4)


def many_metrics(keras):
    m = keras.metrics
    return [
        m.AUC(name="roc"),
        m.AUC(50, "PR", name="pr"),
        m.AUC(20, "PR", "minoring", name="low", from_logits=True),
        m.AUC(name="each", multi_label=True, label_weights=[1, 2, 3]),
        m.F1Score(),
        m.FBetaScore("weighted", 2.0, 0.3),
        m.R2Score("variance_weighted_average"),
        m.RootMeanSquaredError(),
        m.TopKCategoricalAccuracy(2),
        m.Precision(top_k=2, class_id=1, name="p"),
        m.Recall([0.2, 0.4], name="r"),
        m.TruePositives(name="tp"),
        m.FalsePositives([0.2, 0.4], name="fp"),
        m.TrueNegatives(name="tn"),
        m.FalseNegatives(name="fn"),
        m.LogCoshError(),
        m.mean_squared_error,
        "cosine_similarity",
        "hinge",
        "mae",
        "mae",
    ]


def test_metrics_plain_and_weighted(assert_parity):
    x, y = table(4, 3, "one-hot")

    def build(keras):
        plain = [*many_metrics(keras), keras.losses.Huber()]
        return network(
            keras, (4, 5, 3), output="softmax", metrics=plain, weighted_metrics=many_metrics(keras)
        )

    def use(keras, model):
        history = fit(model, x, y, sample_weight=row_weights())
        return [history, model.evaluate(x, y, verbose=0, return_dict=True)]

    assert_parity(build, use)


def test_metrics_of_several_outputs_keep_their_keys_and_order(assert_parity):
    x, real = table(4, 3)
    y = {"z": real, "a": real.argmax(axis=1)}

    def build(keras):
        inputs = keras.Input((4,))
        outputs = [keras.layers.Dense(3, "softmax", name=name)(inputs) for name in y]
        model = keras.Model(inputs, outputs)
        top = keras.metrics.SparseTopKCategoricalAccuracy(2)
        for _ in range(2):
            model.compile(
                "sgd",
                {"z": "mse", "a": "sparse_categorical_crossentropy"},
                loss_weights={"z": 0.5, "a": 2.0},
                metrics={"z": ["mse", "mae"], "a": [top, "acc"]},
                weighted_metrics={"z": ["mae"]},
            )
            model.evaluate(x, list(y.values()), verbose=0)
        return model

    assert_parity(build, in_equal_batches(x, list(y.values())))


def test_a_users_own_loss_and_metrics(assert_parity):
    x, y = table(4, 1, "binary")

    def build(keras):
        ops = keras.ops

        class Quartic(keras.losses.Loss):
            def call(self, y_true, y_pred):
                return ops.mean((y_true - y_pred) ** 4, axis=-1)

        class Pooled(keras.metrics.Metric):
            def __init__(self):
                super().__init__(name="pooled")
                self.p, self.r = keras.metrics.Precision(), keras.metrics.Recall()
                self.seen = self.add_weight(name="seen", initializer="zeros")
                self.latest = self.add_variable((), "zeros", name="latest")

            def update_state(self, y_true, y_pred, sample_weight=None):
                self.latest.assign(self.p(y_true, y_pred))
                self.r.update_state(y_true, y_pred)
                self.seen.assign_add(ops.sum(y_pred))

            def result(self):
                p, r = self.p.result(), self.r.result()
                f1 = ops.divide_no_nan(2 * p * r, p + r)
                return {"f1": f1, "seen": self.seen / 2, "latest": self.latest + 0}

        def bias(y_true, y_pred):
            return ops.mean(y_pred - y_true)

        return network(
            keras,
            (4, 5, 1),
            output="sigmoid",
            loss=Quartic(),
            loss_weights=3.0,
            metrics=[Pooled(), bias],
        )

    assert_parity(build, lambda keras, model: fit(model, x, y, validation_split=0.3))


def test_rate_callbacks_and_the_csv_log(assert_parity, tmp_path):
    x, y = table(3, 2)

    def use(keras, model):
        c, log, ends = keras.callbacks, tmp_path / "log.csv", []
        callbacks = [
            c.LearningRateScheduler(lambda epoch, rate: rate * 1.1),
            c.ReduceLROnPlateau("loss", 0.5, patience=2, min_delta=0.1, cooldown=2, min_lr=0.004),
            c.LambdaCallback(on_epoch_end=lambda epoch, logs: ends.append(logs["loss"])),
            c.CSVLogger(log),
            c.TerminateOnNaN(),
        ]
        history = fit(model, x, y, epochs=12, callbacks=callbacks)
        columns = np.genfromtxt(log, delimiter=",", names=True, filling_values=-1)
        return [history, ends, {name: columns[name] for name in columns.dtype.names}]

    assert_parity(lambda keras: network(keras, (3, 5, 2)), use)
