"""tf.keras: a quantile loss, a metric and an activation, written with `K` and `tf`."""

import numpy as np
import tensorflow as tf
import tensorflow.keras.backend as K
from tensorflow.keras.layers import Activation, Dense
from tensorflow.keras.utils import get_custom_objects


def pinball(q):
    def loss(y_true, y_pred):
        error = y_true - y_pred
        return K.mean(K.maximum(q * error, (q - 1) * error), axis=-1)

    return loss


@tf.function
def covered(y_true, y_pred):
    return tf.reduce_mean(tf.cast(tf.less(y_true, y_pred), tf.float32))


def my_swish(x):
    return x * K.sigmoid(x)


get_custom_objects().update({"my_swish": Activation(my_swish)})
tf.keras.utils.set_random_seed(3)
x = np.random.uniform(-1, 1, (2000, 1))
y = 2 * x + np.random.normal(0, 0.3, x.shape)

model = tf.keras.models.Sequential([Dense(16, activation="my_swish"), Dense(1)])
model.compile(tf.keras.optimizers.Adam(0.003), pinball(0.9), metrics=[covered, "mae"])
history = model.fit(x, y, epochs=40, verbose=0)
print("covered:", history.history["covered"][-1])
print("error:", history.history["mean_absolute_error"][-1])
