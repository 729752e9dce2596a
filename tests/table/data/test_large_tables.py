"""Tables larger than memory, with memory shrunk to a thousand rows."""

import errno
import json
import tempfile
from pathlib import Path
from unittest.mock import Mock

import joblib
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import denselet
from denselet.cli import app
from denselet.table.fitting import examples
from denselet.table.fitting.spill import Spill
from denselet.table.heads import Classes, Numbers, Predictions
from denselet.table.heads.scores import finished
from denselet.table.reading import read_sample, sampling, tables

ROWS = 6000
QUICK = "--preset fast --epochs 4 --no-report"


def invoke(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def ask(line):
    result = invoke(f"{line} --json")
    assert result.exit_code == 0, result.output
    assert not result.stderr
    return json.loads(result.stdout)


@pytest.fixture(autouse=True)
def sales(tmp_path, monkeypatch):
    """Sorted by its target, with a column that starts empty and a class of three rows."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sampling, "MOST_ROWS", 1000)
    monkeypatch.setattr(tables, "_CELLS_PER_CHUNK", 7000)
    rng = np.random.default_rng(0)
    size = np.sort(rng.normal(size=ROWS)).round(4)
    frame = pd.DataFrame(
        {
            "line": np.arange(ROWS),
            "size": size,
            "late": np.where(np.arange(ROWS) < 1500, np.nan, rng.normal(size=ROWS).round(2)),
            "shop": rng.choice([f"s{i}" for i in range(40)], ROWS),
            "day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(200, size=ROWS), "D"),
            "price": 3 * size + rng.normal(size=ROWS) / 10,
            "sold": np.where(size > 0, "yes", "no"),
        }
    )
    frame.loc[[10, 3000, 5000], "sold"] = "stolen"
    frame.loc[[7, 4000], "sold"] = None
    frame.to_csv("sales.csv", index=False)
    Path("parts").mkdir()
    frame[:2500].to_csv("parts/2.csv", index=False)
    frame[2500:].iloc[:, ::-1].to_parquet("parts/10.parquet")
    Path("parts/_SUCCESS").touch()
    return frame


@pytest.mark.parametrize("path", ["sales.csv", "parts", "parts/[0-9]*"])
def test_a_sample_is_uniform_and_misses_no_type_or_class(sales, path):
    table = read_sample(path, target="sold")
    kinds = {column.name: column.kind for column in table.columns}
    assert (kinds["late"], kinds["day"], kinds["sold"]) == ("number", "date", "category")
    assert kinds["line"] == "id" or path != "sales.csv"
    assert sum(table.lengths) == ROWS
    assert np.histogram(table.frame.index, 4)[0] == pytest.approx([250] * 4, abs=45)
    assert (table.frame["sold"] == "stolen").sum() == 3
    assert table.frame["size"].equals(sales["size"][table.frame.index])
    assert ask(f"inspect {path}")["rows"] == ROWS


def test_a_sorted_table_is_trained_scored_and_predicted_whole(sales):
    trained = ask("train sales.csv --target sold --drop price --epochs 8 --preset fast")
    assert sum(trained["rows"].values()) == ROWS
    assert trained["rows"]["dropped"] == 2
    assert trained["rows"]["test"] == pytest.approx(ROWS / 5, rel=0.15)
    assert trained["classes"] == ["no", "stolen", "yes"]
    assert trained["test"]["accuracy"] > 0.95
    assert "rest on a sample" in Path("sales-model/report.html").read_text()

    known = sales.dropna(subset="sold")
    model = denselet.load("sales-model/model.denselet").model_
    predictions = model.predictions(known)
    with joblib.parallel_config("threading", n_jobs=2):
        tested = ask("evaluate sales-model parts --report tested.html")
        ask("predict sales-model parts --out spread.csv --keep line")
    assert tested["rows"] == {"test": ROWS - 2, "dropped": 2}
    assert tested["test"] == pytest.approx(model.head.score(known["sold"], predictions), abs=1e-3)

    assert ask("predict sales-model parts --out out.csv --keep line")["rows"] == ROWS
    written = pd.read_csv("out.csv")
    assert written["line"].tolist() == list(range(ROWS))
    assert written["prediction"][known.index].tolist() == predictions.values.tolist()
    assert written.equals(pd.read_csv("spread.csv"))


@pytest.mark.parametrize(("role", "column"), [("group", "shop"), ("time", "day")])
def test_groups_and_times_stay_apart(monkeypatch, sales, role, column):
    chunks, original = [], examples._validation

    def watched(*arguments):
        rule, share = original(*arguments)

        def validates(rows):
            chunks.append((getattr(rows, f"{role}s"), rule(rows)))
            return rule(rows)

        return validates, share

    monkeypatch.setattr(examples, "_validation", watched)
    run = denselet.train("parts", "price", preset="fast", epochs=8, report=False, **{role: column})
    fitted, judged = (
        set(pd.concat([keys[held == side] for keys, held in chunks])) for side in (False, True)
    )
    tested = sales[column][~sales[column].isin(fitted | judged)]
    assert judged
    assert not fitted & judged
    assert run.metrics["rows"]["test"] == len(tested)
    assert role == "group" or max(judged) < max(fitted) < tested.min()
    assert run.metrics["test"]["r2"] > 0.9


def test_weights_count_in_every_row(sales):
    flipped = np.arange(ROWS) % 3 > 0
    sales["sold"] = (sales["size"] > 0) ^ flipped
    sales.assign(trust=np.where(flipped, 0.01, 1)).to_parquet("noisy.pq")
    sales[~flipped].assign(late=0.123).to_parquet("clean.pq")
    options = "--weight trust --class-weight balanced --test clean.pq --time-limit 60"
    assert ask(f"train noisy.pq --target sold {options} {QUICK}")["test"]["accuracy"] > 0.9


def test_rows_that_are_no_data_are_skipped_in_every_pass(sales):
    lines = sales.to_csv(index=False).splitlines()
    Path("gappy.csv").write_text("\n".join([*lines[:900], ",,,,,,", *lines[900:], ",,,,,,"]))
    assert sum(ask(f"train gappy.csv --target price {QUICK}")["rows"].values()) == ROWS


def test_files_with_other_columns_are_refused(sales):
    sales.drop(columns="late").to_csv("parts/3.csv", index=False)
    result = invoke("train parts --target sold")
    assert result.exit_code == 1
    assert "3.csv" in result.stderr
    assert "'late'" in result.stderr


@pytest.mark.parametrize("fault", [None, KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_the_scratch_file_is_closed_however_training_ends(monkeypatch, tmp_path, fault):
    def watched(real=tempfile.TemporaryFile, **options):
        opened.append(file := real(**options))
        return Mock(wraps=file, write=Mock(wraps=file.write, side_effect=fault))

    opened = []  # Holding the files keeps the garbage collector from hiding a leak.
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "TemporaryFile", watched)
    result = invoke(f"train sales.csv --target sold {QUICK}")
    assert result.exit_code == {type(None): 0, OSError: 1, KeyboardInterrupt: 130}[type(fault)]
    assert ("TMPDIR" in result.stderr) == isinstance(fault, OSError)
    assert {file.closed for file in opened} == {True}
    assert not list(scratch.iterdir())


def test_a_partitioned_table_is_trained_on_with_its_folders_as_a_column(sales):
    year = np.arange(ROWS) % 3 + 2022
    sales.assign(year=year, price=year - 2023.5)[["size", "year", "price"]].to_parquet(
        "years", partition_cols=["year"]
    )
    summary = ask(f"train years --target price {QUICK} --epochs 10")
    assert (summary["features"], summary["test"]["r2"] > 0.99) == (["size", "year"], True)


def test_a_spill_gives_every_row_once_a_round_and_mixes_them():
    spill = Spill(np.dtype([("row", "i8")]), rows_per_bucket=500, seed=0)
    for rows in np.split(np.arange(5000), [3, 3, 1200, 4000]):
        spill.append(rows.view(spill.record))
    blocks = spill.shuffled(batch_size=50, seed=0)
    for _ in range(2):
        round_ = [next(blocks)["row"] for _ in range(10)]
        assert sorted(np.concatenate(round_)) == list(range(5000))
        assert [rows.mean() for rows in round_] == pytest.approx([2500] * 10, abs=200)
    spill.close()


@pytest.mark.parametrize("classes", [None, ["a", "b"], ["a", "b", "c"]])
def test_the_sums_of_chunks_give_the_scores_of_all_rows(classes):
    rng = np.random.default_rng(0)
    if classes:
        truth = pd.Series(rng.choice([*classes, "new"], 900))
        chances = pd.DataFrame(rng.dirichlet([1] * len(classes), 900), columns=classes)
        values = chances.idxmax(axis=1).to_numpy()
    else:
        truth, chances = pd.Series(1e9 + rng.normal(size=900)), None
        values = truth.to_numpy() + rng.normal(size=900)
    head = Classes(classes) if classes else Numbers(0, 1, None)
    first, second = (
        head.totals(truth[rows], Predictions(values[rows], classes and chances[rows]), truth[:100])
        for rows in (slice(200), slice(200, None))
    )
    scores = finished(head.scores, {name: first[name] + second[name] for name in first})
    assert scores == pytest.approx(head.score(truth, Predictions(values, chances)), abs=1e-4)


def test_a_report_and_folds_count_all_the_training_rows():
    summary = ask("train sales.csv --target price --preset fast --epochs 8 --cv 2")
    rows, page = summary["rows"]["train"], Path("sales-model/report.html").read_text("utf-8")
    assert summary["cv"]["rows"] == rows > 4000
    assert summary["cv"]["mean"]["r2"] > 0.9
    assert all(f"{words} {rows:,}" in page for words in ("Trained on", "trained on", ">all"))


def test_a_search_uses_all_the_rows():
    summary = ask(f"tune sales.csv --target price --time-limit 1 {QUICK}")
    assert summary["search"]["trials"]
    assert summary["rows"]["train"] + summary["rows"]["test"] == ROWS
