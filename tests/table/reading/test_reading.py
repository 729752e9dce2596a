import gzip
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from denselet import read_table
from denselet.table.reading import ReadOptions, delimited, read, read_chunks

DATA = Path(os.environ.get("DENSELET_DATA", Path(__file__).parents[4] / "shared/data"))
CLEAN = "city,price,day\nPeña,1200.5,2024-01-13\nKöln,-2.25,2024-02-01\nPeña,,2024-03-02\n"


@pytest.fixture
def file(tmp_path):
    def write(content, name="it's [a]*.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    ("name", "shape", "column", "total"),
    [
        ("air_quality.csv", (9357, 15), "T", 91_495.6),
        ("seoul_bikes.csv", (8760, 14), "Rented Bike Count", 6_172_314),
        ("mexico_budget.csv", (114, 8), "Gasto total 2011", 7_867_583.7),
        ("nhs_admissions.csv", (327, 19), "Part_II_patients", 27_872),
        ("pollster_ratings.csv", (453, 23), "# of Polls", 9_559),
        ("polls_2024.csv", (1700, 18), "2024_pollster_rating", 2_811.42),
        ("giss_temperature.csv", (141, 19), "Jan", 6.73),
        ("giss_temperature_2012.csv", (133, 19), "Jan", -331),
        ("va_education_2009.csv", (52, 9), "TOTAL", 506_914),
        ("va_education_2010.csv", (53, 9), "TOTAL", 800_074),
        ("airedale_spending.csv", (53, 8), "Amount", 1_438_056.25),
        ("imdb_movies.csv", (100, 44), "ratingCount", 14_592_800),
        ("auto-mpg.data", (398, 9), "4", 40_952),
        ("auto_imports.csv", (201, 26), "26", 2_654_633),
        ("abalone.csv", (4177, 9), "9", 41_493),
    ],
)
def test_real_awkward_files(name, shape, column, total):
    if not (path := DATA / "awkward" / name).exists():
        pytest.skip(f"{name} is not in {DATA}; set DENSELET_DATA to its folder")
    frame = read_table(path)
    assert frame.shape == shape
    assert frame[column].sum() == pytest.approx(total, rel=1e-12)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("latin-1"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", ",\n\n"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        "Prices\n,,\n" + CLEAN + ",,\nSource: shops, mostly\n",
        CLEAN + "Total,1198.25,\n",
        CLEAN + "city,price,day\n",
        CLEAN.replace("day\n", "day\n,EUR,-\n"),
        f"```csv\n{CLEAN}```\n",
    ],
)
def test_awkward_spellings_read_as_the_clean_file(file, content):
    clean = read(file(CLEAN))
    assert clean.frame["price"][0] == 1200.5
    for columns in (None, clean.columns):
        pd.testing.assert_frame_equal(read_table(file(content), columns=columns), clean.frame)


def test_every_format_gives_the_same_frame(file, tmp_path):
    clean, plain = read_table(file(CLEAN)), pd.read_csv(file(CLEAN), parse_dates=["day"])
    plain.to_parquet(tmp_path / "t.parquet")
    plain.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    plain.to_json(tmp_path / "t.jsonl", orient="records", lines=True, date_format="iso")
    file(gzip.compress(CLEAN.encode()), "t.csv.gz")
    for suffix in ("parquet", "xlsx", "jsonl", "csv.gz"):
        pd.testing.assert_frame_equal(read_table(tmp_path / f"t.{suffix}"), clean)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "empty"),
        ("a,b\n", "t.csv", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "t.csv", "Line 3 has 3 cells"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "t.csv", "Line 3 .*--pad-rows"),
        ("a,b\n1,2\noops\n6,7\n", "t.csv", "Line 3 has 1 cell"),
        ('a,b\n1,x\n2,"y\n3,z\n', "t.csv", "Line 3 has a quote"),
        ("a\n1,5\n2,5\n3,5\n", "t.csv", "--separator"),
        ("a;b\n1.234;x\n2.345;y\n", "t.csv", "--decimal"),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "t.csv", "--day-first"),
        ("a,b\n" + "".join(f"24-03-{day:02},x\n" for day in range(1, 32)), "t.csv", "year first"),
        pytest.param("a,b\n1," + "x" * 200_000, "t.csv", "131,072", id="long cell"),
        pytest.param("a," * 30_000, "t.csv", "20,000 columns", id="wide"),
        ('{"a": 1}\n[2]\n', "t.jsonl", "line 2"),
        ("", "t.jsonl", "no rows"),
        ("a,b\n", "t.parquet", "Cannot read"),
        ("a,b\n", "t.xlsx", "Cannot read"),
        pytest.param(gzip.compress(CLEAN.encode())[:-9], "t.csv.gz", "Cannot read", id="cut"),
    ],
)
def test_bad_files_get_one_line(file, content, name, message):
    with pytest.raises(ValueError, match=message) as caught:
        read(file(content, name))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a,A,a\n1,2,3\n", {}, {"a": [1], "A": [2], "a.1": [3]}),
        ("0,1\n5,6\n7,8\n", {}, {"0": [5, 7], "1": [6, 8]}),
        ("x,5\ny,6\n", {}, {"1": ["x", "y"], "2": [5, 6]}),
        ("a\n1\n\n2\n", {}, {"a": [1, -1, 2]}),
        ("a,b\nx,1\ny,2\nz,\n", {}, {"a": ["x", "y", "z"], "b": [1, 2, -1]}),
        ("a,b\n1,2\n3\n4,5\n", {"pad_rows": True}, {"a": [1, 3, 4], "b": [2, -1, 5]}),
        (
            "a;b\n1.234;-200\n2;3\n",
            {"decimal": ",", "missing": "-200"},
            {"a": [1234, 2], "b": [-1, 3]},
        ),
        ("a;b\n1.234;0,5\n", {}, {"a": [1234], "b": [0.5]}),
        ("p,q\na,b\n1,2\n", {"skip_rows": 1}, {"a": [1], "b": [2]}),
    ],
)
def test_layouts_and_options(file, content, options, expected):
    frame = read_table(file(content), **options).astype(object)
    assert frame.where(frame.notna(), -1).to_dict("list") == expected


