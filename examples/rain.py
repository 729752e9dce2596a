"""Will it rain tomorrow in Australia? Two networks small enough to read weight by weight."""

import pandas as pd
from common import parse_arguments, save
from sklearn.metrics import accuracy_score, classification_report, f1_score
from sklearn.model_selection import train_test_split

import denselet as keras
from denselet import plots

HUMIDITY, GUST, RAIN = "Humidity3pm", "WindGustSpeed", "RainTomorrow"


def load(path):
    days = pd.read_csv(path, usecols=[HUMIDITY, GUST, RAIN]).dropna(subset=RAIN)
    days[RAIN] = (days[RAIN] == "Yes").astype(int)
    train, test = train_test_split(days, test_size=0.2, random_state=0)
    usual = train.mean()  # The test days must not inform how gaps are filled.
    return train.fillna(usual), test.fillna(usual)


def train_network(name, days, features, class_weight):
    model = keras.Sequential(name=name)
    model.add(keras.Input(shape=(len(features),), name="weather"))
    model.add(keras.layers.Dense(2, activation="softplus", name="hidden"))
    model.add(keras.layers.Dense(1, activation="sigmoid", name="chance_of_rain"))
    model.compile(
        optimizer="adam",
        loss="binary_crossentropy",
        metrics=["Accuracy", "Precision", "Recall"],
    )
    model.fit(
        days[features],
        days[RAIN],
        batch_size=10,
        epochs=3,
        validation_split=0.2,
        validation_freq=3,
        class_weight=class_weight,
    )
    return model


def print_weights(model):
    for layer in model.layers:
        kernel, bias = layer.get_weights()
        print(f"Layer {layer.name}\n  kernel {kernel.tolist()}\n  bias   {bias.tolist()}")


def print_report(title, model, days, features):
    forecast = (model.predict(days[features]).ravel() > 0.5).astype(int)
    print(classification_report(days[RAIN], forecast, target_names=["dry", "rain"]))
    print(f"{model.name} {title} accuracy: {accuracy_score(days[RAIN], forecast):.3f}")
    print(f"{model.name} {title} F1: {f1_score(days[RAIN], forecast):.3f}")


def main():
    arguments = parse_arguments(__doc__, table="weatherAUS.csv.gz")
    keras.utils.set_random_seed(0)
    train, test = load(arguments.data)

    for name, features, class_weight in [
        ("humidity", [HUMIDITY], None),
        # Fewer than one day in four is wet; weighting those days trades accuracy for recall.
        ("humidity_and_wind", [HUMIDITY, GUST], {0: 0.3, 1: 0.7}),
    ]:
        model = train_network(name, train, features, class_weight)
        model.summary()
        print_weights(model)
        print_report("training", model, train, features)
        print_report("test", model, test, features)
        if len(features) == 1:
            figure = plots.prediction_curve(model, test[features], HUMIDITY, test[RAIN])
        else:
            figure = plots.surface(model, test[features], features, test[RAIN])
        save(figure, arguments.output / f"rain_{name}.html")
        save(plots.network(model), arguments.output / f"rain_{name}_weights.html")


if __name__ == "__main__":
    main()
