from datetime import date

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from denselet.table.writing.formats import write_table


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.parquet"])
def test_chunks_make_one_table(tmp_path, name):
    frames = [pd.DataFrame({"a": pd.Categorical([a]), "p": [0.1]}) for a in ("ñ,", "x\ry")]
    write_table(frames, path := tmp_path / name)
    separator = "\t" if "tsv" in name else ","
    back = pd.read_parquet(path) if "parquet" in name else pd.read_csv(path, sep=separator)
    assert back.to_dict("list") == {"a": ["ñ,", "x\ry"], "p": [0.1, 0.1]}


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    write_table([pd.DataFrame({"=h": ["=1+1", "@x", "-1", "-1+A1", "007"]})], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'=h\n'=1+1\n'@x\n-1\n'-1+A1\n007\n"


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_amounts_that_name_a_cell_stay_text(tmp_path, dtype):
    cells = pd.Series(["-USD5", "+A$3", "-1e5", "-$3"], dtype=dtype)
    write_table([cells.to_frame("a")], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "a\n'-USD5\n'+A$3\n-1e5\n-$3\n"


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_failure_leaves_the_earlier_file(tmp_path, name):
    def frames():
        yield pd.DataFrame({"a": [1]})
        raise ValueError("late")

    (path := tmp_path / name).write_text("earlier")
    with pytest.raises(ValueError, match="late"):
        write_table(frames(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def cells_of(path):
    book = CalamineWorkbook.from_path(path)
    sheet = book.get_sheet_by_index(0, load_merged_cells=False, load_hyperlinks=True)
    assert not sheet.hyperlinks
    return sheet.to_python()


def test_text_in_a_workbook_stays_text(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.com", "007", "<r><t>x</t></r>", " ñ & <b>\n"]
    write_table([pd.DataFrame({"=h": [text]}) for text in texts], tmp_path / "t.xlsx")
    assert cells_of(tmp_path / "t.xlsx") == [[text] for text in ("=h", *texts)]


def test_values_in_a_workbook_keep_their_types_if_excel_can_hold_them(tmp_path):
    columns = {
        "x": [0.5, np.inf, np.nan],
        "id": pd.array([7, 2**60, None], "Int64"),
        "ok": pd.array([True, False, None], "boolean"),
        "day": pd.to_datetime(["2024-01-31", "1850-01-01", None], utc=True),
        "label": pd.Categorical(["a", "b", "a"]),
    }
    write_table([pd.DataFrame(columns)], tmp_path / "t.xlsx")
    assert cells_of(tmp_path / "t.xlsx")[1:] == [
        [0.5, 7, True, date(2024, 1, 31), "a"],
        ["inf", str(2**60), False, "1850-01-01 00:00:00", "b"],
        ["", "", "", "", "a"],
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (np.zeros((2**20, 1)), "1,048,575 rows"),
        (np.zeros((1, 2**14 + 1)), "16,384 columns"),
        ([["x" * 2**15]], "32,767 characters"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, cells, message):
    with pytest.raises(ValueError, match=message):
        write_table([pd.DataFrame(cells)], tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())
