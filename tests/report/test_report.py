"""The report: its numbers against scikit-learn's, and its page in a real browser."""

import html
import json
import os
import re
import shlex
import shutil
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model, metrics, pipeline, preprocessing
from typer.testing import CliRunner

import denselet
from denselet.cli import app
from denselet.table.evaluation import bootstrap
from denselet.table.evaluation.baselines import fit_baselines
from denselet.table.heads import Classes, Numbers, Predictions
from denselet.table.pipeline import Settings, train_and_test

QUICK = "--layers 8 --epochs 5"
MARKUP = ["</script><b>bold</b>", "{{x}} %{y} <!--", '<a href="x">&amp;</a>']


def run(line, exit_code=0):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    assert "report failed" not in result.stderr
    return result


def source(path):
    return Path(path).read_text(encoding="utf-8").partition("<footer>")[0]


def grid(path, title):
    table = re.search(f'<table aria-label="{title}">.*?</table>', source(path), re.S)[0]
    rows = [re.findall("<t[dh][^>]*>(.*?)</t[dh]>", row) for row in table.split("<tr>")[1:]]
    return pd.DataFrame(rows[1:], columns=rows[0]).set_index(rows[0][0])


def most_dots(path):
    figures = map(json.loads, re.findall('"application/json">(.*?)</script>', source(path)))
    xs = [t["x"] for figure in figures for t in figure["data"] if t.get("mode") == "markers"]
    arrays = [np.frombuffer(b64decode(x["bdata"]), x["dtype"]) if "bdata" in x else x for x in xs]
    return max(map(len, arrays), default=0)


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    size, age = rng.normal(size=(2, 300)).round(6)
    frame = pd.DataFrame(
        {
            "size": size,
            "age": age,
            "town": [*(f"hamlet{i // 2}" for i in range(20)), *rng.choice(list("pqr"), 280)],
            "price": (3 * size + age + rng.normal(size=300)).round(6),
            "sold": np.where(size + rng.normal(size=300) > 0, "Yes", "No"),
        }
    )
    frame.to_csv("shop.csv", index=False)
    frame[:200].to_csv("a.csv", index=False)
    frame[200:].to_csv("b.csv", index=False)
    return frame


def test_class_scores_are_scikit_learns(shop):
    run(f"train a.csv --test b.csv --target sold --out m {QUICK}")
    model, shown = denselet.load("m/model.denselet"), grid("m/report.html", "Class by class")
    for part, rows in {"Training": shop[:200], "Test": shop[200:]}.items():
        predicted = model.predict(rows)
        expected = metrics.precision_recall_fscore_support(rows["sold"], predicted, average=None)
        found = shown.filter(like=part).astype(float).T
        np.testing.assert_allclose(found, expected, atol=5.1e-4)


def test_number_scores_and_worst_rows(shop):
    run(f"train a.csv --test b.csv --target price --out m {QUICK}")
    model, shown = denselet.load("m/model.denselet"), grid("m/report.html", "Scores")
    for part, rows in {"Training": shop[:200], "Test": shop[200:]}.items():
        pair = rows["price"], model.predict(rows)
        mse = metrics.mean_squared_error(*pair)
        expected = [metrics.mean_absolute_error(*pair), mse, mse**0.5, metrics.r2_score(*pair)]
        assert list(map(float, shown.loc[part][1:])) == pytest.approx(expected, 1e-3, 1e-3)
    worst = np.argsort(-abs(pair[0].to_numpy() - pair[1]))[:10] + 1
    assert list(map(int, grid("m/report.html", "The worst rows").index)) == worst.tolist()
    assert "A baseline beats the network: linear regression" in source("m/report.html")


def test_a_resample_scores_as_its_repeated_rows(shop):
    counts = np.random.default_rng(1).poisson(1, 300)
    chance = (1 / (1 + np.exp(-shop["size"]))).round(1).to_numpy()
    chances = pd.DataFrame({"No": 1 - chance, "Yes": chance})
    classes = Predictions(np.where(chance > 0.5, "Yes", "No"), chances)
    numbers = Predictions(3 * shop["size"].to_numpy())
    for name, oracle, target, predictions, values in [
        ("accuracy", metrics.accuracy_score, "sold", classes, classes.values),
        ("auc", metrics.roc_auc_score, "sold", classes, chance),
        ("mae", metrics.mean_absolute_error, "price", numbers, numbers.values),
        ("rmse", metrics.root_mean_squared_error, "price", numbers, numbers.values),
        ("r2", metrics.r2_score, "price", numbers, numbers.values),
    ]:
        expected = oracle(shop[target].to_numpy().repeat(counts), values.repeat(counts))
        head = Classes(["No", "Yes"]) if target == "sold" else Numbers(0, 1, None)
        sums = head.scores[name].sums(head.outcomes(shop[target], predictions, None))
        assert head.scores[name].finish(sums(counts)) == pytest.approx(expected)


@pytest.mark.parametrize("copies", [1, 10])
def test_the_interval_counts_groups_not_rows(copies):
    truth = pd.Series(np.tile([0.0, 1.0], 200).repeat(copies))
    asked = [("mae", Predictions(np.zeros(len(truth))))]
    scores = bootstrap.resample(Numbers(0, 1, None), truth, asked, np.arange(400).repeat(copies))
    assert bootstrap.interval(scores[0]) == pytest.approx((0.451, 0.549), abs=0.006)


