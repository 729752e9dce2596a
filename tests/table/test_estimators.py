import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import denselet
from denselet import TableClassifier, TableRegressor
from denselet.layers import Dense
from denselet.saving import archive
from denselet.table.fitting.ensemble import Job, within_budget
from denselet.table.heads import Classes
from denselet.table.options import ModelOptions
from denselet.table.recipe import Recipe


def shops(rows, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"C{seed}-{i:05}" for i in range(rows)],
            "size": random.lognormal(size=rows),
            "age": np.where(random.random(rows) < 0.2, np.nan, random.normal(size=rows)),
            "town": random.choice(["Oslo", "Lima", "Pune"], rows),
            "open": random.random(rows) < 0.5,
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(900, size=rows), "D"),
        }
    )
    weekend = frame["day"].dt.day_of_week >= 5
    sales = (
        np.log(frame["size"]) + 2 * (frame["town"] == "Lima") + 2 * weekend + frame["age"].isna()
    )
    return frame, (sales + random.normal(scale=0.3, size=rows)).rename("sales")


X, Y = shops(1500)
NEW_X, NEW_Y = shops(1500, seed=1)
LABELS, NEW_LABELS = (np.where(y > 3, "high", "low") for y in (Y, NEW_Y))


@pytest.fixture(scope="module")
def regressor():
    return TableRegressor().fit(X, Y)


@parametrize_with_checks([TableClassifier(preset="fast"), TableRegressor(preset="fast")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_learns_from_every_kind_of_column(regressor):
    assert np.std(regressor.predict(NEW_X) - NEW_Y) < 0.4
    assert regressor.notes_ == ["id is left out: it identifies each row."]


def test_intervals_cover_what_they_promise(regressor):
    low, high = regressor.predict_interval(NEW_X, 0.8).T
    assert np.mean((low <= NEW_Y) & (high >= NEW_Y)) == pytest.approx(0.82, abs=0.05)
    with pytest.raises(ValueError, match="coverage"):
        regressor.predict_interval(NEW_X, 0.99999)


def test_columns_match_by_name_in_any_kind_of_frame(regressor):
    expected = regressor.predict(NEW_X)
    backwards = NEW_X[NEW_X.columns[:0:-1]].assign(extra=1)
    for frame in (backwards, pl.DataFrame(backwards.to_dict("list")), NEW_X.astype(str)):
        np.testing.assert_allclose(regressor.predict(frame), expected, atol=1e-5)
    assert regressor.predict(NEW_X[7:8]) == expected[7]
    with pytest.raises(ValueError, match=r"needs the columns \['town'\]"):
        regressor.predict(NEW_X.drop(columns="town"))


def test_new_gaps_categories_and_extremes_work_and_are_counted(regressor):
    odd = NEW_X[:4].assign(town=["Rome", None, "Lima", "Oslo"], size=[1, 1, np.nan, np.inf])
    assert (abs(regressor.predict(odd) - Y.mean()) < 8).all()
    assert regressor.novelties(odd) == {
        "size": {"new gaps": 2},
        "town": {"new gaps": 1, "new or rare categories": 1},
    }


def test_a_saved_or_pickled_model_predicts_the_same(regressor, tmp_path):
    regressor.save(path := tmp_path / "model.denselet")
    for twin in (denselet.load(path), pickle.loads(pickle.dumps(regressor))):
        np.testing.assert_array_equal(
            twin.predict_interval(NEW_X), regressor.predict_interval(NEW_X)
        )
    assert all(name.endswith((".json", ".keras")) for name in zipfile.ZipFile(path).namelist())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda manifest: manifest.update(format=99), "Upgrade Denselet"),
        (lambda manifest: manifest["encoder"]["parts"].pop(), "Cannot load"),
        (lambda manifest: manifest["encoder"]["scaler"]["knots"].pop(), "Cannot load"),
        (lambda manifest: manifest.pop("head"), "damaged"),
    ],
)
def test_a_damaged_file_is_refused(regressor, tmp_path, spoil, message):
    regressor.save(path := tmp_path / "model.denselet")
    members = archive.read(path)
    spoil(manifest := json.loads(members["denselet.json"]))
    archive.write(path, members | {"denselet.json": json.dumps(manifest).encode()})
    with pytest.raises(ValueError, match=message):
        denselet.load(path)


def test_one_seed_gives_one_file_at_any_thread_count_and_row_order(tmp_path):
    def saved(threads, rows, seed=0):
        denselet.set_num_threads(threads)
        TableRegressor(epochs=3, random_state=seed).fit(X[rows], Y[rows]).save(tmp_path / "m")
        denselet.set_num_threads(None)
        return (tmp_path / "m").read_bytes()

    forwards, backwards = slice(None), slice(None, None, -1)
    assert saved(1, forwards) == saved(3, backwards) != saved(1, forwards, seed=1)


def test_class_weights_and_thresholds_favour_the_rare_class():
    rare, new_rare = (y + np.random.default_rng(9).normal(0, 2, len(y)) > 5 for y in (Y, NEW_Y))
    plain, weighted, tuned = (
        TableClassifier(preset="fast", **settings).fit(X, rare)
        for settings in ({}, {"class_weight": "balanced"}, {"threshold": "f1"})
    )
    assert plain.predict_proba(NEW_X)[:, 1].mean() == pytest.approx(new_rare.mean(), abs=0.025)
    assert weighted.predict_proba(NEW_X)[:, 1].mean() > 2 * new_rare.mean()
    assert f1_score(new_rare, tuned.predict(NEW_X)) > f1_score(new_rare, plain.predict(NEW_X))


