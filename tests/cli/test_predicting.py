"""Positive classes, thresholds and unlike rows, through the commands."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import denselet
from denselet.cli import app, output
from denselet.table.drift import DriftWarning

QUICK = "--layers 8 --epochs 20"


def run(line, code=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def ask(line):
    return json.loads(run(f"{line} --json"), parse_constant=pytest.fail)


@pytest.fixture(autouse=True)
def loans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    debt = random.uniform(0, 20, 2000).round(2)
    bad = random.random(2000) < debt / 100
    frame = pd.DataFrame({"debt": debt, "loan": np.where(bad, "bad", "good")})
    frame.to_csv("loans.csv", index=False)
    return frame


def test_a_class_that_is_never_predicted_is_named_with_a_cut_that_works():
    said = run(f"train loans.csv --target loan --out m {QUICK}")
    for text in (said, Path("m/report.html").read_text("utf-8")):
        assert re.search("for the class '?bad", text)
    cut = re.search(r"never predicts 'bad'.* --threshold ([\d.]+)", said)[1]
    again = ask(f"evaluate m loans.csv --threshold {cut}")
    assert (again["threshold"], again["warnings"], again["drift"]) == (float(cut), [], {})
    assert again["test"]["recall"] > 0.3
    assert ask("predict m loans.csv --out p.csv --threshold 0.1")["positive"] == "bad"
    found = pd.read_csv("p.csv")
    assert found["prediction"].eq("bad").equals(found["probability_bad"] > 0.1)


def test_a_wide_comparison_breaks_no_figure(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    output.grid(["", *["average_precision"] * 9], [["Forest", *["0.12345"] * 9]], range(1, 10))
    assert capsys.readouterr().out.count("average_precision") == 9


def test_the_positive_class_can_be_named():
    line = f"train loans.csv --target loan --positive good --threshold 0.9 {QUICK} --no-report"
    found = ask(line)
    assert (found["positive"], found["threshold"]) == ("good", 0.9)
    assert "needs two classes" in run("train loans.csv --target debt --positive 1 --out n", 1)


def test_unlike_rows_are_named_and_flagged_across_files(loans):
    run(f"train loans.csv --target loan --out m {QUICK} --no-report")
    Path("new").mkdir()
    loans[:50].to_csv("new/a.csv", index=False)
    (odd := loans[:3].assign(debt=[5, -999, np.inf])).to_csv("new/b.csv", index=False)
    for line in (
        "predict m new --out p.csv --explain",
        "predict m new --out p.csv",
        "evaluate m new",
    ):
        assert ask(line)["drift"]["debt"]["out_of_range"]["rows"] == 1
        assert "Column 'debt' is far outside training in 1 row" in run(line)
    assert np.flatnonzero(pd.read_csv("p.csv").iloc[:, -1]).tolist() == [51]

    model = denselet.load("m/model.denselet")
    assert model.out_of_range(odd).tolist() == [False, True, False]
    assert model.drift(odd)["debt"]["out_of_range"]["min"] == -999
    with pytest.warns(DriftWarning, match="'debt' is far outside"):
        model.predict(odd[1:2])
    with warnings.catch_warnings(action="error"):
        model.predict(loans)
