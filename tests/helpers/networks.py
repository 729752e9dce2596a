"""Small tables and networks that Keras and Denselet can both train."""

import numpy as np

ROWS = 53  # A prime, so every batch size but 1 leaves a short last batch.


def table(inputs, outputs, target="real", seed=0):
    """Rows and a target that can be learned from them."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(ROWS, inputs))
    scores = x @ random.normal(size=(inputs, outputs)) / np.sqrt(inputs)
    scores += random.normal(scale=0.5, size=scores.shape)
    targets = {
        "real": scores,
        "binary": (scores > 0).astype(float),
        "flat binary": (scores[:, 0] > 0).astype(int),
        "label": scores.argmax(axis=1),
        "one-hot": np.eye(outputs)[scores.argmax(axis=1)],
    }
    return x, targets[target]


def row_weights(seed=0):
    return np.random.default_rng(seed).uniform(0.1, 3, size=ROWS)


def network(keras, widths, hidden="tanh", output=None, **compile_arguments):
    inputs, *middle, outputs = widths
    model = keras.Sequential([keras.Input(shape=(inputs,))])
    for width in middle:
        model.add(keras.layers.Dense(width, hidden, bias_initializer="random_normal"))
    model.add(keras.layers.Dense(outputs, output))
    model.compile(**{"optimizer": "sgd", "loss": "mse"} | compile_arguments)
    return model


def fit(model, x, y, **arguments):
    defaults = {"batch_size": 8, "epochs": 3, "shuffle": False, "verbose": 0}
    history = model.fit(x, y, **defaults | arguments)
    return {"epoch": history.epoch, "history": history.history}


def fit_evaluate_predict(x, y, **arguments):
    return lambda keras, model: {
        "fit": fit(model, x, y, **arguments),
        "evaluate": model.evaluate(x, y, sample_weight=arguments.get("sample_weight"), verbose=0),
        "predict": model.predict(x, verbose=0),
    }