def test_a_schema_is_followed_and_cells_are_kept_as_written(file):
    trained = read(file("n;day;code;ok\n1,5;13/01/2024;007;Yes\n2,5;14/01/2024;12;No\n"))
    new = file("ok,code,day,n\nyes ,12,01/02/2024,1.234\n")
    table = read(new, columns=trained.columns, as_written=["ok"])
    assert table.frame.iloc[0].tolist() == [True, "12", pd.Timestamp("2024-02-01"), 1.234]
    assert table.written["ok"].tolist() == ["yes "]
    assert len(read(file("n,ok\n1,no\n,\n2,no\n"), columns=trained.columns).frame) == 3


def test_chunks_add_up_to_the_file(file, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 5000)
    random = np.random.default_rng(0)
    notes = random.choice(["ñ", 'b,"c"', "d\ne"], 3000, p=[0.9, 0.098, 0.002])
    frame = pd.DataFrame({"x": random.normal(size=3000), "note": notes})
    path = file(frame.to_csv(index=False) + "Source: made up\n")
    chunks = list(read_chunks(path, rows_per_chunk=700, as_written=["note"]))
    assert [len(chunk.frame) for chunk in chunks] == [700] * 4 + [200]
    pd.testing.assert_series_equal(pd.concat(chunk.frame["x"] for chunk in chunks), frame["x"])
    assert pd.concat(chunk.written["note"] for chunk in chunks).tolist() == list(notes)
    assert chunks[-1].notes == ["Skipped a footer: 'Source: made up'."]


def test_a_later_chunk_names_its_row_in_the_file(file):
    path = file("x,y\n" + "1,2\n3,4\n" * 5 + "oops,2\n")
    with pytest.raises(ValueError, match="row 11 has 'oops'"):
        list(read_chunks(path, ReadOptions(), None, 4))


def test_utf8_of_mixed_scripts_is_not_taken_for_latin1(file):
    assert set(read_table(file("a,b\n" + "1,é\n2,日本語\n" * 500))["b"]) == {"é", "日本語"}


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1250", "Łódź Kraków Gdańsk Wrocław Poznań"),
        ("cp1250", "Plzeň Ústí Děčín Třebíč Přerov"),
        ("cp1251", "Москва Казань Самара Пермь"),
        ("gbk", "北京 上海 广州 深圳 成都"),
        ("mac-roman", "Köln München Düsseldorf Nürnberg Gießen"),
        ("shift-jis", "東京 大阪 さいたま 横浜 つくば"),
        ("cp949", "서울 부산 인천 대구"),
        *(("cp1252", c) for c in ["Peña", "Sète", "Tromsø Århus", "Forlì", "Nîmes", "m² °C"]),
    ],
)
@pytest.mark.parametrize("repeats", [1, 50])
def test_code_pages_are_told_apart(file, encoding, cities, repeats):
    names = cities.split() * repeats
    text = "city,price\n" + "".join(f"{name},{i % 7}.5\n" for i, name in enumerate(names))
    table = read(file(text.encode(encoding)), as_written=["city"])
    assert table.written["city"].tolist() == names


def test_an_accent_past_the_first_block_is_utf8_or_refused(file, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 10_000)
    text = "a,b\n" + "1,Pena\n" * 3000 + "2,Peña\n"
    assert read_table(file(text))["b"].iloc[-1] == "Peña"
    with pytest.raises(ValueError, match="--encoding"):
        read_table(file(text.encode("latin-1")))


def test_quoted_line_ends_may_straddle_arrows_blocks(file, monkeypatch):
    monkeypatch.setattr(delimited, "_ARROW_BLOCK", 25)
    assert read_table(file("a,b\n" + '1,"x\n2,y"\n' * 50)).shape == (50, 2)
