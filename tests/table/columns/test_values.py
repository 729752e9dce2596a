"""The values that are read are the user's: none merged, rescaled or thrown away on a guess."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from denselet import read_table
from denselet.table.columns import parse
from denselet.table.reading import ReadOptions, read, read_sample

NAN = np.nan
STEPS = np.random.default_rng(0).permutation(100)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(cells, **others):
    pd.DataFrame({"a": list(cells), "row": "x", **others}).to_csv("t.csv", index=False)
    return "t.csv"


def first(cells, **options):
    """The column as training reads it."""
    return read_table(saved(cells), header=True, **options)["a"]


def later(training, cells):
    """The cells as a model that was trained on `training` reads them."""
    columns = read(saved(training), ReadOptions(header=True)).columns
    return read_table(saved(cells), columns=columns)["a"].tolist()


def moments(*texts):
    return [pd.Timestamp(text) for text in texts]


@pytest.mark.parametrize(
    "labels",
    [
        "T F N",
        "Y N T",
        "Y N T F",
        "0 1 no",
        "AA Aa aa",
        "CO Co Fe",
        "AaBb aabb AABB aaBb",
        "Aaa AAA Baa",
        "mW MW",
        "APAC EU NA",
        "US NA DE",
    ],
)
def test_different_labels_stay_apart(labels):
    assert first(cells := labels.split() * 30).tolist() == cells


@pytest.mark.parametrize(
    ("cells", "count"),
    [
        (["Yes"] * 30 + ["No", "Maybe"] * 30 + ["yes ", "NO"], 3),
        (["Paris", "PARIS", "paris", "Rome", "rome", "UK", "uk"] * 9, 3),
        (["NY"] * 60 + ["CA"] * 30 + ["ny", "Ca"], 2),
        (["McCoy", "MCCOY", "Mccoy", "Ann"] * 9, 2),
        (["AA", "Aa", "aa", "Unknown"] * 30 + ["unknown", " Aa"], 4),
        (["Y", "y", "N", "n", "yes"] * 9, 2),
    ],
)
def test_slips_of_case_and_spacing_merge(cells, count):
    assert first(cells).nunique() == count


def test_a_foreign_initial_is_no_answer():
    assert later(["T", "F"], ["T", "N", "no"]) == [True, pd.NA, False]


def test_a_quoted_na_is_a_label_unless_numbers_have_it_too():
    for last, missing in (("3", 0), ("NA", 1)):
        Path("t.csv").write_text(f'"a","b"\n"Asia","1"\n"NA","2"\n"Europe","{last}"\n')
        assert read_table("t.csv")["a"].isna().sum() == missing


def test_totals_can_be_kept():
    path = saved([231, 398, 137, 766], b=[17.5, 21.25, 30, 68.75])
    assert [len(read_table(path, keep_totals=keep)) for keep in (False, True)] == [3, 4]


def test_na_is_missing_where_the_table_uses_it_so():
    winds = ["NE", "NNW", "NA", "SW"] * 5
    assert read_table(saved(winds, rain=["1", "NA"] * 10))["a"].isna().sum() == 5
    assert first(["YES", "NO", "NA"]).isna().sum() == 1
    assert first(winds, missing="NA").isna().sum() == 5
    assert first(["Asia", "NA", "Asia"], types={"a": "literal"}).tolist() == ["Asia", "NA", "Asia"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["74 bhp", "103.5 BHP", "", "0"], [74, 103.5, NAN, 0]),
        (["166,9 m²", "1.200 m2"], [166.9, 1200]),
        (["\uff11\uff12\uff0e\uff15\uff4b\uff47", "3 kg"], [12.5, 3]),
        (["1 year", "2 years"], [1, 2]),
        (["-3°C", "21.5 °C"], [-3, 21.5]),
        (["1,200 sq ft", "950 sq. ft."], [1200, 950]),
        (["$5/hr", "$7.50/hr"], [5, 7.5]),
        (["€3", "4 EUR"], [3, 4]),
        (["08:30", "1:05 PM", "12:00 am"], [30_600, 47_100, 0]),
        (["59:30", "1:02:10"], [3570, 3730]),
        (["1:23.5", "0:59.25"], [83.5, 59.25]),
        (["2 days 03:00:00", "-0:00:30", "36:00:00"], [183_600, -30, 129_600]),
    ],
)
def test_numbers_with_one_unit(cells, expected):
    np.testing.assert_array_equal(first(cells), expected)
    np.testing.assert_array_equal(later(cells, cells[:1]), expected[:1])


@pytest.mark.parametrize("cells", [["3 kg", "500 g"], ["2k", "3k", "500"], ["01A", "02A"]])
def test_several_units_are_not_one_number(cells):
    assert first(cells * 9).tolist() == cells * 9


@pytest.mark.parametrize(
    ("training", "cell", "named"),
    [
        ("$", "¥9", "¥"),
        ("$", "9 kr", "kr"),
        ("$", "9%", "%"),
        ("%", "$9", r"\$"),
        (" m2", "9 sqft", "sqft"),
        ("", "9k", "k"),
    ],
)
def test_another_unit_is_an_error_that_names_it(training, cell, named):
    cells = [f"{step + 1}{training}" for step in STEPS]
    with pytest.raises(ValueError, match=f"in training, but has '{named}'"):
        later(cells, [*cells, cell])


def test_a_column_that_cannot_be_read_is_an_error_only_when_used():
    path = saved(["$1", "¥1", "1 EUR"], day=["01/02/2024", "03/04/2024", "05/06/2024"])
    table = read_sample(path)
    assert table.require_readable(["row"]).frame["a"].tolist() == ["$1", "¥1", "1 EUR"]
    assert "month first" in table.unreadable["day"]
    with pytest.raises(ValueError, match=r"mixes the units '\$', '¥', '€'"):
        read_table(path)


@pytest.mark.parametrize(
    ("training", "cells", "expected"),
    [
        ((STEPS + 30) / 100, ["40%", "120%"], [0.4, 1.2]),
        (STEPS / 100, ["1%"], [0.01]),
        (STEPS + 30, ["40%", "120%"], [40, 120]),
        (STEPS / 25 + 1, ["2.5%"], [2.5]),
        ([f"{step + 30}%" for step in STEPS], ["0.4", "1.2"], [40, 120]),
        ([f"{step + 30}%" for step in STEPS], ["40", "120"], [40, 120]),
        ([f"{step + 30}%" for step in STEPS], ["0.4%"], [0.4]),
    ],
)
def test_percentages_are_read_on_the_training_scale(training, cells, expected):
    assert later(training, cells) == pytest.approx(expected)


def test_a_percentage_that_fits_both_scales_is_refused():
    with pytest.raises(ValueError, match=r"1% could be 1 or 0\.01"):
        later([f"{10 ** (step / 20 - 2):.4f}%" for step in STEPS], ["0.3"])


@pytest.mark.parametrize("clean", [STEPS * 1.5, pd.date_range("2024", periods=100).astype(str)])
def test_a_few_stray_cells_are_missing_and_named(clean):
    cells = [*map(str, clean), "No home", "2100 - 2850", "No home"]
    frame = read_table(saved(cells))
    assert frame["a"].isna().tolist() == [False] * 100 + [True] * 3
    (note,) = frame.attrs["notes"]
    assert "row 101 has 'No home', row 102 has '2100 - 2850' (3 such in all)" in note
    assert pd.isna(later(cells, ["No home"])).all()
    with pytest.raises(ValueError, match="row 1 has 'x'"):
        later(cells, ["x", "y", "z", cells[0]])


TOKYO = [f"2024-05-{day:02}T13:00:00+09:00" for day in range(1, 9)]
BERLIN = ["2024-01-09T13:00+01:00", "2024-07-09T13:00+02:00"]


@pytest.mark.parametrize(
    ("training", "cell"),
    [
        (TOKYO, "2024-06-01 13:00"),
        (TOKYO, "2024-06-01T13:00+0900"),
        (TOKYO, "2024-06-01T04:00Z"),
        (TOKYO, "May 31, 2024 11:00 PM -05:00"),
        (BERLIN, "2024-06-01T13:00+02:00"),
        (["2024-01-09T13:00+01:00", "2024-01-10T14:00+01:00"], "2024-06-01T13:00+02:00"),
        (["2024-01-09T13:00Z", "2024-01-10T14:00Z"], "2024-06-01T15:00+02:00"),
        (["2024-01-09 13:00", "2024-01-10 14:00"], "2024-06-01T13:00+02:00"),
    ],
)
def test_times_are_read_on_the_training_clock(training, cell):
    assert first(training)[0].hour == 13
    assert later(training, [cell]) == moments("2024-06-01 13:00")


def test_a_named_zone_brings_its_summer_time():
    days = pd.date_range("2024-01-01 13:00", periods=3, tz="Europe/Berlin")
    pd.DataFrame({"a": days}).to_parquet("t.parquet")
    columns = read("t.parquet").columns
    assert read_table(saved(["2024-07-01T11:00Z"]), columns=columns)["a"][0].hour == 13
    with pytest.raises(ValueError, match="has UTC here"):
        later(BERLIN, ["2024-07-01T11:00Z"])


def test_the_training_years_settle_a_century():
    births = [f"03/15/{year}" for year in range(1945, 2000)]
    assert later(births, ["03/15/55", "15-Mar-04"]) == moments("1955-03-15", "2004-03-15")
    assert later(["2023-01-01", "2024-02-01"], ["24-03-01"]) == moments("2024-03-01")
    with pytest.raises(ValueError, match="either century"):
        later([*births, "03/15/1910", "03/15/2020"], ["03/15/15"])


@pytest.mark.parametrize(("start", "stop"), [(-82, -27), (-58, -3), (-7, 20), (-99, 1)])
def test_two_digit_years_are_read_close_together_and_to_today(start, stop):
    years = list(range(date.today().year + start, date.today().year + stop))
    assert first(f"03/15/{year % 100:02}" for year in years).dt.year.tolist() == years


@pytest.mark.parametrize("spelling", ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d"])
def test_a_year_that_may_come_first_is_refused_until_stated(spelling):
    days = pd.date_range("2024-03-01", periods=5)
    with pytest.raises(ValueError, match="year-first"):
        first(days.strftime(spelling))
    assert first(days.strftime(spelling), types={"a": "year-first"}).tolist() == days.tolist()


def test_dates_agree_with_pandas_in_any_spelling():
    random = np.random.default_rng(0)
    times = pd.Timestamp("1900") + pd.to_timedelta(random.integers(6 * 10**9, size=300), "s")
    for spelling in (
        "%d/%m/%Y %H:%M:%S",
        "%m-%d-%Y %I:%M:%S %p",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%B %d, %Y, %H:%M:%S",
        "%Y.%m.%d %H:%M:%S.000",
    ):
        assert first(times.strftime(spelling)).tolist() == times.tolist()
    compact = first(times.strftime("%Y%m%d"), types={"a": "date"})
    assert compact.tolist() == times.normalize().tolist()
    assert first([*times.strftime("%d/%m/%Y"), "30/02/2024"]).isna().sum() == 1


def test_a_model_of_format_1_still_reads_zones_as_utc():
    column = replace(read(saved(TOKYO)).columns[0], zones=("UTC",))
    assert read_table(saved(TOKYO), columns=[column])["a"][0].hour == 4


@pytest.mark.parametrize(
    "spelling",
    [
        *("Rs. {}", "HK${}", "MXN {}", "{} usd", "{},- €", "CHF {}.\u2013", "{}\uff05", "{} €/m²"),
        *("{} l/100km", "{} m^2", "{} N·m", "{} ‰", "{}'", "{} Mio. EUR"),
    ],
)
def test_what_stands_around_a_number_is_no_part_of_it(spelling):
    cells = [spelling.format(step) for step in STEPS]
    assert first(cells).tolist() == STEPS.tolist()
    assert later(cells, cells[:1]) == [STEPS[0]]


def test_names_of_one_unit_are_one_unit():
    assert first(["1 hr", "2 hours", "3h"]).tolist() == [1, 2, 3]
    assert later(["5 min", "7 min"], ["1 minute", "2 mins"]) == [1, 2]


@pytest.mark.parametrize("cells", [["2D", "3D"], ["1A2", "3A2"], ["(5", "(6"], ["1/2a", "3/2a"]])
def test_labels_that_begin_with_a_digit_are_not_numbers(cells):
    assert first(cells * 9).tolist() == cells * 9


@pytest.mark.parametrize(
    ("spelling", "cells", "message"),
    [
        ("{} kg", ["$5"], r"was in 'kg' in training, but has '\$'"),
        ("{} kg", ["5%"], "was in 'kg' in training, but has '%'"),
        ("${}", ["HK$5"], r"but has 'HK\$'"),
        ("${}k", ["$50000"], r"holds numbers in k, but row 1 has '\$50000'"),
        ("{}k", ["50000"], "holds numbers in k, but row 1 has '50000'"),
        ("{}%", ["0.4", "50%"], "mixes percentages with fractions"),
    ],
)
def test_later_numbers_on_another_scale_are_refused(spelling, cells, message):
    training = [spelling.format(step + 10) for step in STEPS]
    assert later(training, ["50"]) == [50]
    with pytest.raises(ValueError, match=message):
        later(training, cells)


def test_a_late_thousands_mark_does_not_become_a_decimal_point():
    assert first(["2,5"] * 300 + ["1.200"]).tolist() == [2.5] * 300 + [1200]


def test_a_neighbour_with_a_unit_does_not_settle_the_decimal_mark():
    """A spreadsheet writes its numbers in the local way, but leaves such text as it was typed."""
    Path("t.csv").write_text("a;b\n231.390;117.5 m2\n86.415;52.8 m2\n")
    with pytest.raises(ValueError, match="decimals or thousands"):
        read_table("t.csv")


@pytest.mark.parametrize(
    "cell",
    [
        "2024-06-01 06:00 CEST",
        "2024-05-31 23:00 EST",
        "2024-06-01 06:00 UTC+2",
        "2024-06-01 09:30 GMT+0530",
        "2024-06-01 04:00:00 +0000 UTC",
        "2024-06-01T06:00+02:00[Europe/Paris]",
        "2024-05-31T23:00:00.000-05",
        "01/Jun/2024:04:00:00 +0000",
        "2024-06-01 13:00 CST",
        "2024年6月1日 13:00",
        "2024. 06. 01. 13:00",
        "2024-Jun-01 13:00:00,000",
        "June 1, 2024 at 1:00 p.m.",
    ],
)
def test_more_spellings_of_times_and_zones(cell):
    assert first([cell]).dtype.kind == "M"
    assert later(TOKYO, [cell]) == moments("2024-06-01 13:00")


def test_a_lower_case_code_is_a_slip_unless_the_column_has_such_codes():
    elements, genotypes = ["CO", "Co", "Fe"] * 30, ["AA", "Aa", "aa", "BB"] * 30
    assert first([*elements, "fe"]).tolist() == [*elements, "Fe"]
    assert later(elements, ["fe", "co"]) == ["Fe", "co"]
    assert first([*genotypes, "bb"]).tolist() == [*genotypes, "bb"]


def test_na_is_a_label_in_formats_that_have_nulls():
    frame = pd.DataFrame({"a": ["NA", "Asia", None] * 5})
    frame.to_parquet("t.parquet")
    frame.to_json("t.jsonl", orient="records", lines=True)
    for path in ("t.parquet", "t.jsonl"):
        assert read_table(path)["a"].value_counts().to_dict() == {"NA": 5, "Asia": 5}


@pytest.mark.parametrize(
    "spelling", ["{}.5", "{} kg", "{}%", "${}", "{}:15", "3/15/{}", "2024-01-01T10:{}Z", "k{}"]
)
@pytest.mark.parametrize("dtype", [object, float, str, "category", "M8[us]", "m8[us]", "boolean"])
def test_no_rows_and_only_missing_values_fit_every_kind(spelling, dtype):
    column = read(saved(spelling.format(step) for step in range(10, 60))).columns[0]
    for rows in (0, 2):
        assert parse(pd.Series([None] * rows, dtype=dtype), column).isna().sum() == rows
