"""A `--no-rows` report holds no value that only one row had."""

import html
import json
import re
from base64 import b64decode
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from denselet.cli import app
from denselet.report.privacy import rare_rows, shareable_statistics, without_cells

ROWS = 301
NUMBERS = [7_000_000, -3_000_000, 37]


def run(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert (result.exit_code, result.stderr) == (0, "")


def numbers_in(node):
    if isinstance(node, dict) and "bdata" in node:
        yield from np.frombuffer(b64decode(node["bdata"]), node["dtype"]).tolist()
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from numbers_in(child)
    elif isinstance(node, int | float):
        yield node


def found_in(path):
    """The planted words in the page, and the planted numbers along its charts' axes."""
    page = Path(path).read_text("utf-8").partition("<main>")[2].partition("<footer>")[0]
    figures = map(json.loads, re.findall('"application/json">(.*?)</script>', page))
    places = set()
    for trace in (trace for figure in figures for trace in figure["data"]):
        xs, ys = (list(numbers_in(trace.get(side))) for side in "xy")
        places.update(compress(xs, ys) if trace["type"] == "bar" else xs)
    text = html.unescape(re.sub(r'"bdata":".*?"', "", page))
    words = re.findall(r"Secret\w*|1931-|7,000,000|3,000,000|918273|>37<", text)
    return {*words, *places.intersection(NUMBERS)}


@pytest.mark.parametrize("target", ["price", "kind", "code"])
def test_planted_values_stay_out(target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "price": [*NUMBERS[:2], *rng.normal(500, 20, ROWS - 2).round(2)],
            "rooms": [37, *rng.permutation([30, 32, 33, 40, 41, 45] * 50)],  # The median.
            "day": ["1931-05-06", *rng.choice(["2024-01-01", "2024-03-05"], ROWS - 1)],
            "town": ["SecretTown", *rng.choice(list("pq"), ROWS - 1)],
            "kind": ["SecretKind", *rng.choice(list("ab"), ROWS - 1)],
            "code": [918273, *rng.choice([1, 2], ROWS - 1)],
        }
    )
    Path("t.csv").write_text(f"Ann's SecretTitle\n\n{frame.to_csv(index=False)}\nSecretFooter\n")
    Path("new.csv").write_text(frame.replace("SecretKind", "SecretNew").to_csv(index=False))
    run(f"train t.csv --target {target} --out m --layers 4 --epochs 1 --no-rows")
    run("evaluate m t.csv --report same.html --no-rows")
    run("evaluate m new.csv --report new.html --no-rows")
    run("inspect t.csv --report table.html --no-rows")
    for path in ("m/report.html", "same.html", "new.html", "table.html"):
        assert not found_in(path), path
    run("inspect t.csv --report rows.html")
    assert found_in("rows.html") >= {"SecretTitle", "SecretFooter", "1931-", "7,000,000", 37}


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        ("Rows dropped for having no price 2: 1,200.", None),
        ("The model's column 'price 2' has 3 gaps.", None),
        ('Skipped a title: "Ann\'s list".', "Skipped a title: …"),
        ("'price 2' has 2 strays: 'n\\'a' (row 7), 'x'.", "'price 2' has 2 strays: …"),
        ("Skipped a total of 1234.5 in row 9.", "Skipped a total of …"),
        ("Left out 2024-01-02.", "Left out …"),
        ("Left out np.int64(918273).", "Left out np.int64(…"),
        ("Classes with under 5 rows: 7, 8.", "Classes with under 5 rows: …"),
    ],
)
def test_a_note_is_cut_at_its_first_cell(note, shown):
    assert without_cells([note], ["price 2"], 2000, rare_classes=[7, 8]) == [shown or note]


def test_charts_lose_only_extremes_and_values_with_a_bar_to_themselves():
    spread = pd.Series(np.arange(1000) / 7)
    assert np.flatnonzero(rare_rows(spread)).tolist() == [0, 1, 2, 3, 996, 997, 998, 999]
    few = pd.Series([*[1] * 9, 2, 3, 3, None, *[4] * 9], dtype="Int64")
    assert few[rare_rows(few)].tolist() == [2]


def test_a_mean_does_not_give_away_the_one_row_that_differs():
    assert shareable_statistics(pd.Series([0] * 99 + [4321])) == ["median"]
    assert shareable_statistics(pd.Series(range(99))) == ["mean", "std"]
