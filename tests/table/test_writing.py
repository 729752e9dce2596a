import pandas as pd
import pytest

from denselet.table.writing import write_table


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


def test_a_failure_leaves_the_earlier_file(tmp_path):
    def frames():
        yield pd.DataFrame({"a": [1]})
        raise ValueError("late")

    (path := tmp_path / "t.csv").write_text("earlier")
    with pytest.raises(ValueError, match="late"):
        write_table(frames(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
