"""`denselet tune` and `denselet train --cv`."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error
from typer.testing import CliRunner

from denselet import TableRegressor, load
from denselet.cli import app
from denselet.table import workflow
from denselet.table.cross_validation import cross_validate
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


def test_a_weak_default_is_replaced_and_the_search_is_shown():
    tuned = ask(f"{TUNE} --time-limit 4 --dropout 0.05")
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
    model = {"layers": [8], "epochs": 2}
    run = workflow.train(workflow.Settings(Path("shop.csv"), "price", model=model, **{role: "day"}))
    calls, predict = [], TableRegressor.predict

    def fit(self, x, y, fit=TableRegressor.fit, **roles):
        self.days = shop["day"][x.index]
        return fit(self, x, y, **roles)

    def spy(self, x):
        error = mean_absolute_error(shop["price"][x.index], predicted := predict(self, x))
        calls.append((self.days, shop["day"][x.index], error))
        return predicted

    monkeypatch.setattr(TableRegressor, "fit", fit)
    monkeypatch.setattr(TableRegressor, "predict", spy)
    errors = [fold["mae"] for fold in cross_validate(run, 3).folds]
    assert sorted(errors) == pytest.approx(sorted(error for *_, error in calls))
    for seen, held, _ in calls:
        assert not set(seen) & set(held)
        assert role == "group" or seen.max() < held.min()
