"""The test matches what comes next: copies, time, subjects, and look-alikes that are none."""

import numpy as np
import pandas as pd
import pytest

import denselet
from denselet.table.options import ModelOptions
from denselet.table.pipeline import Settings, _read
from denselet.table.reading import sampling
from denselet.table.screening import screen

QUICK = {"preset": "fast", "report": False}


@pytest.fixture
def random():
    return np.random.default_rng(0)


def noise(random, rows, columns=3):
    return pd.DataFrame(random.normal(size=(rows, columns)).round(3)).add_prefix("x")


def found(frame):
    data, target, *_ = _read(Settings(frame, "y"))
    data, tame = screen(data, bool(target.classes), ModelOptions(), seed=0)
    rows = data.rows
    if rows.times is not None:
        return "time"
    if rows.groups is not None:
        return "subjects" if rows.groups.name else "copies"
    return "wild" if tame.wild else None


def visits(random, name, count=120):
    who = np.arange(count).repeat(6)
    frame = noise(random, count).iloc[who].reset_index(drop=True) + noise(random, len(who)) / 30
    y = random.normal(size=count)[who] + random.normal(size=len(who)) / 5
    return frame.assign(**{name: [f"P{n}" for n in who]}, y=y)


def walk(random, rows=600):
    days = pd.date_range("2020", periods=rows)
    return noise(random, rows, 1).assign(date=days, y=100 + random.normal(size=rows).cumsum())


def test_copies_do_not_lift_the_score(random):
    flips = noise(random, 400, 8).assign(y=random.integers(2, size=400))
    twice = pd.concat([flips] * 2).sample(frac=1, random_state=0)
    assert (found(flips), found(twice)) == (None, "copies")
    assert denselet.train(twice, "y", **QUICK).scores["auc"] < 0.65


def test_rows_that_are_equal_by_chance_are_no_copies(random):
    coarse = pd.DataFrame(random.integers(4, size=(3000, 5))).add_prefix("x")
    coarse["y"] = coarse["x0"] > random.integers(4, size=3000)
    assert found(coarse) is None
    assert (
        denselet.train(coarse[:2000], "y", test=coarse[2000:], **QUICK).metrics["rows"]["test"]
        == 1000
    )


def test_test_rows_that_copy_training_rows_are_not_scored(random):
    frame = noise(random, 300).assign(y=lambda f: f["x0"])
    metrics = denselet.train(frame[:200], "y", test=frame[190:], **QUICK).metrics
    assert (metrics["rows"]["test"], metrics["refit"]) == (100, False)
    assert "Test rows that copy a training row, and so are not scored: 10." in metrics["notes"]


def test_the_score_for_new_subjects_leads(random):
    frame = visits(random, "patient_id")
    metrics = denselet.train(frame, "y", **QUICK).metrics
    assert metrics["test"]["r2"] < 0.2 < 0.7 < metrics["random_split"]["test"]["r2"]
    assert "patient_id" not in metrics["features"]
    assert denselet.train(frame, "y", split="random", **QUICK).scores["r2"] > 0.7
    model = denselet.TableRegressor(preset="fast").fit(frame.drop(columns="y"), frame["y"])
    assert "Validation folds follow patient_id" in model.notes_[-1]


def test_shops_and_subjects_that_do_not_matter_stay_features(random):
    assert found(visits(random, "store_id")) is None
    assert found(visits(random, "id", count=12)) is None
    assert found(visits(random, "patient_id").assign(y=lambda _: random.normal(size=720))) is None


def test_the_score_on_later_rows_leads(random):
    frame = walk(random)
    frame.loc[::10, "date"] = pd.NaT
    metrics = denselet.train(frame.sample(frac=1, random_state=0), "y", **QUICK).metrics
    assert (metrics["split"], metrics["rows"]["dropped"]) == ("latest by date", 0)
    assert metrics["test"]["r2"] < 0.5 < metrics["random_split"]["test"]["r2"]


def test_birthdays_and_seasons_order_nothing(random):
    born = pd.Timestamp("1940") + pd.to_timedelta(random.integers(20_000, size=800), "D")
    for name in ("date_of_birth", "d"):
        assert found(noise(random, 800).assign(**{name: born}, y=born.year + 0.5)) is None
    weekly = walk(random, 1200)
    weekly["y"] = 3 * (weekly["date"].dt.day_of_week > 4) + random.normal(size=1200)
    assert found(weekly) is None


def test_a_random_split_contradicts_a_time(random):
    with pytest.raises(ValueError, match="one or the other"):
        denselet.train(walk(random), "y", time="date", split="random")


def test_a_wild_target_is_named_and_left_out(random):
    frame = noise(random, 500).assign(y=lambda f: 200 + 30 * f["x0"])
    clean = frame.copy()
    frame.loc[41, "y"] *= 100
    result = denselet.train(frame, "y", **QUICK)
    assert "row 42 has" in result.metrics["warnings"][0]
    assert result.model.score(clean, clean["y"]) > 0.98
    assert denselet.train(frame, "y", keep_outliers=True, **QUICK).metrics["rows"]["dropped"] == 0


def test_a_wild_target_outside_a_large_tables_sample_is_named(random, monkeypatch, tmp_path):
    monkeypatch.setattr(sampling, "MOST_ROWS", 300)
    frame = noise(random, 6000).assign(y=lambda f: 200 + 30 * f["x0"])
    frame.loc[4100, "y"] = 9e5
    frame.to_csv(tmp_path / "t.csv", index=False)
    metrics = denselet.train(tmp_path / "t.csv", "y", **QUICK).metrics
    assert "row 4101 has '900000'" in metrics["warnings"][0]
    assert (metrics["rows"]["dropped"], metrics["test"]["r2"] > 0.98) == (1, True)


@pytest.mark.parametrize("seed", range(5))
def test_heavy_tails_are_not_wild(seed):
    random = np.random.default_rng(seed)
    spikes = random.lognormal(size=2000) * (random.random(2000) < 0.03)
    for y in (
        random.lognormal(0, 2, 2000),
        random.pareto(1, 2000),
        random.standard_t(2, 2000),
        spikes,
    ):
        assert found(noise(random, 2000).assign(y=y)) is None


@pytest.mark.parametrize(
    ("name", "shares", "task"),
    [
        ("y", [0.9, 0.08, 0.015, 0.005], "regression"),
        ("num_rooms", [0.25] * 4, "regression"),
        ("y", [0.25] * 4, "multiclass"),
        ("stage", [0.9, 0.08, 0.015, 0.005], "multiclass"),
    ],
)
def test_counts_are_a_regression(random, name, shares, task):
    frame = noise(random, 1000).assign(**{name: random.choice(4, 1000, p=shares)})
    assert (_read(Settings(frame, name))[1].classes is None) == (task == "regression")


@pytest.mark.parametrize("kind", ["copies", "subjects", "time"])
def test_a_large_table_is_screened_too(random, monkeypatch, tmp_path, kind):
    monkeypatch.setattr(sampling, "MOST_ROWS", 1500)
    frame = {
        "copies": lambda: pd.concat([noise(random, 1500, 9).rename(columns={"x0": "y"})] * 3),
        "subjects": lambda: visits(random, "user", 600),
        "time": lambda: walk(random, 4000),
    }[kind]()
    frame.to_csv(tmp_path / "t.csv", index=False)
    metrics = denselet.train(tmp_path / "t.csv", "y", **QUICK).metrics
    assert sum(metrics["rows"].values()) == len(frame)
    assert ("random_split" in metrics) == (kind != "copies")
    assert metrics["test"]["r2"] < 0.3
