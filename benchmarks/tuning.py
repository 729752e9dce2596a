"""What a short search does to accuracy, and its pace beside Optuna driving Keras."""

import time
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from sklearn.metrics import log_loss, root_mean_squared_error

from .harness import figure, isolated, print_table
from .tables import SUITE

SECONDS_TO_SEARCH = 10
SECONDS_TO_RACE = 30


def _fit(name, search=None, **settings):
    """The test error, and the seconds to fit."""
    import denselet

    table = SUITE[name]
    x, new_x, y, new_y = table.split(1)  # The default was tuned mostly on split 0.
    model = (denselet.TableClassifier if table.classes else denselet.TableRegressor)(**settings)
    start = time.perf_counter()
    model.fit(x, y, search=search)
    seconds = time.perf_counter() - start
    if table.classes:
        return log_loss(new_y, model.predict_proba(new_x)), seconds
    return root_mean_squared_error(new_y, model.predict(new_x)), seconds


def against_default(name):
    from denselet.table.tuning import Search

    default, seconds = _fit(name)
    search = Search(SECONDS_TO_SEARCH + 2 * seconds)
    tuned, _ = _fit(name, search)
    return [search.seconds, len(search.findings.trials) - 1, search.findings.kept, tuned / default]


def accuracy():
    results = {name: against_default(name) for name in SUITE}
    rows = [
        [name, f"{limit:.0f}", str(trials), kept, f"{ratio:.3f}"]
        for name, (limit, trials, kept, ratio) in results.items()
    ]
    overall = geometric_mean(result[-1] for result in results.values())
    print_table(
        f"Test error over the default's on one split, with {SECONDS_TO_SEARCH} s of each limit "
        "left for trials:",
        ["table", "limit, s", "trials", "kept", "error"],
        [*rows, ["**geometric mean**", "", "", "", f"{overall:.3f}"]],
    )


def denselet_trials():
    from denselet.table.tuning import Search

    with TemporaryDirectory() as folder:
        search = Search(SECONDS_TO_RACE, Path(folder) / "journal")
        _, seconds = _fit("boston", search, layers=[64, 64])
    return len(search.findings.trials) - 1, seconds


def keras_trials():
    import keras
    import optuna

    from denselet.table.recipe import plain
    from denselet.table.tuning import SPACE

    x, _, y, _ = SUITE["boston"].split(1)
    x, y = (((part - part.mean()) / part.std()).to_numpy("float32") for part in (x, y))
    (recipe,) = plain(len(x)).recipes
    study, start = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0)), time.time()
    while time.time() - start < SECONDS_TO_RACE:
        trial = study.ask(SPACE)
        choice, model = trial.params, keras.Sequential()
        for _ in range(choice["depth"]):
            model.add(keras.layers.Dense(2 ** choice["log2_width"], recipe.activation))
            model.add(keras.layers.Dropout(choice["dropout"]))
        model.add(keras.layers.Dense(1))
        adam = keras.optimizers.Adam(choice["learning_rate"], weight_decay=choice["weight_decay"])
        model.compile(adam, "mse")
        stop = keras.callbacks.EarlyStopping(patience=round(recipe.patience * recipe.epochs))
        history = model.fit(x, y, recipe.batch_size, recipe.epochs, 0, [stop], validation_split=0.1)
        study.tell(trial, min(history.history["val_loss"]))
    return len(study.trials), time.time() - start


def speed():
    with TemporaryDirectory() as cache:
        runs = {"Denselet": isolated(denselet_trials, cache=cache), "Keras": isolated(keras_trials)}
    rates = {name: 60 * trials / seconds for name, (trials, seconds) in runs.items()}
    rows = [
        [
            name,
            str(trials),
            figure(seconds),
            figure(rates[name]),
            figure(rates[name] / rates["Keras"]),
        ]
        for name, (trials, seconds) in runs.items()
    ]
    header = ["Optuna driving", "trials", "seconds", "trials a minute", "over Keras"]
    print_table("A plain network on Boston housing, from an empty compile cache:", header, rows)
