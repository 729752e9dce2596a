"""Keras 2: a recommender that multiplies the embeddings of users and films."""

import numpy as np
import pandas as pd
from tensorflow.keras import Model, utils
from tensorflow.keras.layers import *  # noqa: F403
from tensorflow.keras.optimizers import *  # noqa: F403

# ruff: noqa: F405
utils.set_random_seed(0)
tastes, genres = np.random.normal(size=(40, 2)), np.random.normal(size=(30, 2))
table = pd.DataFrame({"user": np.random.randint(0, 40, 3000), "film": np.arange(3000) % 30})
table["rating"] = (tastes[table.user] * genres[table.film]).sum(axis=1)

user, film = Input(shape=[1], dtype="int32"), Input(shape=[1], dtype="int32")
user_vector = Flatten()(Embedding(input_dim=40, output_dim=4, input_length=1)(user))
film_vector = Reshape((4,))(Embedding(30, 4, name="films")(film))
model = Model([user, film], Dot(axes=1)([user_vector, film_vector]))
model.compile(Adam(0.02), "mean_squared_error")
history = model.fit(
    [table.user, table.film], table.rating, epochs=20, validation_split=0.1, verbose=0
)
print("films:", len(model.get_layer("films").get_weights()[0]))
print("loss:", pd.DataFrame(history.history)["val_loss"].min())
