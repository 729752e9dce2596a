"""`keras.backend` and the stand-in for TensorFlow, beside the real ones."""

from operator import attrgetter

import numpy as np
import pytest

from denselet.run.tensorflow import tensorflow

X, Y = np.random.default_rng(0).normal(size=(2, 4, 3)).astype("float32")
P = np.exp(X) / np.exp(X).sum(axis=1, keepdims=True)
LABELS = np.array([0, 2, 1, 2])

ONE_ARGUMENT = """abs argmax argmin batch_flatten cos cumsum elu exp expand_dims flatten
    hard_sigmoid l2_normalize max mean min prod round sigmoid sign sin softmax softplus softsign
    sqrt square std sum tanh transpose var"""
BACKEND = [(name, (X,)) for name in ONE_ARGUMENT.split()] + [
    ("batch_dot", (X, Y, 1)),
    ("binary_crossentropy", (np.eye(3, dtype="float32")[LABELS], P)),
    ("categorical_crossentropy", (np.eye(3, dtype="float32")[LABELS], P)),
    ("clip", (X, 0.0, None)),
    ("concatenate", ([X, Y],)),
    ("dot", (X, Y.T)),
    ("gather", (X, LABELS)),
    ("one_hot", (LABELS, 3)),
    ("permute_dimensions", (X, (1, 0))),
    ("pow", (X, 3)),
    ("relu", (X, 0.1, 1.0)),
    ("repeat", (X, 2)),
    ("repeat_elements", (X, 2, 1)),
    ("reshape", (X, (-1, 2))),
    ("reverse", (X, 1)),
    ("sparse_categorical_crossentropy", (LABELS, P)),
    ("switch", (X > 0, X, Y)),
]
CALLS = [(f"keras.backend.{name}", arguments) for name, arguments in BACKEND] + [
    ("gather", (X, LABELS)),
    ("math.confusion_matrix", (LABELS, LABELS[::-1])),
    ("math.l2_normalize", (X, 1)),
    ("matmul", (X, Y, False, True)),
    ("matmul", (X, Y, True)),
    ("nn.moments", (X, [1])),
    ("nn.sigmoid_cross_entropy_with_logits", (P, X)),
    ("nn.weighted_cross_entropy_with_logits", (P, X, 3.0)),
    ("norm", (X,)),
    ("reduce_prod", (X, 1)),
    ("split", (X, [1, -1, 1])),
]


@pytest.mark.parametrize(("name", "arguments"), CALLS, ids=[name for name, _ in CALLS])
def test_a_function_gives_tensorflows_numbers(real_keras, name, arguments):
    tf = pytest.importorskip("tensorflow")

    def as_theirs(value):
        return tf.constant(value) if isinstance(value, np.ndarray) else value

    expected = attrgetter(name)(tf)(*tf.nest.map_structure(as_theirs, arguments))
    found = attrgetter(name)(tensorflow)(*arguments)
    for ours, theirs in zip(tf.nest.flatten(found), tf.nest.flatten(expected), strict=True):
        np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=1e-5, atol=1e-6)
