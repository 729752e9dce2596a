"""Boston house prices: overfit a regression, stop it early, and compare with least squares."""

import pandas as pd
import plotly.express as px
from common import parse_arguments, save
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, r2_score

import denselet as keras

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


def learning_curves(history):
    errors = pd.DataFrame(history.history, index=history.epoch)[["mae", "val_mae"]]
    labels = {"index": "Epoch", "value": "Mean absolute error ($1,000)"}
    return px.line(errors, labels=labels, log_y=True, title="Training and validation error")


def predicted_against_true(prices, predicted):
    labels = {"x": "True price ($1,000)", "y": "Predicted price ($1,000)"}
    figure = px.scatter(x=prices.to_numpy(), y=predicted, labels=labels, title="Test districts")
    return figure.add_shape(type="line", x0=0, y0=0, x1=50, y1=50, line_dash="dot")


def error_histogram(prices, predicted):
    labels = {"x": "Predicted less true price ($1,000)"}
    return px.histogram(x=predicted - prices.to_numpy(), labels=labels, title="Test errors")


def main():
    arguments = parse_arguments(__doc__, table="boston.csv")
    output = arguments.output
    keras.utils.set_random_seed(0)

    houses = pd.read_csv(arguments.data)
    print(houses.describe().T.assign(gaps=houses.isna().sum()).round(2).to_string())
    pairs = px.scatter_matrix(houses[[PRICE, "RM", "LSTAT", "CRIM", "DIS"]], title="Pairs")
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
        save(learning_curves(history), output / f"boston_{name}_history.html")
        save(predicted_against_true(test_prices, predicted), output / f"boston_{name}_fit.html")
        save(error_histogram(test_prices, predicted), output / f"boston_{name}_errors.html")

    line = LinearRegression().fit(train, train_prices)
    print_scores("least squares", test_prices, line.predict(test))


if __name__ == "__main__":
    main()
