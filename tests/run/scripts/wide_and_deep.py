"""tf.keras: two inputs, two outputs, and the set-up lines of a notebook."""

import numpy as np
import tensorflow as tf
from tensorflow import keras

assert tf.__version__ >= "2.0"
tf.get_logger().setLevel("ERROR")
tf.compat.v1.logging.set_verbosity(tf.compat.v1.logging.ERROR)
print("GPUs:", len(tf.config.list_physical_devices("GPU")))
keras.backend.clear_session()
np.random.seed(42)
tf.random.set_seed(42)

x = np.random.normal(5, 3, size=(2000, 8))
y = (x[:, 0] - 5) / 3 + np.abs(x[:, 6] - 5) / 3
data = {"wide": x[:, :5], "deep": x[:, 2:]}

wide, deep = keras.Input(shape=[5], name="wide"), keras.Input(shape=[6], name="deep")
scale_wide, scale_deep = tf.keras.layers.Normalization(), tf.keras.layers.Normalization()
scale_wide.adapt(data["wide"])
scale_deep.adapt(data["deep"])
hidden = keras.layers.Dense(30, activation=tf.nn.relu)(scale_deep(deep))
main = keras.layers.Dense(1, name="main")(keras.layers.concatenate([scale_wide(wide), hidden]))
aux = keras.layers.Dense(1, name="aux")(hidden)
model = keras.Model(inputs=[wide, deep], outputs=[main, aux])
model.compile(
    loss=["mse", "mse"],
    loss_weights=[0.9, 0.1],
    optimizer=tf.optimizers.Adam(learning_rate=0.01),
    metrics={"main": [keras.metrics.RootMeanSquaredError(name="rmse")]},
)
history = model.fit(data, [y, y], epochs=15, validation_split=0.2, verbose=2)
print("rmse:", history.history["val_main_rmse"][-1])
