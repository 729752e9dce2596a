import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from denselet.data.arrays import require_finite, to_array

GAPPY = [[1, np.nan], [0, 2]]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, ">f8"])
def test_numeric_arrays_are_not_copied(dtype):
    array = np.ones((4, 4), dtype).T[::2]
    assert to_array(array, "x") is array


@pytest.mark.parametrize(
    "value",
    [
        [[True, None], [0, Decimal(2)]],
        np.ma.masked_equal([[1, 9], [0, 2]], 9),
        np.array(GAPPY).view(np.matrix),
        pd.DataFrame(GAPPY),
        pd.DataFrame({"a": [True, False], "b": pd.array([None, 2], "Int64")}),
        pd.DataFrame({"a": pd.Categorical([1, 0]), "b": pd.Series([pd.NA, 2], dtype=object)}),
    ],
)
def test_gaps_become_nan(value):
    array = to_array(value, "x")
    assert type(array) is np.ndarray
    np.testing.assert_array_equal(array, GAPPY)


def test_polars():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"a": [True, False], "b": [None, 2]})
    np.testing.assert_array_equal(to_array(frame, "x"), GAPPY)
    with pytest.raises(ValueError, match="row 0, column 'b'"):
        require_finite(to_array(frame, "x"), "x", frame)
    with pytest.raises(ValueError, match=r"column 'town'.*text"):
        to_array(pl.DataFrame({"town": ["Perth"]}), "x")


def test_sparse():
    sparse = pytest.importorskip("scipy.sparse")
    for kind in (sparse.csr_matrix, sparse.coo_array):
        np.testing.assert_array_equal(to_array(kind(np.eye(2)), "x"), np.eye(2))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (pd.DataFrame({"a": [1], "zip": ["6000"]}), "column 'zip' of x, but found text"),
        (pd.DataFrame({"day": pd.to_datetime(["2020-01-01"])}), "'day' of x, but found dates"),
        (pd.Series(["No"], name="rain"), "text at row 0, column 'rain'"),
        ([[1, 2], [3, "four"]], "text at row 1, column 1"),
        (np.array([1], "m8[s]"), "dates or times"),
        ([1j], "complex"),
        ([[1, 2], [3]], r"row 1 has \(1,\)"),
        (pd.Series([[1], [2]]), "nested"),
        (None, "got None"),
        (3.0, "in a list"),
        ([], "empty"),
        (pd.DataFrame(), "empty"),
    ],
)
def test_unusable_data_is_explained(value, message):
    with pytest.raises(ValueError, match=message):
        to_array(value, "x")


@pytest.mark.parametrize(
    ("bad", "word"), [(np.nan, "NaN"), (-np.inf, "infinity"), (1e39, "too large")]
)
def test_the_first_bad_cell_is_named(bad, word):
    frame = pd.DataFrame({"a": [0, 0, bad], "b": [0, bad, 0]})
    with pytest.raises(ValueError, match=f"{word}.* row 1, column 'b'"):
        require_finite(to_array(frame, "x"), "x", frame)


def test_sound_data_is_checked_in_place():
    array = np.ones((1000, 1000), np.float32)[:, ::2]
    tracemalloc.start()
    require_finite(array, "x")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.size / 4
