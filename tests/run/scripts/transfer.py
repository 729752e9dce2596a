"""Keras 3: learn five digits, freeze the base, and learn the other five on top of it."""

import keras
import numpy as np
from keras import layers
from sklearn.datasets import load_digits

keras.utils.set_random_seed(0)
digits = load_digits()
x, y, low = digits.images / 16, digits.target, digits.target < 5

base = keras.Sequential(
    [
        keras.Input((8, 8)),
        layers.Flatten(),
        layers.Dense(64, use_bias=False),
        layers.BatchNormalization(),
        layers.ReLU(),
    ]
)


def train(x, y):
    model = keras.Sequential([base, layers.Dropout(0.1), layers.Dense(5)])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.AdamW(0.01), loss, metrics=["accuracy"])
    model.fit(x, y, epochs=15, verbose=0)
    return model


train(x[low], y[low])
base.trainable = False
before = base.get_weights()
model = train(x[~low], y[~low] - 5)
model.summary()
print("moved:", max(np.abs(a - b).max() for a, b in zip(before, base.get_weights(), strict=True)))
print("accuracy:", model.evaluate(x[~low], y[~low] - 5, verbose=0, return_dict=True)["accuracy"])
