"""The examples run as a user would run them, and score near the published figures."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("DENSELET_DATA", ROOT / "../shared/data")).resolve()
SCORE = re.compile(r"^([\w ]+): (-?\d+\.\d+)$", re.MULTILINE)


@pytest.fixture
def run(tmp_path):
    """Run an example in an empty folder, and return the scores it prints, by name."""

    def run_example(name, *tables, figures):
        for table in tables:
            if not (DATA / table).exists():
                pytest.skip(f"{table} is not in {DATA}; set DENSELET_DATA to its folder")
        command = [sys.executable, ROOT / "examples" / name, *(DATA / table for table in tables)]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        assert len(list(tmp_path.glob("output/*.html"))) == figures
        return {label: float(score) for label, score in SCORE.findall(process.stdout)}

    return run_example


def test_rain(run):
    scores = run("rain.py", "weatherAUS.csv.gz", figures=4)
    assert scores["humidity test accuracy"] == pytest.approx(0.82, abs=0.03)
    assert scores["humidity test F1"] == pytest.approx(0.49, abs=0.06)
    # Published as 0.82, but with class weights real Keras gives 0.73 to 0.77, by the seed.
    assert scores["humidity_and_wind test accuracy"] > 0.70
    assert scores["humidity_and_wind test F1"] == pytest.approx(0.58, abs=0.05)


def test_points(run):
    scores = run("points.py", "data.txt", figures=3)
    assert scores["shallow training accuracy"] == pytest.approx(0.66, abs=0.08)
    assert scores["deep training accuracy"] == pytest.approx(0.85, abs=0.07)


def test_boston(run):
    scores = run("boston.py", "boston.csv", figures=7)
    assert scores["stopped test MAE"] == pytest.approx(2.44, abs=0.5)
    assert scores["stopped test R2"] == pytest.approx(0.877, abs=0.06)
    assert scores["stopped test MAE"] < scores["least squares test MAE"]


def test_curves(run):
    scores = run("curves.py", figures=4)
    assert scores["neuron on line MAE"] < 1
    assert scores["neuron on parabola MAE"] > 40
    assert scores["network on parabola MAE"] < 4
