"""`denselet tune` and `denselet train --cv`."""

import itertools
import json
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error
from typer.testing import CliRunner

from denselet import TableRegressor, load, train
from denselet.cli import app
from denselet.table import tuning
from denselet.table.evaluation import cross_validation
from denselet.table.tuning import Search

TUNE = "tune shop.csv --target price --layers 8 --epochs 5"
JOURNAL = Path("shop-model/search.journal")


def invoke(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def ask(line):
    return json.loads(invoke(f"{line} --json").stdout, parse_constant=pytest.fail)


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    size = rng.normal(size=300).round(3)
    frame = pd.DataFrame({"size": size, "day": rng.integers(40, size=300)})
    frame["price"] = (3 * size + rng.normal(size=300) / 4).round(2)
    frame["sold"] = np.where(rng.normal(size=300) < size, "Yes", "No")
    frame.to_csv("shop.csv", index=False)
    return frame


def test_a_weak_default_is_replaced_and_the_search_is_shown(monkeypatch):
    ticks = itertools.count(2 * 10**9)  # A second passes at each look at the clock.
    monkeypatch.setattr(tuning, "time", SimpleNamespace(time=lambda: next(ticks)))
    tuned = ask(f"{TUNE} --time-limit 200 --dropout 0.05")
    default = ask(TUNE.replace("tune", "train") + " --dropout 0.05 --out plain --no-report")
    search = tuned["search"]
    assert search["kept"] == "best"
    assert tuned["test"]["rmse"] < default["test"]["rmse"] / 2
    assert "dropout" not in search["best"]["settings"]
    (network,) = load("shop-model/model.denselet").model_.networks
    assert network.get_layer("hidden_0").units == search["best"]["settings"]["widths"][0]
    assert "The best trials" in Path("shop-model/report.html").read_text("utf-8")


def test_with_no_time_for_a_trial_the_model_is_the_default(shop):
    x, y, search = shop[["size"]], shop["price"], Search(1e-6)
    tuned = TableRegressor(epochs=3).fit(x, y, search=search)
    assert np.array_equal(tuned.predict(x), TableRegressor(epochs=3).fit(x, y).predict(x))
    assert "no room" in search.findings.verdict()


def test_a_killed_search_resumes_and_depends_on_training_rows_only(shop):
    line = f"{TUNE} --time day --drop day --no-report"
    command = [sys.executable, "-m", "denselet", *line.split()]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (JOURNAL.exists() and len(finished()) > 5):
            time.sleep(0.05)
        process.kill()
    before = finished()
    with JOURNAL.open("a") as file:
        file.write('{"op_code": 5, "wor')

    shop.loc[shop["day"] == 39, ["size", "price"]] += 100  # Test rows.
    shop.to_csv("shop.csv", index=False)
    search = ask(f"{line} --time-limit 1")["search"]
    assert search["resumed"] == len(before) > 5
    assert before <= {trial["number"] for trial in search["trials"]}

    kept = JOURNAL.read_bytes()
    assert "other data or settings" in invoke(f"{line} --overwrite --batch-size 7").stderr
    shop.loc[shop["day"] == 0, "price"] += 1
    shop.to_csv("shop.csv", index=False)
    assert "other data or settings" in invoke(f"{line} --overwrite").stderr
    assert JOURNAL.read_bytes() == kept


def finished():
    records = map(json.loads, JOURNAL.read_text().split("\n")[:-1])
    return {r["trial_id"] for r in records if "trial_id" in r and r.get("state") in (1, 2)}


def test_bad_requests_are_refused(monkeypatch):
    assert "time limit above 0" in invoke(f"{TUNE} --time-limit 0").stderr
    line = "train shop.csv --target price --epochs 1 --preset fast --group day --cv 50"
    assert "too few for --cv 50" in invoke(line).stderr
    monkeypatch.setitem(sys.modules, "optuna", None)
    monkeypatch.delitem(sys.modules, "denselet.table.tuning")
    assert "pip install optuna" in invoke(TUNE).stderr


def test_cross_validation_is_in_every_output():
    shown = invoke("train shop.csv --target sold --layers 8 --epochs 5 --cv 3").stdout
    cv = json.loads(Path("shop-model/metrics.json").read_text())["cv"]
    areas = [fold["auc"] for fold in cv["folds"]]
    assert len(areas) == 3
    assert [cv["mean"]["auc"], cv["std"]["auc"]] == pytest.approx(
        [np.mean(areas), np.std(areas, ddof=1)]
    )
    assert "3 folds of 240 training rows" in shown
    assert "Scores by fold" in Path("shop-model/report.html").read_text("utf-8")


@pytest.mark.parametrize("role", ["group", "time"])
def test_folds_keep_groups_whole_and_time_in_order(role, shop, monkeypatch):
    calls, fit = [], cross_validation.fit_model

    def spy(data, *arguments):
        calls.append((data.rows.target.index, (done := fit(data, *arguments)).model))
        return done

    monkeypatch.setattr(cross_validation, "fit_model", spy)
    monkeypatch.setattr(
        cross_validation, "parallel_map", lambda f, x, items: [f(x, i) for i in items]
    )
    test = shop.assign(day=shop["day"] + 100, size=shop["size"] + 0.0001)
    result = train(
        shop, "price", test=test, layers=[8], epochs=2, cv=3, report=False, **{role: "day"}
    )
    for number, ((rows, model), scores) in enumerate(
        zip(calls, result.metrics["cv"]["folds"], strict=True)
    ):
        following = calls[number + 1][0] if role == "time" and number < 2 else shop.index
        held = shop.loc[following.difference(rows)]
        error = mean_absolute_error(held["price"], model.predictions(held).values)
        assert scores["mae"] == pytest.approx(error)
        assert set(shop["day"][rows]).isdisjoint(held["day"])
        assert role == "group" or shop["day"][rows].max() < held["day"].min()
