import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale

import denselet as keras
from denselet.wrappers import (
    KerasClassifier,
    KerasRegressor,
    SKLearnClassifier,
    SKLearnRegressor,
    scikit_learn,
)

IRIS = load_iris()
X, NAMES = scale(IRIS.data), IRIS.target_names[IRIS.target]
QUIET = {"epochs": 30, "verbose": 0}


def network(outputs=3, activation="softmax", loss="categorical_crossentropy"):
    layers = [keras.Input((4,)), keras.layers.Dense(8, "tanh")]
    model = keras.Sequential([*layers, keras.layers.Dense(outputs, activation)])
    model.compile(keras.optimizers.Adam(0.03), loss)
    return model


@pytest.mark.parametrize(
    ("y", "settings"),
    [
        (NAMES, {}),
        (IRIS.target + 5, {"model__loss": "sparse_categorical_crossentropy"}),
        (np.eye(3)[IRIS.target], {"class_weight": "balanced"}),
        (NAMES == "setosa", {"outputs": 1, "activation": "sigmoid", "loss": "binary_crossentropy"}),
    ],
)
@pytest.mark.parametrize("kind", [KerasClassifier, scikit_learn.KerasClassifier])
def test_classifiers_fit_labels_to_the_loss(kind, y, settings):
    estimator = pickle.loads(pickle.dumps(clone(kind(network, **QUIET, **settings)).fit(X, y)))
    assert is_classifier(estimator)
    assert estimator.score(X, y) > 0.93
    np.testing.assert_allclose(estimator.predict_proba(X).sum(axis=1), 1, atol=1e-5)
    assert len(estimator.history_["loss"]) == 30


def test_keras_3_wrappers_make_a_model_for_the_data():
    def make(X, y, **kwargs):
        return network(y.shape[1], **kwargs)

    classifier = SKLearnClassifier(make, fit_kwargs=QUIET)
    assert cross_val_score(classifier, X, NAMES, cv=2).mean() > 0.9
    regressor = SKLearnRegressor(make, model_kwargs={"activation": None, "loss": "mse"})
    assert regressor.fit(X, X[:, 0], **QUIET).predict(X).shape == (150,)
    assert regressor.score(X, X[:, 0]) > 0.95


def test_a_given_model_is_trained_only_with_warm_start():
    model = network()
    before = model.get_weights()[0]
    assert SKLearnClassifier(model).fit(X, NAMES, **QUIET).score(X, NAMES) > 0.9
    np.testing.assert_array_equal(model.get_weights()[0], before)
    assert SKLearnClassifier(model, warm_start=True).fit(X, NAMES, verbose=0).model_ is model


def test_keras_2_scores_a_regressor_by_its_loss_and_scikeras_by_r2():
    settings = {"build_fn": network, "outputs": 1, "activation": None, "loss": "mse", "verbose": 0}
    y = X[:, 0] * 2
    old = scikit_learn.KerasRegressor(random_state=1, **settings).fit(X, y)
    new = KerasRegressor(random_state=1, **settings).fit(X, y)
    assert new.score(X, y) == pytest.approx(1 + old.score(X, y) / y.var(), abs=1e-5)
    assert old.model is old.model_


def test_routed_settings_reach_a_compiled_model_and_its_callbacks():
    estimator = KerasClassifier(network, optimizer__learning_rate=0.0, **QUIET)
    estimator.set_params(callbacks=[keras.callbacks.EarlyStopping], callbacks__0__monitor="loss")
    estimator.set_params(callbacks__min_delta=0.1).fit(X, NAMES)
    assert float(estimator.model_.optimizer.learning_rate) == 0
    assert len(estimator.history_["loss"]) == 2
    assert len(estimator.partial_fit(X, NAMES).history_["loss"]) == 3


@pytest.mark.parametrize(("name", "message"), [("unit", "takes `unit`"), ("nb_epoch", "`epochs`")])
def test_a_parameter_that_nothing_takes_is_refused(name, message):
    with pytest.raises((TypeError, ValueError), match=message):
        KerasClassifier(network, **{name: 3}).fit(X, NAMES)
