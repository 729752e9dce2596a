"""What a workbook stores beside its values: merged cells, formulas and durations."""

import zipfile
from contextlib import contextmanager
from datetime import time, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from denselet import read_table
from denselet.table.reading import ReadOptions
from denselet.table.reading.formats import open_cells


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def prices():
    """A table at B3:D7, to which a test adds its first column."""
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet("flats")
        sheet.write_row("B3", ["a", "rooms", "price"])
        sheet.write_column("C4", [2, 3, 1, 2])
        sheet.write_column("D4", [210, 340, 95, 180])
        yield book, sheet


def rewrite(old, new):
    with zipfile.ZipFile("t.xlsx") as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile("t.xlsx", "w") as book:
        for name, content in parts.items():
            book.writestr(name, content.replace(old, new))


def first_column(path):
    with open_cells(path, ReadOptions(), [], []) as source:
        return pa.concat_tables(source.blocks)[0].to_pylist()


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    with zipfile.ZipFile("t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return "t.ods"


def ods_cell(text, attributes=""):
    opening = f'<table:table-cell office:value-type="string" {attributes}>'
    return f"{opening}<text:p>{text}</text:p></table:table-cell>"


def test_cells_merged_down_a_column_fill_their_rows():
    with prices() as (_, sheet):
        sheet.merge_range("B1:D2", "Flats for sale")
        sheet.merge_range("B4:B6", "east")
        sheet.merge_range("B9:D10", "Source: made up")
    frame = read_table("t.xlsx")
    assert list(frame) == ["a", "rooms", "price"]
    assert frame["a"].tolist()[:3] == ["east"] * 3
    assert frame["a"].isna().tolist() == [False, False, False, True]


def test_merged_cells_and_formulas_of_an_ods_file():
    rows = [
        [ods_cell("a"), ods_cell("b")],
        [ods_cell("east", 'table:number-rows-spanned="2"'), ods_cell(1)],
        ["<table:covered-table-cell/>", ods_cell(2)],
        [ods_cell("west"), ods_cell(7)],
    ]
    assert read_table(ods(rows))["a"].tolist() == ["east", "east", "west"]
    rows[3][1] = '<table:table-cell table:formula="of:=1+1"/>'
    with pytest.raises(ValueError, match=r"cell B4 .* never calculated"):
        read_table(ods(rows))


@pytest.mark.parametrize("result", [b"<v>0</v>", b"<v></v>", b""])
def test_a_formula_that_was_never_calculated_is_refused(result):
    with prices() as (_, sheet):
        sheet.write_column("B4", [5, "=C5*2", 7, "=C7*2"])
    rewrite(b"</f><v>0</v>", b"</f>" + result)
    with pytest.raises(ValueError, match=r"cell B5 of sheet 'flats'.*recalculate"):
        read_table("t.xlsx")


@pytest.mark.parametrize("results", [[0, 1, 0, 0], [0, 0, 0, 0]])
def test_calculated_zeros_are_values(results):
    with prices() as (_, sheet):
        for row, result in enumerate(results, 3):
            sheet.write_formula(row, 1, "=C4-2", None, result)
    if not any(results):
        rewrite(b' fullCalcOnLoad="1"', b"")  # As Excel saves it.
    assert read_table("t.xlsx")["a"].tolist() == results


def test_a_total_needs_no_result():
    with prices() as (_, sheet):
        sheet.write_column("B4", ["e", "w", "e", "n"])
        sheet.write_row("B8", ["Total", "=SUM(C4:C7)", "=SUM(D4:D7)"])
    assert read_table("t.xlsx")["price"].tolist() == [210, 340, 95, 180]


@pytest.mark.parametrize("last", [None, "soon"])
def test_durations_and_times_of_day_in_a_workbook(tmp_path, last):
    with prices() as (book, sheet):
        sheet.write("B4", time(9, 5), book.add_format({"num_format": "hh:mm"}))
        sheet.write_column("B5", [1.5, 0.5 / 86400], book.add_format({"num_format": "[h]:mm:ss"}))
        sheet.write("B7", last)
    lengths = [timedelta(hours=9, minutes=5), timedelta(hours=36), timedelta(seconds=0.5), None]
    spelt = ["9:05:00", "36:00:00", "0:00:00.500000", last]
    assert first_column(tmp_path / "t.xlsx") == (spelt if last else lengths)


@pytest.mark.parametrize(
    ("kind", "per_second"),
    [(pa.time32("ms"), 10**3), (pa.time64("us"), 10**6), (pa.time64("ns"), 10**9)],
)
def test_parquet_times_of_day_are_durations(tmp_path, kind, per_second):
    pq.write_table(pa.table({"a": pa.array([90 * per_second, None], kind)}), "t.parquet")
    assert first_column(tmp_path / "t.parquet") == [timedelta(seconds=90), None]


@pytest.mark.parametrize(
    "kind", [pa.time64("ns"), pa.duration("ns"), pa.timestamp("ns"), pa.timestamp("ns", "UTC")]
)
def test_nanoseconds_leave_a_parquet_file_readable(kind):
    ticks = [1_000_000_001, 7_200_000_000_123, None]
    pq.write_table(pa.table({"a": pa.array(ticks, kind)}), "t.parquet")
    values = read_table("t.parquet")["a"]
    assert (values.nunique(), values.isna().sum()) == (2, 1)
