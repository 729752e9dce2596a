"""One neuron learns a line but not a parabola; a hidden layer of sigmoids learns that too."""

import numpy as np
from common import parse_arguments, save

import denselet as keras
from denselet import plots


def neuron(activation):
    layer = keras.layers.Dense(1, activation=activation, kernel_initializer="ones")
    return keras.Sequential([keras.Input(shape=(1,)), layer])


def hidden_layer_network():
    return keras.Sequential(
        [
            keras.Input(shape=(1,)),
            keras.layers.Dense(50, activation="sigmoid", bias_initializer="glorot_uniform"),
            keras.layers.Dense(1, bias_initializer="glorot_uniform"),
        ]
    )


def learn(name, model, x, y, epochs):
    model.compile(optimizer="adam", loss="mse", metrics=["mae"])
    model.fit(x, y, batch_size=10, epochs=epochs, verbose=0)
    _, error = model.evaluate(x, y, verbose=0)
    print(f"{name} MAE: {error:.3f}")
    return plot(name, model, x, y)


def plot(title, model, x, y=None):
    curve = plots.prediction_curve(model, x, feature=0, y=y)
    return curve.update_layout(title=title, xaxis_title="x", yaxis_title="y")


def main():
    output = parse_arguments(__doc__).output
    keras.utils.set_random_seed(0)

    x = np.linspace(0, 100, 1000)
    model = neuron("linear")
    save(learn("neuron on line", model, x, 3 * x + 1, epochs=100), output / "curves_line.html")
    kernel, bias = model.get_weights()
    print(f"It learned y = {kernel.item():.3f}x + {bias.item():.3f}")

    x = np.linspace(-10, 10, 1000)
    y = 2 * x**2 + 3 * x + 4
    figure = learn("neuron on parabola", neuron("linear"), x, y, epochs=100)
    save(figure, output / "curves_parabola_neuron.html")

    save(plot("an untrained sigmoid neuron", neuron("sigmoid"), x), output / "curves_sigmoid.html")

    figure = learn("network on parabola", hidden_layer_network(), x, y, epochs=500)
    save(figure, output / "curves_parabola_network.html")


if __name__ == "__main__":
    main()
