"""Keras 2: a fold loop, with that time's spellings and an argument from the command line."""

import argparse

import numpy
from keras.constraints import maxnorm
from keras.layers.advanced_activations import LeakyReLU
from keras.layers.core import Dense, Dropout
from keras.layers.normalization import BatchNormalization
from keras.models import Sequential
from keras.optimizers import SGD
from keras.utils import np_utils
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale

parser = argparse.ArgumentParser()
parser.add_argument("--folds", type=int, default=3)
X, Y = load_wine(return_X_y=True)
X = scale(X)

scores = []
folds = StratifiedKFold(parser.parse_args().folds, shuffle=True, random_state=7)
for train, test in folds.split(X, Y):
    model = Sequential()
    model.add(Dense(16, input_dim=13, kernel_initializer="normal", kernel_constraint=maxnorm(3)))
    model.add(BatchNormalization())
    model.add(LeakyReLU(alpha=0.1))
    model.add(Dropout(0.2))
    model.add(Dense(3, activation="softmax"))
    sgd = SGD(lr=0.05, momentum=0.9, decay=1e-4, nesterov=False)
    model.compile(loss="categorical_crossentropy", optimizer=sgd, metrics=["accuracy"])
    history = model.fit(X[train], np_utils.to_categorical(Y[train]), epochs=30, verbose=0)
    scores.append(numpy.mean(model.predict_classes(X[test]) == Y[test]))
print("folds:", len(scores))
print("training:", history.history["acc"][-1])
print("accuracy:", numpy.mean(scores))
