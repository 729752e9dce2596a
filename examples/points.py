"""Coloured points in a tangled pattern: a shallow network against a deeper one."""

import pandas as pd
from common import parse_arguments, save

import denselet as keras
from denselet import plots


def shallow_network():
    return keras.Sequential(
        [
            keras.Input(shape=(2,)),
            keras.layers.Dense(4, activation="relu"),
            keras.layers.Dense(2, activation="sigmoid"),
        ],
        name="shallow",
    )


def deep_network():
    return keras.Sequential(
        [
            keras.Input(shape=(2,)),
            keras.layers.Dense(16, activation="relu"),
            keras.layers.Dense(32, activation="relu"),
            keras.layers.Dense(32, activation="relu"),
            keras.layers.Dense(2, activation="softmax"),
        ],
        name="deep",
    )


def main():
    arguments = parse_arguments(__doc__, table="data.txt")
    keras.utils.set_random_seed(0)
    table = pd.read_csv(arguments.data)
    points, colours = table[["x", "y"]], table["color"]
    save(plots.pair_plot(table, ["x", "y"], color="color"), arguments.output / "points.html")

    for model in [shallow_network(), deep_network()]:
        model.compile(
            optimizer="adam",
            loss=keras.losses.SparseCategoricalCrossentropy(),
            metrics=["accuracy"],
        )
        model.fit(points, colours, batch_size=8, epochs=10)
        _, accuracy = model.evaluate(points, colours)
        print(f"{model.name} training accuracy: {accuracy:.3f}")

        figure = plots.decision_regions(model, points, colours)
        save(figure, arguments.output / f"points_{model.name}.html")


if __name__ == "__main__":
    main()
