import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from denselet.table.columns import Column, as_frame, infer_columns, parse

NAN = np.nan
MANY = np.random.default_rng(0).permutation(100)


def describe(cells, name="a", stated=None):
    frame = pd.DataFrame({name: cells, "b": 0, "c": 0})
    column = infer_columns(frame, {name: stated} if stated else {})[0]
    return Column(**json.loads(json.dumps(asdict(column)))), frame[name]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("PassengerId", MANY, "id"),
        ("a", np.arange(100), "id"),
        ("customer", [f"C-{i}" for i in MANY], "id"),
        ("year", np.arange(1900, 2000), "number"),
        ("price", np.sort(MANY) * 7, "number"),
        ("store_id", MANY % 5, "number"),
        ("a", [1, 2, 3], "number"),
        ("a", [1.5, np.inf, NAN], "number"),
        ("a", pd.array([1, None, 1], "Int64"), "number"),
        ("a", [1, "2.5", None, 4.0], "number"),
        ("a", ["red", "green", "blue"], "category"),
        ("a", ["007", "12", "12"], "category"),
        ("a", [" 007", " 12", " 12"], "category"),
        ("a", ["2024-01-31", "0000-00-00", "2024-02-01"], "date"),
        ("a", ["0", "1", "2", "3+"] * 10, "category"),
        ("a", pd.Categorical([1, 2, 1]), "category"),
        ("a", [f"Z{i % 60}" for i in MANY], "category"),
        ("a", ["2010-11", "2011-12"], "category"),
        ("Name", [f"Smith, Mr. {i}" for i in MANY], "text"),
        ("a", ["yes", "Yes ", "NO", None], "boolean"),
        ("a", [True, None, False], "boolean"),
        ("a", pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo"), "date"),
        ("a", [5, 5, 5], "constant"),
        ("a", ["F", "F"], "constant"),
        ("a", [NAN, NAN], "empty"),
        ("a", [" ", "?", None], "empty"),
    ],
)
def test_kinds_are_recognised_and_parsing_is_idempotent(name, cells, kind):
    column, values = describe(cells, name)
    parsed = parse(values, column)
    assert column.kind == describe(parsed, name)[0].kind == kind
    pd.testing.assert_series_equal(parse(parsed, column), parsed)
    for row in (0, len(values) - 1):
        alone, together = parse(values[row : row + 1], column).iloc[0], parsed.iloc[row]
        assert pd.isna(alone) if pd.isna(together) else alone == together


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "1.234,5", "?"], [1.5, 1234.5, NAN]),
        (["1,234.5", "-.17", "***", " "], [1234.5, -0.17, NAN, NAN]),
        (["81%", "5 %"], [81, 5]),
        (["$1,200", "($3.50)", "-$4", "$(2)"], [1200, -3.5, -4, -2]),
        (["1\xa0200,50 €", "\u22123 €"], [1200.5, -3]),
        (["1.5-", "\u20132", " $ -   "], [-1.5, -2, 0]),
        (["1,5 kr", "2 kr."], [1.5, 2]),
        (["1,23,456", "1'000", "1e3"], [123456, 1000, 1000]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    column, values = describe(cells)
    np.testing.assert_array_equal(parse(values, column), expected)


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d-%b-%y", "%B %d, %Y", "%Y/%m/%d"],
)
def test_dates_round_trip(spelling):
    dates = pd.Timestamp("1970-01-01") + pd.to_timedelta(MANY * 211, "D")
    column, values = describe(dates.strftime(spelling))
    assert parse(values, column).tolist() == dates.tolist()


@pytest.mark.parametrize(
    ("cells", "stated", "first"),
    [
        (["01/02/2024", "03/04/2024"], "day-first", pd.Timestamp("2024-02-01")),
        (["1,234", "2,345"], "decimal-comma", 1.234),
    ],
)
def test_an_ambiguous_column_is_refused_until_its_type_is_stated(cells, stated, first):
    with pytest.raises(ValueError, match=stated):
        describe(cells)
    column, values = describe(cells, stated=stated)
    assert parse(values, column)[0] == first


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["5%", "0.07"], "fractions such as '0.07'"), (["31/01/2024", "01/31/2024"], "'01/31/2024'")],
)
def test_two_conventions_in_one_column_are_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        describe(cells * 10)


def test_a_category_is_the_same_however_it_arrives():
    column, _ = describe(["3", "007", "Paris", "Paris", "paris ", "None"])
    assert column.labels == ("007", "3", "None", "Paris")
    arrived = pd.Series([3, 3.0, "3.0", 7, " PARIS", "Rome"])
    assert parse(arrived, column).tolist() == ["3", "3", "3", "007", "Paris", "rome"]


def test_an_alphabet_keeps_its_case():
    assert describe(list("aAbBcC") * 9)[0].labels == tuple("ABCabc")


def test_frames_get_unique_text_names():
    frame = pd.DataFrame([[1, 2, 3, 4]], columns=["a", "a", "a.1", 5])
    assert list(as_frame(frame)) == ["a", "a.2", "a.1", "5"]
    assert as_frame([[1, "x"]]).to_dict("list") == {"1": [1], "2": ["x"]}
    with pytest.raises(ValueError, match="2D"):
        as_frame([1, 2])


def test_polars_frames():
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame({"n": [1, None], "s": ["x", "y"], "b": [True, None]})
    assert [column.kind for column in infer_columns(frame)] == ["number", "category", "boolean"]


def test_text_that_is_not_unicode_is_named():
    with pytest.raises(ValueError, match=r"Column 'a' has .* not valid Unicode"):
        infer_columns(pd.DataFrame({"a": pd.Series(["caf\udce9"], dtype=object)}))
