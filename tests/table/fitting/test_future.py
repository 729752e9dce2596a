"""The saved model has seen every row, and carries a trend on."""

import numpy as np
import pandas as pd
import pytest

import denselet
from denselet.table import splitting
from denselet.table.columns import Column
from denselet.table.data import Dataset, Rows
from denselet.table.data.series import series_keys

QUICK = {"preset": "fast", "report": False}


def shops(months, seed=0):
    """Four shops that grow at their own rates, with a season."""
    frame = pd.DataFrame({"date": pd.date_range("2010", periods=months, freq="MS").repeat(4)})
    shop, month = np.tile(np.arange(4), months), np.arange(months).repeat(4)
    level = (100 + 40 * shop) * (1 + month * (shop + 1) / 300) * (1 + np.sin(month * np.pi / 6) / 5)
    noise = np.random.default_rng(seed).normal(1, 0.02, len(level))
    return frame.assign(shop=np.array(list("abcd"))[shop], sales=level * noise)


@pytest.fixture(scope="module")
def forecast():
    return denselet.train(shops(120)[:384], "sales", **QUICK)


def test_trend_and_season_go_on(forecast, tmp_path):
    future = shops(120)[384:]
    forecast.model.save(tmp_path / "m.denselet")
    predicted = denselet.load(tmp_path / "m.denselet").predict(future)
    np.testing.assert_array_equal(predicted, forecast.model.predict(future))
    assert abs(predicted / future["sales"] - 1).mean() < 0.05
    low, high = forecast.model.predict_interval(future).T
    assert future["sales"].between(low, high).mean() > 0.83
    odd = future[:3].assign(shop=["new", None, "a"], date=[*future["date"][:2], pd.NaT])
    assert ((forecast.model.predict(odd) > 50) & (forecast.model.predict(odd) < 600)).all()


def test_a_date_that_stands_for_none_does_not_spoil_the_trend():
    past, future = shops(120)[:384].copy(), shops(120)[384:]
    past.loc[50, "date"] = pd.Timestamp("1900")
    model = denselet.train(past, "sales", **QUICK).model
    assert abs(model.predict(future) / future["sales"] - 1).mean() < 0.05


def test_the_naive_forecasts_are_each_series_own(forecast):
    rows = forecast.metrics["rows"]["train"]
    wide = shops(120)[:384].pivot(index="date", columns="shop", values="sales").to_numpy()
    seen, later = np.split(wide, [rows // 4])
    expected = {"Last value": seen[-1], "A year before": np.resize(seen[-12:], later.shape)}
    errors = {name: scores["mae"] for name, scores in forecast.metrics["naive"].items()}
    assert errors == pytest.approx({name: abs(later - x).mean() for name, x in expected.items()})


def test_series_are_named_by_the_columns_that_complete_the_date():
    frame = shops(40).merge(pd.DataFrame({"hour": [9, 17]}), how="cross")
    frame = frame.astype({"shop": "category"}).assign(rain=np.arange(len(frame)) % 7 % 2)
    rows = Rows(frame[["rain", "shop", "hour"]], frame["sales"], times=frame["date"])
    assert series_keys(rows) == ["shop", "hour"]


def test_every_network_trains_on_the_latest_rows_and_is_judged_on_whole_moments():
    times = pd.Series(np.random.default_rng(0).integers(200, size=2000))
    data = Dataset(rows := Rows(times.to_frame(), times, times=times), [], Column("y", "number"))
    splits = splitting.validation_folds(data, 8, 0, np.zeros(2000))
    assert sum(split.held_out(rows) for split in splits).max() == 1
    for training, held_out in splits:
        assert times[training(rows)].max() == 199
        assert set(times[training(rows)]).isdisjoint(times[held_out(rows)])


@pytest.mark.parametrize("options", [{}, {"layers": [32], "preset": "default"}])
def test_the_saved_model_knows_what_only_the_test_rows_show(options):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"week": np.arange(3000) // 30, "x": random.normal(size=3000)})
    frame["town"] = random.choice(["a", "b"], 3000)
    late = (frame["week"] >= 82) & (frame["town"] == "b")
    frame["y"] = (frame["x"] > 0) ^ late
    frame.loc[late, "town"] = "new"
    asked = {"time": "week", "drop": "week", **QUICK, **options}
    tested, kept = (denselet.train(frame, "y", refit=refit, **asked) for refit in (False, True))
    assert tested.scores == kept.scores
    before, after = (each.model.score(frame[late], frame["y"][late]) for each in (tested, kept))
    assert before < 0.2 < 0.8 < after


def test_a_class_that_only_the_test_rows_have_is_learned():
    frame = pd.DataFrame({"day": np.arange(300), "x": np.random.default_rng(0).normal(size=300)})
    frame["y"] = np.where(frame["day"] > 280, "late", np.where(frame["x"] > 0, "up", "down"))
    model = denselet.train(frame, "y", time="day", **QUICK).model
    assert list(model.classes_) == ["down", "late", "up"]


def test_each_series_own_season_is_not_taken_for_a_trend():
    days = pd.date_range("2020", periods=730).repeat(2)
    frame = pd.DataFrame({"date": days, "city": ["north", "south"] * 730})
    heat = 15 + np.tile([-10, 10], 730) * np.cos(days.day_of_year / 58.1)
    noisy = heat + np.random.default_rng(0).normal(size=len(heat))
    model = denselet.TableRegressor(preset="fast").fit(
        frame[:1160], noisy[:1160], times=days[:1160]
    )
    assert np.abs(model.predict(frame[1160:]) - heat[1160:]).to_numpy().mean() < 2


def test_growth_by_equal_steps_is_not_taken_for_growth_in_proportion():
    frame = pd.DataFrame({"date": pd.date_range("2020", periods=1500)})
    line = 50 + np.arange(1500) / 10
    noisy = line + np.random.default_rng(0).normal(size=1500)
    model = denselet.TableRegressor(preset="fast").fit(frame[:1200], noisy[:1200])
    assert np.abs(model.predict(frame[1200:]) - line[1200:]).max() < 1
