import numpy as np
import pytest

import denselet as keras
from denselet.layers import Dense
from denselet.training.diagnosis import SetupWarning

random = np.random.default_rng(0)
X = random.normal(size=(150, 3))
PRICES = 20 + 5 * X[:, 0]
BINARY = X[:, 0] > 0
CLASSES = random.integers(3, size=150)
ONE_HOT = np.eye(3)[CLASSES]


def fit(units, activation, loss, y, x=X, metrics=None, optimizer="adam", **options):
    model = keras.Sequential([Dense(8, "relu"), Dense(units, activation)])
    model.compile(optimizer, loss, metrics=metrics)
    model.fit(x, y, verbose=0, **options)
    return model


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ((1, "softmax", "binary_crossentropy", BINARY), "softmax over one unit"),
        ((3, None, "mse", PRICES), "compare the wrong numbers"),
        ((3, None, "mae", PRICES[:, None]), "compare the wrong numbers"),
        ((1, None, "mse", ONE_HOT), "compare the wrong numbers"),
        ((3, "softmax", "categorical_crossentropy", CLASSES), "sparse_categorical"),
        ((2, "sigmoid", "binary_crossentropy", BINARY), r"Dense\(1, 'sigmoid'\)"),
    ],
)
def test_what_can_never_work_is_refused(setup, message):
    with pytest.raises(ValueError, match=message):
        fit(*setup)


@pytest.mark.parametrize(
    ("setup", "options", "message"),
    [
        ((1, "sigmoid", "mse", PRICES), {}, "between 0 and 1, but 100% of the targets"),
        ((1, "relu", "mae", X[:, 0]), {}, "relu output"),
        ((1, None, "mse", PRICES), {"metrics": ["accuracy"]}, "counts matching classes"),
        ((1, "sigmoid", "binary_crossentropy", BINARY + 1), {}, "run from 1 to 2"),
        ((1, None, "binary_crossentropy", BINARY), {}, "from_logits=True"),
        ((1, "sigmoid", "categorical_crossentropy", BINARY), {}, "always 0"),
        ((3, "softmax", "categorical_crossentropy", X > 0), {}, "sum to 1"),
        ((3, "softmax", "sparse_categorical_crossentropy", CLASSES * 0.9), {}, "have a fraction"),
        ((1, None, "mse", PRICES), {"x": X * [1, 1e5, 1]}, "column 1 runs from"),
        (
            (3, "softmax", "sparse_categorical_crossentropy", np.sort(CLASSES)),
            {"validation_split": 0.2},
            r"classes \[0, 1\] occur only in the training part",
        ),
    ],
)
def test_each_doubt_is_voiced_once_at_the_users_line(setup, options, message):
    def fit_twice():
        model = fit(*setup, **options)
        model.fit(options.get("x", X), setup[-1], verbose=0)

    with pytest.warns(SetupWarning, match=message) as caught:
        fit_twice()
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("setup", "metric"),
    [
        ((1, None, "mse", PRICES), "mae"),
        ((1, "relu", "mse", PRICES), "mae"),
        ((1, "sigmoid", "mse", BINARY), "accuracy"),
        ((1, "sigmoid", "binary_crossentropy", BINARY), "accuracy"),
        ((1, None, keras.losses.BinaryCrossentropy(from_logits=True), BINARY), "accuracy"),
        ((3, "sigmoid", "binary_crossentropy", X > 0), "binary_accuracy"),
        ((3, "sigmoid", "sparse_categorical_crossentropy", CLASSES), "accuracy"),
        ((3, "softmax", "categorical_crossentropy", ONE_HOT * 0.7 + 0.1), "accuracy"),
        ((3, None, lambda y, quantiles: abs(y - quantiles), PRICES[:, None]), None),
    ],
)
def test_a_sound_setup_trains_without_a_word(setup, metric):
    model = fit(*setup, metrics=[metric] if metric else None, validation_split=0.2, epochs=9)
    assert model.history.history["loss"][-1] < model.history.history["loss"][0]


@pytest.mark.parametrize(
    ("loss", "y", "rate", "cause"),
    [
        ("mse", PRICES * 1e4, 0.01, "unscaled data: in y"),
        ("mse", X[:, 0], 30, "learning rate, 30"),
        (lambda y, p: keras.ops.sqrt(p - y), PRICES, 0.01, "your own loss"),
    ],
)
def test_a_blow_up_stops_with_finite_weights_and_a_cause(loss, y, rate, cause):
    optimizer = keras.optimizers.SGD(rate, momentum=0.9)
    with pytest.warns(SetupWarning, match=cause):
        model = fit(1, None, loss, y, optimizer=optimizer, epochs=50)
    assert len(model.history.epoch) < 50
    assert all(np.isfinite(v.numpy()).all() for v in [*model.weights, *optimizer.variables])


def test_a_blow_up_in_the_very_last_step_is_caught():
    with pytest.warns(SetupWarning, match="stopped being finite"):
        model = fit(1, None, "mse", PRICES, optimizer=keras.optimizers.SGD(3e38), batch_size=150)
    assert all(np.isfinite(weights).all() for weights in model.get_weights())
