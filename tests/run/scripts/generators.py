"""Keras 2: batches from a generator, from a `Sequence`, and by hand."""

import keras
import numpy as np

keras.utils.set_random_seed(0)
X = np.random.normal(size=(640, 3))
y = X @ [1.0, -2.0, 0.5]


def batches():
    while True:
        rows = np.random.randint(0, len(X), 32)
        yield X[rows], y[rows]


class Batches(keras.utils.Sequence):
    def __len__(self):
        return 20

    def __getitem__(self, i):
        return X[32 * i : 32 * (i + 1)], y[32 * i : 32 * (i + 1)]


def linear():
    model = keras.models.Sequential([keras.layers.Dense(1, input_dim=3)])
    model.compile(keras.optimizers.SGD(0.05), "mse")
    return model


model = linear()
model.fit_generator(batches(), steps_per_epoch=20, epochs=5, verbose=0, workers=1)
print("generator:", model.evaluate_generator(Batches()))
model = linear()
model.fit(Batches(), epochs=5, verbose=0, use_multiprocessing=False)
print("sequence:", model.evaluate(X, y, verbose=0))
model, source = linear(), batches()
print("by hand:", [model.train_on_batch(*next(source)) for _ in range(100)][-1])
print("slope:", model.get_weights()[0][1, 0])
