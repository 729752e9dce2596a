"""Keras 2: save three members, load them, and train a head on their frozen outputs."""

from keras.layers import Dense
from keras.layers.merge import concatenate
from keras.models import Model, Sequential, load_model
from keras.utils import set_random_seed, to_categorical
from keras.utils.vis_utils import plot_model  # noqa: F401
from sklearn.datasets import make_blobs

set_random_seed(2)
X, labels = make_blobs(n_samples=600, centers=3, n_features=2, cluster_std=2, random_state=2)
y = to_categorical(labels)

for i in range(3):
    model = Sequential()
    model.add(Dense(25, input_dim=2, activation="relu"))
    model.add(Dense(3, activation="softmax"))
    model.compile(loss="categorical_crossentropy", optimizer="adam", metrics=["accuracy"])
    model.fit(X[:300], y[:300], epochs=150, verbose=0)
    model.save(f"model_{i}.h5")

members = [load_model(f"model_{i}.h5") for i in range(3)]
for i, member in enumerate(members):
    for layer in member.layers:
        layer.trainable = False
        layer._name = f"ensemble_{i}_{layer.name}"
hidden = Dense(10, activation="relu")(concatenate([member.output for member in members]))
stack = Model([member.input for member in members], Dense(3, activation="softmax")(hidden))
stack.compile(loss="categorical_crossentropy", optimizer="adam", metrics=["accuracy"])
stack.fit([X[300:]] * 3, y[300:], epochs=150, verbose=0)
print("trainable:", len(stack.trainable_weights))
print("accuracy:", stack.evaluate([X[300:]] * 3, y[300:], verbose=0)[1])
