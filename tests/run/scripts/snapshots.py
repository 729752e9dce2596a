"""Keras 2: a callback that anneals the rate and saves the model at the end of each cycle."""

from math import cos, pi

import numpy as np
from keras import backend
from keras.callbacks import Callback
from keras.layers import Dense
from keras.models import Sequential, load_model
from keras.optimizers.legacy import SGD
from sklearn.datasets import make_moons


class SnapshotEnsemble(Callback):
    def __init__(self, cycle, highest):
        self.cycle, self.highest = cycle, highest
        self.rates = []

    def on_epoch_begin(self, epoch, logs=None):
        rate = self.highest / 2 * (cos(pi * (epoch % self.cycle) / self.cycle) + 1)
        backend.set_value(self.model.optimizer.lr, rate)
        self.rates.append(float(backend.get_value(self.model.optimizer.lr)))

    def on_epoch_end(self, epoch, logs=None):
        if (epoch + 1) % self.cycle == 0:
            self.model.save(f"snapshot_{epoch // self.cycle}.h5")


X, y = make_moons(400, noise=0.1, random_state=1)
model = Sequential([Dense(32, input_shape=(2,), activation="relu"), Dense(1, activation="sigmoid")])
model.compile(loss="binary_crossentropy", optimizer=SGD(momentum=0.9), metrics="accuracy")
snapshots = SnapshotEnsemble(40, 0.1)
model.fit(X, y, epochs=120, verbose=0, callbacks=[snapshots])

votes = np.mean([load_model(f"snapshot_{i}.h5").predict(X, verbose=0) for i in range(3)], axis=0)
print("halfway rate:", snapshots.rates[60])
print("accuracy:", np.mean((votes[:, 0] > 0.5) == y))
