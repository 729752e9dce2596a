"""What stands in for TensorFlow under `denselet run` gives TensorFlow's numbers."""

import numpy as np
import pytest

import denselet
from denselet.run.tensorflow import tensorflow as stand_in

random = np.random.default_rng(0)
X, SHARES = random.normal(size=(6, 4)).astype("f"), random.random((6, 4)).astype("f")
LABELS = random.integers(4, size=6)

FORMULAS = [
    lambda tf: tf.one_hot(indices=LABELS, depth=4),
    lambda tf: tf.reshape(tensor=X, shape=[-1, 2], name="pairs"),
    lambda tf: tf.reduce_sum(input_tensor=tf.concat(values=[X, X], axis=1), axis=0),
    lambda tf: tf.where(X > 0, x=tf.transpose(a=X.T, perm=[1, 0]), y=tf.fill([6, 4], 2.0)),
    lambda tf: tf.tile(tf.range(1, limit=7, delta=2), multiples=[2]),
    lambda tf: tf.constant(2.0, shape=(2, 3)),
    lambda tf: tf.add_n(tf.unstack(tf.cumsum(X), axis=1)),
    lambda tf: tf.argmin(X, 1, output_type=tf.int32),
    lambda tf: tf.sort(X, direction="DESCENDING"),
    lambda tf: tf.argsort(X, 0, "DESCENDING"),
    lambda tf: tf.math.top_k(X, k=2).indices,
    lambda tf: tf.math.xlogy(np.maximum(X, 0), np.maximum(X, 0)),
    lambda tf: tf.nn.l2_loss(tf.nn.bias_add(X, SHARES[0])),
    lambda tf: tf.nn.softmax_cross_entropy_with_logits(labels=SHARES, logits=X),
    lambda tf: tf.nn.sparse_softmax_cross_entropy_with_logits(LABELS, X),
    lambda tf: tf.identity(X).get_shape().as_list(),
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_arithmetic(real_keras, formula):
    import tensorflow as tf

    ours, theirs = np.array(formula(stand_in)), np.array(formula(tf))
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_a_layer_in_the_style_of_keras_2_learns():
    tf = stand_in

    class Linear(denselet.Layer):
        def build(self, input_shape):
            width = input_shape.as_list()[-1]
            self.w = tf.Variable(tf.random_normal_initializer()([width, 1]), trainable=True)
            self.input_spec = denselet.InputSpec(axes={-1: width})

        def call(self, inputs):
            return tf.matmul(inputs, self.w)

    model = denselet.Sequential([Linear()])
    model.compile(denselet.optimizers.SGD(0.2), "mse")
    model.fit(X, X @ [1, 2, 3, 4], epochs=500, verbose=0)
    np.testing.assert_allclose(model.get_weights()[0].ravel(), [1, 2, 3, 4], atol=0.01)
    with pytest.raises(ValueError, match="InputSpec"):
        model.layers[0](X[:, :3])
