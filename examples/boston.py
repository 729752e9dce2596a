"""Boston house prices: overfit a regression, stop it early, and compare with least squares."""

import pandas as pd
from common import parse_arguments, save
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, r2_score

import denselet as keras
from denselet import plots

PRICE = "MEDV"  # A district's median, in thousands of dollars.


class PrintDot(keras.callbacks.Callback):
    """One dot an epoch, a hundred to the line."""

    def on_epoch_end(self, epoch, logs=None):
        print(".", end="\n" if epoch % 100 == 99 else "")

    def on_train_end(self, logs=None):
        print()


def split_and_standardise(houses):
    train = houses.sample(frac=0.7, random_state=0)
    test = houses.drop(train.index)
    train_prices, test_prices = train.pop(PRICE), test.pop(PRICE)
    mean, spread = train.mean(), train.std()
    return (train - mean) / spread, train_prices, (test - mean) / spread, test_prices


def train_network(features, prices, callbacks):
    model = keras.Sequential(
        [
            keras.Input(shape=(features.shape[1],)),
            keras.layers.Dense(64, activation="relu"),
            keras.layers.Dense(64, activation="relu"),
            keras.layers.Dense(1),
        ]
    )
    model.compile(optimizer=keras.optimizers.RMSprop(0.001), loss="mse", metrics=["mae", "mse"])
    history = model.fit(
        features, prices, epochs=1000, validation_split=0.2, verbose=0, callbacks=callbacks
    )
    return model, history


def print_scores(name, prices, predicted):
    print(f"{name} test MAE: {mean_absolute_error(prices, predicted):.3f}")
    print(f"{name} test R2: {r2_score(prices, predicted):.3f}")


def main():
    arguments = parse_arguments(__doc__, table="boston.csv")
    output = arguments.output
    keras.utils.set_random_seed(0)

    houses = pd.read_csv(arguments.data)
    print(houses.describe().T.assign(gaps=houses.isna().sum()).round(2).to_string())
    pairs = plots.pair_plot(houses, [PRICE, "RM", "LSTAT", "CRIM", "DIS"])
    save(pairs, output / "boston_pairs.html")
    train, train_prices, test, test_prices = split_and_standardise(houses)

    for name, callbacks in [
        ("long", [PrintDot()]),
        ("stopped", [keras.callbacks.EarlyStopping(patience=10), PrintDot()]),
    ]:
        model, history = train_network(train, train_prices, callbacks)
        loss, *_ = model.evaluate(test, test_prices, verbose=0)
        print(f"After {len(history.epoch)} epochs the test loss is {loss:.2f}")
        predicted = model.predict(test, verbose=0).ravel()
        print_scores(name, test_prices, predicted)
        save(plots.history(history), output / f"boston_{name}_history.html")
        save(
            plots.predicted_against_true(test_prices, predicted), output / f"boston_{name}_fit.html"
        )
        save(plots.error_histogram(test_prices, predicted), output / f"boston_{name}_errors.html")

    line = LinearRegression().fit(train, train_prices)
    print_scores("least squares", test_prices, line.predict(test))


if __name__ == "__main__":
    main()