@pytest.mark.parametrize(
    "settings",
    [
        {"layers": [16], "optimizer": "rmsprop", "learning_rate": 0.01, "dropout": 0.1},
        {"network": denselet.Sequential([Dense(16, "relu"), Dense(2, "softmax")])},
        {"network": lambda _, outputs: denselet.Sequential([Dense(outputs, "sigmoid")])},
    ],
)
def test_a_network_of_ones_own(settings, tmp_path):
    TableClassifier(**settings).fit(X, LABELS).save(tmp_path / "model")
    model = denselet.load(tmp_path / "model")
    assert roc_auc_score(NEW_LABELS, model.predict_proba(NEW_X)[:, 1]) > 0.93
    assert set(model.predict(NEW_X)) == {"high", "low"}


def test_a_class_of_one_row_is_kept():
    labels = np.append(LABELS[:199], "odd")
    assert TableClassifier(preset="fast").fit(X[:200], labels).predict_proba(X).shape == (1500, 3)


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    logits = random.normal(size=(20_000, 3))
    classes = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)  # Drawn by their softmax.
    head = Classes(list("abc"))
    head.calibrate(2 * logits, classes, np.ones(len(classes)), ModelOptions())
    assert head.temperature == pytest.approx(2, abs=0.08)


def test_the_balanced_threshold_is_scikit_learns_best():
    random = np.random.default_rng(0)
    logits = random.normal(-2, 1, 300)
    truth = logits + random.logistic(size=300) > 0
    head, options = Classes([0, 1]), ModelOptions(threshold="balanced_accuracy")
    head.calibrate(np.outer(logits, [0, 1]), truth * 1, np.ones(300), options)
    probabilities = 1 / (1 + np.exp(-logits / head.temperature))
    best = max(balanced_accuracy_score(truth, probabilities > cut) for cut in probabilities)
    assert balanced_accuracy_score(truth, probabilities > head.threshold) == best


def test_the_best_preset_adds_wider_networks(regressor):
    best = TableRegressor(preset="best").fit(X, Y)
    networks = best.model_.networks
    assert len(networks) == 2 * len(regressor.model_.networks)
    assert {network.get_layer("hidden_0").units for network in networks} == {128, 256}
    assert np.std(best.predict(NEW_X) - NEW_Y) < 0.4


@pytest.mark.parametrize(
    ("budget", "epochs"),
    [(99, [30] * 6), (61, [30] * 4), (30, [30] * 2), (12, [12] * 2), (0, [1] * 2)],
)
def test_a_time_limit_gives_up_networks_before_epochs(budget, epochs):
    jobs = [Job(Recipe((8,), epochs=30, batch_size=8), None, seed) for seed in range(6)]
    assert [job.recipe.epochs for job in within_budget(jobs, budget, threads=2)] == epochs


def test_a_time_limit_changes_the_model_only_if_it_binds():
    rushed, relaxed = (TableRegressor(time_limit=t, epochs=9).fit(X, Y) for t in (1e-9, 1e6))
    assert len(rushed.model_.networks) == 1
    assert np.isfinite(rushed.predict(X)).all()
    np.testing.assert_array_equal(relaxed.predict(X), TableRegressor(epochs=9).fit(X, Y).predict(X))


@pytest.mark.filterwarnings("ignore:Training stopped")
def test_a_blow_up_is_an_error_and_not_a_model():
    with pytest.raises(ValueError, match="lower learning rate"):
        TableRegressor(optimizer="sgd", learning_rate=1e9).fit(X, Y)


def test_a_crowded_day_is_learned_and_a_later_one_still_works():
    random = np.random.default_rng(0)
    days, mood = random.integers(300, size=6000), random.normal(size=300)
    frame = pd.DataFrame({"day": pd.to_datetime(days, unit="D"), "x": random.normal(size=6000)})
    y = mood[days] + frame["x"]
    model = TableRegressor(preset="fast", split="random").fit(frame[:5000], y[:5000])
    assert np.std(model.predict(frame[5000:]) - y[5000:]) < 0.4
    later = frame.assign(day=frame["day"] + pd.Timedelta(days=400))
    assert np.corrcoef(model.predict(later), frame["x"])[0, 1] > 0.7


def test_a_recipe_reaches_a_plain_networks_optimizer_or_is_refused():
    x = np.random.default_rng(0).normal(size=(40, 2))

    def fitted(**recipe):
        return denselet.TableRegressor(layers=[4], epochs=1, recipe=recipe).fit(x, x[:, 0])

    (network,) = fitted(learning_rate=0.25, weight_decay=0.5).model_.networks
    config = network.optimizer.get_config()
    assert (config["learning_rate"], config["weight_decay"]) == (0.25, 0.5)
    with pytest.raises(ValueError, match=r"a plain network.*got \['bins'\]"):
        fitted(bins=8)


def test_a_network_that_looks_at_its_whole_batch_still_predicts():
    def network(features, outputs):
        centre = denselet.layers.Lambda(lambda x: x - denselet.ops.mean(x, axis=0))
        return denselet.Sequential([centre, denselet.layers.Dense(outputs)])

    X = np.random.default_rng(0).normal(size=(90, 2))
    model = denselet.TableRegressor(network=network, learning_rate=0.1).fit(X, X[:, 0])
    assert model.score(X, X[:, 0]) > 0.9