def test_a_baseline_sees_only_training_rows(shop):
    columns, model = ["size", "age"], {"layers": (8,), "epochs": 1}
    settings = Settings(
        Path("a.csv"), "price", features=tuple(columns), test=Path("b.csv"), model=model
    )
    oracle = pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.Ridge())
    expected = oracle.fit(shop[columns][:200], shop["price"][:200]).predict(shop[columns][200:])
    done = train_and_test(settings)
    linear = fit_baselines(done.model.encoder, done.data.rows, done.test, seed=0)[1]
    np.testing.assert_allclose(linear.predictions.values, expected, atol=1e-5)


@pytest.mark.parametrize(("target", "models"), [("sold", 7), ("price", 6)])
def test_compare(target, models):
    printed = json.loads(run(f"train shop.csv --target {target} --compare {QUICK} --json").stdout)
    assert printed == json.loads(Path("shop-model/metrics.json").read_text())
    shown = grid("shop-model/report.html", "Scores on the test rows")
    assert list(shown.index) == ["Denselet", *printed["compared"]]
    assert len(printed["compared"]) == models


@pytest.mark.parametrize("target", ["sold", "price"])
def test_no_rows(shop, target):
    def cells_in(path):
        cells = [*map(str, shop["size"]), *map(str, shop["price"]), "hamlet"]
        return [cell for cell in cells if re.search(rf"{re.escape(cell)}(?!\d\d)", source(path))]

    run(f"train shop.csv --target {target} --out m {QUICK} --no-rows")
    run("evaluate m shop.csv --report some.html")
    run("evaluate m shop.csv --report none.html --no-rows")
    run("inspect shop.csv --report table.html --no-rows")
    assert "holds sample rows" in source("some.html")
    assert cells_in("some.html")
    assert most_dots("some.html") > 100
    for path in ("m/report.html", "none.html", "table.html"):
        assert not cells_in(path)
        assert most_dots(path) <= 20  # The means of groups of rows.


def test_the_command_reproduces_the_run():
    options = "--drop town --drop age --header --missing '?' --test-size 0.3 --seed 4"
    run(f"train shop.csv --target sold --out m {options} {QUICK}")
    command = html.unescape(re.search('"command">denselet (.*?)</p>', source("m/report.html"))[1])
    first, second = json.loads(Path("m/metrics.json").read_text()), run(f"{command} --json").stdout
    assert json.loads(second) | {"seconds": 0} == first | {"seconds": 0}


def test_a_failing_report_keeps_the_model_and_no_stale_page(monkeypatch):
    line = f"train shop.csv --target sold --out m {QUICK} --overwrite"
    run(line)
    monkeypatch.setattr("denselet.report.models.render", lambda *_: 1 / 0)
    result = CliRunner().invoke(app, f"{line} --json".split())
    assert "The model is saved" in result.stderr
    assert json.loads(result.stdout)["target"] == "sold"
    assert sorted(os.listdir("m")) == ["metrics.json", "model.denselet"]
    run(f"{line} --no-report")
    assert not Path("m/report.html").exists()


def test_a_report_never_replaces_a_table():
    assert "report.html" in run("inspect a.csv --report b.csv", exit_code=1).stderr


@pytest.mark.parametrize("target", ["sold", "price"])
def test_explanations_add_up(target):
    run(f"train a.csv --target {target} --out m {QUICK} --no-report")
    run("predict m b.csv --out p.csv --explain")
    found = pd.read_csv("p.csv")
    total = found["baseline"] + found.filter(like="contribution_").sum(axis=1)
    explained = "probability_Yes" if target == "sold" else "prediction"
    np.testing.assert_allclose(total, found[explained], atol=1e-4)


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("DENSELET_BROWSER") or shutil.which("chromium")
    if not program:
        pytest.skip("Chromium is not installed.")
    from playwright.sync_api import sync_playwright

    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Its sandbox refuses root.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which(program) or program, chromium_sandbox=not is_root
        )


@pytest.mark.parametrize(
    ("options", "width"), [("--target sold --features size,age", 1280), ("--target price", 390)]
)
def test_in_a_browser(browser, shop, options, width):
    labels = {"Yes": MARKUP[0], "No": MARKUP[1], "p": MARKUP[2]}
    names = {"size": MARKUP[0], "age": MARKUP[1], "town": MARKUP[2]}
    shop.replace(labels).rename(columns=names).to_csv("shop.csv", index=False)
    options = options.replace("size,age", shlex.quote(",".join(MARKUP[:2])))
    run(f"train shop.csv {options} --out m {QUICK}")

    page, faults, requests = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := Path("m/report.html").resolve().as_uri())
    page.wait_for_selector(".chart:not(.drawn)", state="detached", timeout=120_000)

    charts = page.locator(".chart").count()
    assert page.locator(".chart:has(.main-svg)").count() == charts > 10
    assert (faults, requests) == ([], [address])
    assert page.locator("main b, main a:not(.modebar-btn)").count() == 0
    assert MARKUP[0] in page.locator("td").all_text_contents()
    assert {*MARKUP[:2]} <= {*page.locator(".chart text").all_text_contents()}
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.close()
