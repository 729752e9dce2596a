"""Tables as people, spreadsheets and databases save them."""

from datetime import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from denselet import read_table
from denselet.table.names import respellings
from denselet.table.reading import ReadOptions, read

ROWS = [["abc"[i % 3], "uv"[i % 2], 3 * i, 1.5 * i] for i in range(30)]
HEADER, BODY = "g,h,x,y\n", "".join(",".join(map(str, row)) + "\n" for row in ROWS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def text(content, name="t.csv"):
    with open(name, "w", encoding="utf-8") as file:
        file.write(content)
    return name


def workbook(rows, top=0, left=0):
    with xlsxwriter.Workbook("t.xlsx") as book:
        hidden, cover, sheet = (book.add_worksheet(name) for name in ("hidden", "cover", "data"))
        sheet.activate()
        hidden.hide()
        cover.write(0, 0, "Sales")
        for place, row in enumerate(rows):
            hidden.write_row(place, 0, ["k", place])
            sheet.write_row(top + place, left, row)
    return "t.xlsx"


def parquet(columns, **options):
    pq.write_table(pa.table(columns), "t.parquet", **options)
    return "t.parquet"


@pytest.mark.parametrize(
    "content",
    [
        HEADER + BODY + ",Total,1305,652.5\n",
        HEADER + BODY + ",,1305,652.5\n",
        HEADER + BODY + "Total (30 rows),,1305,652.5\nAverage,,43.5,21.75\n",
        HEADER + BODY + "Gesamt,,1305,652.5\n\x1a",
        HEADER + "---,---,---,---\n" + BODY,
        HEADER + ",,1/min,m2\n" + BODY,
        HEADER + "Group,Half,First measure,Second measure\n" + BODY,
    ],
)
def test_rows_that_are_no_data_are_skipped_with_a_note(content):
    frame = read_table(text(content))
    assert frame.attrs["notes"]
    assert (list(frame), frame.to_numpy().tolist()) == (list("ghxy"), ROWS)


@pytest.mark.parametrize(
    "last",
    [",,90,45", ",,5000,", ",total,4,2", "Average,u,1,2", "Total Recall,u,1,2", ",u,9999,9999"],
)
def test_a_last_row_of_data_stays(last):
    assert len(read_table(text(HEADER + BODY + last))) == 31


def test_max_is_no_statistic_above_the_total():
    assert len(read_table(text(HEADER + BODY + "Max,u,1,2\nTotal,,1306,654.5\nMin,,0,0"))) == 31


def test_a_first_row_of_missing_values_or_of_like_words_is_no_row_of_units():
    assert len(read_table(text(HEADER + ",,-,-\n" + BODY))) == 31
    assert "row 1 has 'pending'" in read(text(HEADER + "Ann,w,pending,pending\n" + BODY)).notes[0]


def test_a_title_is_not_joined_to_names_that_it_cannot_tell_apart():
    frame = read_table(text("Exported by,Ann\ng,h,x,x\n" + BODY))
    assert list(frame) == ["g", "h", "x", "x.1"]


def test_a_trailing_dash_makes_only_an_amount_negative():
    frame = read_table(
        text("amount,grade,years\n1.50-,2-,2010\u2013\n2.25,3,2011\n3.5,3-,2015\u2013")
    )
    assert frame["amount"].tolist() == [-1.5, 2.25, 3.5]
    assert frame.dtypes.tolist()[1:] == ["category"] * 2


def test_subtotals_that_do_not_add_up_are_refused():
    with pytest.raises(ValueError, match="subtotals such as 'c Total'"):
        read(text(HEADER + BODY + "c Total,,700,350\nGrand Total,,1305,652.5\n"))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("g,h,Sales,Sales\n,,net,gross\n", ["g", "h", "Sales net", "Sales gross"]),
        (",,Sales,Cost,\ng,h,net,net,\n", ["g", "h", "Sales net", "Cost net"]),
    ],
)
def test_two_rows_of_names_are_joined(header, names):
    body = BODY.replace("\n", ",\n") if header.endswith(",\n") else BODY
    frame = read_table(text(header + body))
    assert (list(frame), frame.to_numpy().tolist()) == (names, ROWS)


