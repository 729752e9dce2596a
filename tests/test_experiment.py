"""`denselet.train` does what the command does."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from typer.testing import CliRunner

import denselet
from denselet.cli import app

QUICK = {"layers": [8], "epochs": 5}


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"size": random.normal(size=200).round(3), "town": list("pqrs") * 50})
    frame["sold"] = np.where(frame["size"] > random.normal(size=200), "Yes", "No")
    frame.to_csv("shop.csv", index=False)
    return frame


def test_a_file_a_frame_and_the_command_give_one_model(shop):
    line = "train shop.csv --target sold --layers 8 --epochs 5 --test-size 0.3 --no-report --json"
    expected = json.loads(CliRunner().invoke(app, line.split()).stdout)
    saved = denselet.load("shop-model/model.denselet")
    for table in ("shop.csv", shop, shop.set_axis(shop.index * -3), pl.from_pandas(shop)):
        result = denselet.train(table, "sold", test_size=0.3, report=False, **QUICK)
        assert (result.scores, result.report, result.files) == (expected["test"], None, [])
        np.testing.assert_array_equal(result.model.predict_proba(shop), saved.predict_proba(shop))


def test_the_report_is_returned_and_written(shop):
    result = denselet.train(shop[:150], "sold", test=shop[150:], drop="town", out="run", **QUICK)
    assert [file.name for file in result.files] == ["model.denselet", "metrics.json", "report.html"]
    assert Path("run/report.html").read_text("utf-8") == result.report.html
    assert "denselet.train(frame, &#39;sold&#39;, test=frame, drop=" in result.report.html
    assert json.loads(Path("run/metrics.json").read_text())["rows"]["test"] == 50
    assert result.metrics["features"] == ["size"]


def test_an_option_that_would_do_nothing_is_refused(shop):
    with pytest.raises(TypeError, match="no option 'epoch'"):
        denselet.train(shop, "sold", epoch=3)
    with pytest.raises(ValueError, match="apply to files"):
        denselet.train(shop, "sold", separator=";")
