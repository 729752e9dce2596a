"""What a release saved opens in every later one, and predicts the same. The rows are made up."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import denselet
from denselet.cli import app

pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda path: path.name
)
CLOSE = {"rtol": 1e-5, "atol": 1e-6}  # Processors differ in the last bits.


@pytest.mark.parametrize("name", ["price", "band", "sold"])
def test_table_models(release, name, tmp_path):
    estimator = denselet.load(release / name / "model.denselet")
    estimator.save(tmp_path / "again.denselet")
    for model in (release / name, tmp_path / "again.denselet"):
        out = tmp_path / f"{model.stem}.csv"
        words = ["predict", model, release / "rows.csv", "--out", out]
        words += ["--interval", 0.9] * (name == "price")
        assert CliRunner().invoke(app, list(map(str, words))).exit_code == 0
        expected = pd.read_csv(release / name / "expected.csv")
        pd.testing.assert_frame_equal(pd.read_csv(out), expected, **CLOSE)


def test_a_pickled_estimator(release):
    estimator = pickle.loads((release / "sold/estimator.pickle").read_bytes())
    rows = denselet.read_table(release / "rows.csv")
    expected = pd.read_csv(release / "sold/expected.csv").filter(like="probability")
    for model in (estimator, pickle.loads(pickle.dumps(estimator))):
        np.testing.assert_allclose(model.predict_proba(rows), expected, **CLOSE)


@pytest.mark.parametrize("suffix", ["keras", "h5", "pickle"])
def test_networks(release, suffix):
    path, rows = release / f"network.{suffix}", pd.read_csv(release / "network.csv").to_numpy()
    load = denselet.models.load_model
    model = pickle.loads(path.read_bytes()) if suffix == "pickle" else load(path)
    np.testing.assert_allclose(model.predict(rows[:, :5], verbose=0), rows[:, 5:], **CLOSE)


def test_the_positive_class_stays_the_last_and_its_cut_can_be_a_number(release):
    rows = denselet.read_table(release / "rows.csv")
    pickled = pickle.loads((release / "sold/estimator.pickle").read_bytes())
    for model in (pickled, denselet.load(release / "sold/model.denselet")):
        assert model.positive_ == model.classes_[-1]
        assert set(model.set_params(threshold=0).predict(rows)) == {model.positive_}
        assert model.drift(rows) == {}
        with pytest.raises(ValueError, match="keeps no held-out scores"):
            model.set_params(threshold="recall=0.7")