def test_the_row_names_of_r():
    frame = read_table(text('"g","x"\n"1","a",5\n"2","b",7\n"3","a",6\n'))
    assert frame[["g", "x"]].to_numpy().tolist() == [["a", 5], ["b", 7], ["a", 6]]


def test_a_json_list():
    frame = read_table(text('[\n {"a": 1, "b": "x"},\n {"a": 2}\n]', "t.json"))
    assert (frame["a"].tolist(), frame["b"].count()) == ([1, 2], 1)


def test_numbers_with_many_strays_get_a_note():
    cells = [str(i / 2) if i % 10 else "<0.1" for i in range(30)]
    assert "row 1 has '<0.1' (3 such in all)" in read(text("\n".join(["x", *cells]))).notes[0]


def test_a_mark_for_a_missing_value_covers_every_spelling_and_type():
    options = {"missing": ["-200", "1900-01-01"], "decimal": ","}
    days = [datetime(1900, 1, 1), datetime(2024, 1, 1)]
    for path in (
        text("x;day\n-200,0;1900-01-01\n1,234;2024-01-01\n"),
        parquet({"x": [-200, 1.234], "day": days}),
    ):
        frame = read_table(path, **options)
        assert frame.iloc[0].isna().all()
        assert frame.iloc[1].tolist() == [1.234, days[1]]


def test_names_match_whatever_their_case_and_spacing_unless_in_doubt():
    names = ["Unit\nPrice", "AGE", "x15", "A", "a ", "cost €"]
    wanted = ["unit_price", "age", "x1.5", "a", "cost $"]
    assert respellings(names, wanted) == {"Unit\nPrice": "unit_price", "AGE": "age"}


@pytest.mark.parametrize("options", [{}, {"skip_rows": 2}])
def test_the_table_is_found_behind_hidden_sheets_and_covers(options):
    rows = [list("ghxy"), *ROWS, ["Total", "", 1305, 652.5]]
    assert read_table(workbook(rows, top=2, left=1), **options).to_numpy().tolist() == ROWS


def test_an_unknown_sheet_is_named():
    with pytest.raises(ValueError, match=r"no sheet 'Daten'.*'data'"):
        read_table(workbook(ROWS), sheet="Daten")


def test_stored_numbers_are_not_taken_for_thousands():
    german = read(text("a;b\n1.234,5;1.234,5\n2,5;2,5\n")).columns
    sheet = workbook([["a", "b"], [1.234, 1.234], [2.345, "2,5"]])
    for options, columns in ((ReadOptions(decimal=","), None), (ReadOptions(), german)):
        assert read(sheet, options, columns=columns).frame.iloc[0].tolist() == [1.234, 1.234]
    stored = parquet({"a": [Decimal("1.234"), Decimal("2.345")]})
    assert read_table(stored, columns=german)["a"].tolist() == [1.234, 2.345]


def test_sparks_timestamps_reach_the_year_9999():
    days = [datetime(9999, 12, 31), datetime(2000, 1, 1)]
    path = parquet({"day": days}, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(path)["day"].tolist() == days


def test_small_integers_with_missing_values_are_kept_as_written():
    path = parquet({"n": pa.array([1, None], pa.int32())})
    assert read(path, as_written=["n"]).written["n"].astype(str)[0] == "1"


def test_partition_folders_give_their_columns_back():
    frame = pd.DataFrame({"x": [1.5, 2.5], "year": [2023, 2024], "city": ["New York", None]})
    frame.to_parquet("parts", partition_cols=["year", "city"])
    back = read_table("parts")
    assert (back["year"].tolist(), back["city"].dropna().tolist()) == ([2023, 2024], ["New York"])


def test_damaged_files_get_one_line_that_names_them():
    with open(path := parquet({"a": [1, 2]}), "r+b") as file:
        file.write(b"PAR1" + b"\xff" * 26)
    for name in (path, text("a,b\n", "t.csv.gz")):
        with pytest.raises(ValueError, match=rf"\ACannot read {name}: .*\Z"):
            read(name)
