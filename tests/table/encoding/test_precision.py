"""A model sees every digit that tells rows apart, and keeps none that only one row had."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

from denselet import TableRegressor
from denselet.table.columns import infer_columns
from denselet.table.encoding import Encoder, Featurizer

STEPS = np.random.default_rng(0).integers(40, size=400)


def features(frame, rows=None):
    encoder, raw = Encoder.fit(frame, infer_columns(frame))
    encoder = Encoder.from_json(json.loads(json.dumps(encoder.to_json())))
    return Featurizer(encoder)(encoder.narrow(raw if rows is None else encoder.raw(rows)))


@pytest.mark.parametrize(
    "values",
    [
        100_000_000 + STEPS,
        np.where(STEPS < 20, 4006381333000, 9780306406000) + STEPS,
        np.where(STEPS < 20, 352099001761400, 490154203237500) + STEPS,
        1.7e9 + STEPS / 1000,
        1_700_000_000 * 10**9 + STEPS * 10**9,
        52.52 + STEPS * 1e-8,
        (STEPS + 1) * 1e200,
        (STEPS + 1) * 1e-200,
        pd.Timestamp("2023-11-14 22:13") + pd.to_timedelta(STEPS, "ms"),
    ],
)
def test_large_and_close_values_rank_as_small_ones_do(values):
    expected, found = (features(pd.DataFrame({"a": x}))["ranks"][:, 0] for x in (STEPS, values))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_last_moment_of_a_day_is_that_day():
    days = pd.DataFrame({"a": pd.Timestamp("2024-06-01") + pd.to_timedelta(STEPS, "D")})
    early, late = features(days), features(days, days + pd.Timedelta("23:59:59.999999"))
    np.testing.assert_array_equal(late["days"], early["days"])
    np.testing.assert_array_equal(late["numbers"][:, 1:], early["numbers"][:, 1:])


def test_a_missing_date_is_an_unknown_day():
    days = pd.Series(pd.Timestamp("2024-06-01") + pd.to_timedelta(STEPS // 2, "D"))
    frame = pd.DataFrame({"a": days.mask(days.index % 10 == 0)})
    assert (features(frame)["days"][:, 0] == 0).tolist() == frame["a"].isna().tolist()
    model, dated = TableRegressor(preset="fast").fit(frame, STEPS // 2), frame["a"].notna()
    assert model.score(frame[dated], STEPS[dated] // 2) > 0.99
    # An undated row starts from the latest level, 19, and may learn its way to the mean.
    assert model.predict(frame[~dated].head(1)) == pytest.approx(14, abs=5.5)


def test_a_model_holds_no_value_that_only_one_row_had(tmp_path):
    random = np.random.default_rng(0)
    members = random.choice(np.arange(100_000, 999_999), 61, replace=False)
    frame = pd.DataFrame(
        {
            "member": members,
            "payout": [0] * 60 + [7654321],
            "town": ["Ulm", "Rome"] * 30 + ["Lonely"],
        }
    )
    model = TableRegressor(preset="fast").fit(frame, random.normal(size=61))
    kept = json.dumps(model.model_.encoder.to_json())
    assert not [value for value in [*members, 7654321] if f"{value}.0" in kept]
    assert model.model_.encoder.scaler.factors[1] == 0
    assert b"Lonely" not in pickle.dumps(model)


def test_strays_in_a_frame_are_missing_and_strays_in_a_target_are_dropped():
    x, y = (STEPS * 1.5).astype(str).astype(object), STEPS.astype(str).astype(object)
    x[7], y[9] = "No home", "tbd"
    frame = pd.DataFrame({"x": x})
    with pytest.warns(UserWarning, match="row 8 has 'No home'|row 10 has 'tbd'|Rows dropped"):
        model = TableRegressor(preset="fast").fit(frame, y)
    assert "Rows dropped for having no target: 1." in model.notes_
    with pytest.warns(UserWarning, match="row 8 has 'No home'"):
        assert np.abs(np.delete(model.predict(frame) - STEPS, 7)).max() < 3


def test_matching_columns_by_position_warns():
    frame = pd.DataFrame({"a": STEPS, "b": STEPS % 3})
    for fitted, asked in ((frame.to_numpy(), frame), (frame, frame.to_numpy())):
        model = TableRegressor(preset="fast", epochs=1).fit(fitted, STEPS)
        with pytest.warns(UserWarning, match="feature names"):
            model.predict(asked)


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_a_target_past_the_limit_is_refused_cleanly(size):
    with warnings.catch_warnings(action="error"), pytest.raises(ValueError, match="Rescale"):
        TableRegressor().fit(STEPS[:, None], STEPS * size)
