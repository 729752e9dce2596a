"""A small workbook or Parquet file that stands for gigabytes is refused, in little memory."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from denselet import read_table

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps memory.")

CAPPED = """
import resource, sys
from denselet.cli import app

resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**29, 3 * 2**29))
app(["inspect", sys.argv[1]])
"""


def refusal(path):
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def copies(count, length):
    """The long text comes late, so that the first rows give no warning."""
    return pa.DictionaryArray.from_arrays(np.int32(np.arange(count) > 99), ["a", "x" * length])


@pytest.mark.parametrize("cells", ["far apart", "repeated"])
def test_workbooks(tmp_path, cells):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x" * 32_000] * (100_000 if cells == "repeated" else 1))
        if cells == "far apart":
            sheet.write(999_999, 98, 1)
    assert "may take 512 MiB" in refusal(path)


@pytest.mark.parametrize(
    ("column", "store_schema"),
    [
        (copies(100_000, 10**6), False),
        (copies(100_000, 10**6), True),
        (pa.ListArray.from_arrays([0, 100_000], copies(100_000, 10**6)), False),
    ],
    ids=["text", "categories", "list"],
)
def test_parquet_files(tmp_path, column, store_schema):
    pq.write_table(pa.table({"a": column}), tmp_path / "t.parquet", store_schema=store_schema)
    assert "512 times its size" in refusal(tmp_path / "t.parquet")


def test_one_long_text_among_many_short_ones_is_read(tmp_path):
    cells = ["a"] * 50_000 + ["x" * 100_000]
    pq.write_table(pa.table({"a": cells}), tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet")["a"].tolist() == cells
