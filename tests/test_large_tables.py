"""Tables larger than memory, with memory shrunk to a thousand rows."""

import errno
import io
import json
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import denselet
from denselet.cli import app
from denselet.table import large, workflow
from denselet.table.reading import read_sample, sampling, tables
from denselet.table.scores import Predictions, score
from denselet.table.spill import Spill
from denselet.table.tally import Tally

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
    assert len(table.frame) + table.unseen_rows == ROWS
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
    predictions = Predictions.of(denselet.load("sales-model/model.denselet"), known)
    with joblib.parallel_config("threading", n_jobs=2):
        tested = ask("evaluate sales-model parts --report tested.html")
        ask("predict sales-model parts --out spread.csv --keep line")
    assert tested["rows"] == {"test": ROWS - 2, "dropped": 2}
    assert tested["test"] == pytest.approx(score(known["sold"], predictions), abs=1e-3)

    assert ask("predict sales-model parts --out out.csv --keep line")["rows"] == ROWS
    written = pd.read_csv("out.csv")
    assert written["line"].tolist() == list(range(ROWS))
    assert written["prediction"][known.index].tolist() == predictions.values.tolist()
    assert written.equals(pd.read_csv("spread.csv"))


@pytest.mark.parametrize(("role", "column"), [("group", "shop"), ("time", "day")])
def test_groups_and_times_stay_apart(monkeypatch, sales, role, column):
    chunks, original = [], large.LargeTable._chunks

    def watched(*arguments):
        chunks.extend(original(*arguments))
        return chunks

    monkeypatch.setattr(large.LargeTable, "_chunks", watched)
    model = {"preset": "fast", "epochs": 8}
    run = workflow.train(workflow.Settings(Path("parts"), "price", model=model, **{role: column}))
    fitted, judged = (
        set(pd.concat([c.features[column][c.validates == side] for c in chunks]))
        for side in (False, True)
    )
    tested = sales[column][~sales[column].isin(fitted | judged)]
    assert judged
    assert not fitted & judged
    assert run.summary()["rows"]["test"] == len(tested)
    assert role == "group" or max(fitted) < min(judged) <= max(judged) < tested.min()
    assert run.summary()["test"]["r2"] > 0.9


def test_weights_count_in_every_row(sales):
    flipped = np.arange(ROWS) % 3 > 0
    sales["sold"] = (sales["size"] > 0) ^ flipped
    sales.assign(trust=np.where(flipped, 0.01, 1)).to_parquet("noisy.pq")
    sales[~flipped].to_parquet("clean.pq")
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


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_scratch_goes_on_ctrl_c_and_on_a_full_disk(monkeypatch, tmp_path, fault):
    class Failing(io.FileIO):
        def write(self, data):
            raise fault

    def failing(real=tempfile.TemporaryFile, **options):
        opened.append(real(**options))
        return Failing(opened[-1].fileno(), "r+", closefd=False)

    opened = []
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "TemporaryFile", failing)
    before = set(tmp_path.iterdir())
    result = invoke(f"train sales.csv --target sold {QUICK}")
    assert result.exit_code == (1 if isinstance(fault, OSError) else 130)
    assert isinstance(fault, KeyboardInterrupt) or result.stderr.count("\n") == 1
    assert isinstance(fault, KeyboardInterrupt) or "TMPDIR" in result.stderr
    assert set(tmp_path.iterdir()) == before
    for file in opened:
        file.close()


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
def test_tallies_add_up_to_scikit_learns_scores(classes):
    rng = np.random.default_rng(0)
    if classes:
        truth = pd.Series(rng.choice([*classes, "new"], 900))
        chances = pd.DataFrame(rng.dirichlet([1] * len(classes), 900), columns=classes)
        values = chances.idxmax(axis=1).to_numpy()
    else:
        truth, chances = pd.Series(1e9 + rng.normal(size=900)), None
        values = truth.to_numpy() + rng.normal(size=900)
    known, total = truth[:100], Tally()
    for rows in (slice(200), slice(200, None)):
        part, predictions = Tally(), Predictions(values[rows], classes and chances[rows])
        part.add(truth[rows], predictions, 0 if classes else known.mean())
        total.merge(part)
    blind = Predictions(values, chances).trivial(known)
    scores, baseline = total.of_classes(blind) if classes else total.of_numbers()
    assert scores == pytest.approx(score(truth, Predictions(values, chances)), abs=1e-4)
    assert baseline == pytest.approx(score(truth, blind), abs=1e-4)


def test_a_report_counts_all_the_training_rows_and_folds_use_the_sample():
    summary = ask("train sales.csv --target price --preset fast --epochs 2 --cv 2")
    rows, page = summary["rows"]["train"], Path("sales-model/report.html").read_text("utf-8")
    assert summary["cv"]["rows"] < 1000 < rows
    assert all(f"{words} {rows:,}" in page for words in ("Trained on", "trained on", ">all"))


def test_a_search_uses_the_sample_and_is_tested_on_all_rows():
    summary = ask(f"tune sales.csv --target price --time-limit 1 {QUICK}")
    assert summary["search"]["trials"]
    assert summary["rows"]["train"] < 1000 < summary["rows"]["test"]
