"""Each hook in the manual's table is called or refused, as the table says."""

import numpy as np
import pytest
from subclasses import X, documented, run_workflow

import denselet as keras
from denselet import layers, ops

TABLE = documented(keras)
pytestmark = pytest.mark.filterwarnings("ignore:Weights alone leave out assets")


def test_the_hooks_listed_as_called_are_called(tmp_path):
    hooks = {kind: set(called) for kind, (called, _, _) in TABLE.items()}
    hooks["Model"] |= hooks["Layer"] - {"add_weight", "add_loss", "count_params"}
    assert run_workflow(keras, hooks, tmp_path) == hooks


@pytest.mark.parametrize(
    ("kind", "hook"), [(kind, hook) for kind, (_, refused, _) in TABLE.items() for hook in refused]
)
def test_the_hooks_listed_as_refused_are_refused(kind, hook, tmp_path):
    with pytest.raises(NotImplementedError, match=rf"`Own{kind}\.{hook}`: \w"):
        run_workflow(keras, {kind: [hook]}, tmp_path)


def line(layer, kind=keras.Sequential):
    model = kind([keras.Input((2,)), layer])
    model.compile("sgd", "mse")
    return model


def test_a_step_set_on_the_object_is_refused_too():
    model = line(layers.Dense(1))
    model.train_step = lambda data: {}
    with pytest.raises(NotImplementedError, match="train_step"):
        model.fit(X, X[:, 0], verbose=0)


def test_a_layer_that_makes_a_mask_is_refused():
    class Masked(layers.Identity):
        def compute_mask(self, inputs, mask=None):
            return ops.not_equal(inputs, 0)

    with pytest.raises(NotImplementedError, match=r"Masked\.compute_mask"):
        line(Masked())


def test_a_model_with_its_own_output_shape_still_builds():
    class Own(keras.Model):
        def __init__(self):
            super().__init__()
            self.dense = layers.Dense(3)

        def call(self, inputs):
            return self.dense(inputs)

        def compute_output_shape(self, input_shape):
            return input_shape[0], 3

    (model := Own()).build((None, 2))
    assert model.count_params() == 9


def test_an_own_predict_is_applied_once_to_a_stream():
    class Raised(keras.Sequential):
        def predict(self, x, **kwargs):
            return super().predict(x, **kwargs) + 1

    model = line(layers.Identity(), Raised)
    np.testing.assert_array_equal(model.predict(iter([(X,)]), verbose=0), X + 1)
    np.testing.assert_array_equal(model.predict_on_batch(X), X)


@pytest.mark.parametrize("hook", ["apply", "scale_loss"])
def test_an_optimizer_can_change_the_gradients(hook):
    def apply(self, grads, trainable_variables=None):
        keras.optimizers.SGD.apply(self, [2 * g for g in grads], trainable_variables)

    override = apply if hook == "apply" else lambda self, loss: 2 * loss
    doubling = type("Doubling", (keras.optimizers.SGD,), {hook: override})
    kernels = []
    for optimizer in (doubling(0.1), keras.optimizers.SGD(0.2)):
        model = line(layers.Dense(1, kernel_initializer="ones"))
        model.compile(optimizer, "mse")
        model.train_on_batch(X, X[:, 0])
        kernels.append(model.get_weights()[0])
    np.testing.assert_allclose(*kernels, rtol=1e-6)
