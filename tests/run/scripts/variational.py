"""Keras 3: a variational autoencoder, with a layer of the user's own that adds a loss."""

import keras
from keras import layers, ops
from sklearn.datasets import load_digits


class Sampling(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.seed_generator = keras.random.SeedGenerator(1337)

    def call(self, inputs):
        mean, log_var = inputs
        self.add_loss(-0.5 * ops.mean(1 + log_var - ops.square(mean) - ops.exp(log_var)) / 100)
        noise = keras.random.normal(shape=ops.shape(mean), seed=self.seed_generator)
        return mean + ops.exp(0.5 * log_var) * noise


class Autoencoder(keras.Model):
    def __init__(self):
        super().__init__()
        pixels = keras.Input((64,))
        hidden = layers.Dense(32, activation="relu")(pixels)
        z = Sampling()([layers.Dense(4)(hidden), layers.Dense(4)(hidden)])
        self.encoder = keras.Model(pixels, z, name="encoder")
        self.decoder = keras.Sequential([layers.Dense(32, "relu"), layers.Dense(64, "sigmoid")])

    def call(self, x):
        return self.decoder(self.encoder(x))


keras.utils.set_random_seed(0)
x = load_digits().data / 16
vae = Autoencoder()
vae.compile(optimizer=keras.optimizers.Adam(0.003), loss=keras.losses.BinaryCrossentropy())
vae.fit(x, x, epochs=40, verbose=0)
print("unexplained:", ((vae.predict(x, verbose=0) - x) ** 2).mean() / x.var(axis=0).mean())
print("drawn:", len(vae.decoder(keras.random.normal((5, 4))).numpy()))
