import importlib
import pickle
from operator import attrgetter

import numpy as np
import pytest

import denselet as keras
from denselet._legacy import Logs
from denselet.compat.spellings import MOVED


def test_logs_answer_to_either_spelling_and_gain_no_keys():
    logs = pickle.loads(pickle.dumps(Logs(val_accuracy=1, mean_absolute_error=2, out_mse=3)))
    assert (logs["val_acc"], logs.get("mae"), logs["out_mean_squared_error"]) == (1, 2, 3)
    assert "val_acc" in logs
    assert "acc" not in logs
    assert logs.get("val_mae", 4) == 4
    assert len(logs) == 3
    with pytest.raises(KeyError, match="'acc'"):
        logs["acc"]


# Denselet's own modules are in the way of these, so they exist only under `keras`.
SHADOWED = {"engine", "training", "backend.tensorflow_backend"}


@pytest.mark.parametrize("old", sorted(MOVED.keys() - SHADOWED))
def test_old_paths_lead_to_todays_names(old):
    family, _, name = MOVED[old].partition(".")
    if name:
        assert attrgetter(old)(keras) is attrgetter(MOVED[old])(keras)
    else:
        name = {"layers": "Dense", "optimizers": "SGD", "utils": "to_categorical"}.get(family)
        name = name or "Model"
        home = getattr(keras, family) if family else keras
        assert getattr(importlib.import_module(f"denselet.{old}"), name) is getattr(home, name)


@pytest.mark.parametrize(
    ("call", "today"),
    [
        (lambda: keras.layers.Dense(output_dim=3), "units"),
        (lambda: keras.layers.Dense(3, init="uniform"), "kernel_initializer"),
        (lambda: keras.layers.Dense(3, W_regularizer=None), "kernel_regularizer"),
        (lambda: keras.layers.Dropout(p=0.5), "rate"),
        (lambda: keras.Model(input=None, output=None), "inputs"),
        (lambda: keras.Sequential().fit([1], [1], nb_epoch=3), "epochs"),
    ],
)
def test_keras_1_words_name_todays_spelling(call, today):
    with pytest.raises(TypeError, match=f"Write `{today}`"):
        call()


def test_old_words_stay_free_where_they_mean_something_else():
    class Own(keras.layers.Layer):
        def __init__(self, **kwargs):
            self.output_dim = kwargs.pop("output_dim")
            super().__init__(**kwargs)

    assert Own(output_dim=3).output_dim == keras.layers.Embedding(9, output_dim=3).output_dim
    assert keras.layers.ELU(alpha=0.5).alpha == keras.layers.LeakyReLU(alpha=0.5).negative_slope


def test_predict_classes_thresholds_one_output_and_picks_among_several():
    x = np.array([[0.2, 0.9], [0.7, 0.1]])
    model = keras.Sequential([keras.layers.Activation("linear")])
    assert model.predict_classes(x).tolist() == [1, 0]
    model = keras.Sequential([keras.layers.Activation("linear")])
    assert model.predict_classes(x[:, :1]).tolist() == [[0], [1]]


def test_what_is_left_out_can_be_imported_but_not_used():
    from denselet.preprocessing.image import ImageDataGenerator

    from denselet.layers import LSTM

    for part in (LSTM, ImageDataGenerator, keras.datasets.mnist.load_data, keras.layers.Conv1D):
        with pytest.raises(NotImplementedError, match="Denselet has no"):
            part()
    assert not hasattr(keras.layers, "Dnese")
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("denselet.layers.absent")


def test_a_training_step_of_the_users_own_is_refused_rather_than_skipped():
    class Own(keras.Sequential):
        def train_step(self, data):
            return {}

    model = Own([keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    with pytest.raises(NotImplementedError, match=r"Own\.train_step"):
        model.fit(np.ones((4, 1)), np.ones(4))
