"""Keras 2: squeeze the digits through a bottleneck, then cut the encoder out."""

from keras import regularizers
from keras.layers import Conv2D, Dense, Input, MaxPooling2D  # noqa: F401
from keras.models import Model
from sklearn.datasets import load_digits
from tensorflow import set_random_seed

set_random_seed(1)
x = load_digits().data / 16

image = Input(shape=(64,))
code = Dense(16, activation="relu", activity_regularizer=regularizers.l1(1e-6))(image)
autoencoder = Model(image, Dense(64, activation="sigmoid")(code))
autoencoder.compile(optimizer="adam", loss="binary_crossentropy")
autoencoder.fit(x, x, epochs=60, batch_size=32, shuffle=True, validation_data=(x, x), verbose=0)

codes = Model(image, code).predict(x, verbose=0)
coded = Input(shape=(16,))
decoder = Model(coded, autoencoder.layers[-1](coded))
print("code width:", codes.shape[1])
print("unexplained:", ((decoder.predict(codes, verbose=0) - x) ** 2).mean() / x.var(axis=0).mean())
