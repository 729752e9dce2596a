import json

import numpy as np
import pandas as pd
import pytest

from denselet.table.columns import infer_columns, parse
from denselet.table.encoding import Encoder, run_formula
from denselet.table.scaling import Distribution, Scaler


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    choices = {
        "size": [1.5, -np.inf, 1e300, np.nan, 7],
        "count": [1, 2, 3],
        "price": ["1,200.5", "$3", "?"],
        "town": ["Paris", "paris ", "Rome", "NA", None],
        "member": ["yes", "No", None],
        "flag": [True, False],
        "day": ["2024-01-13", "2024-02-01 10:30", None],
    }
    frame = pd.DataFrame(
        {
            name: [cells[i] for i in random.integers(len(cells), size=60)]
            for name, cells in choices.items()
        }
    )
    frame.loc[0, "town"] = "Secret"
    return frame


def test_a_row_alone_is_encoded_as_among_others(frame):
    columns = infer_columns(frame)
    encoder, raw = Encoder.fit(frame, columns)
    typed = pd.DataFrame({column.name: parse(frame[column.name], column) for column in columns})
    for table in (frame, typed, frame.iloc[:, ::-1].astype(object)):
        np.testing.assert_array_equal(encoder.raw(table), raw)
        np.testing.assert_array_equal([encoder.raw(table[i : i + 1])[0] for i in range(60)], raw)


def test_a_rare_category_is_counted_but_not_stored(frame):
    encoder, _ = Encoder.fit(frame, infer_columns(frame))
    assert "secret" not in json.dumps(encoder.to_json()).lower()
    assert encoder.novelties(frame) == {"town": {"new or rare categories": 1}}


def test_ranks_interpolate_between_knots():
    random = np.random.default_rng(0)
    values = np.stack([random.normal(size=999), random.integers(20, size=999)], 1).astype("f4")
    scaler = Scaler.of([Distribution.of(column) for column in values.T])
    _, ranks = run_formula(lambda x: list(scaler(x)), values * 1.1)
    for i, column in enumerate(values.T * 1.1):
        expected = np.interp(column, scaler.knots[i], scaler.ranks[i])
        np.testing.assert_allclose(ranks[:, i], expected, atol=1e-5)
