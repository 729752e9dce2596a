"""Commands replace only their own earlier outputs, and write into pipes and devices."""

import io
import json
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import denselet
from denselet.cli import app

WRITERS = {
    "predict m t.csv --out": "o.csv",
    "export m --to onnx --out": "o.onnx",
    "export m --to c --out": "o.c",
    "inspect t.csv --report": "o.html",
    "evaluate m t.csv --report": "o.html",
}
posix = pytest.mark.skipif(os.name != "posix", reason="It needs pipes and devices with paths.")


def run(line, exit_code=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def refusal(line):
    before = {file: file.read_bytes() for file in Path().rglob("*.*")}
    message = run(line, exit_code=1).stderr
    assert {file: file.read_bytes() for file in Path().rglob("*.*")} == before
    return message


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, x = tmp_path_factory.mktemp("trained"), np.random.default_rng(0).normal(size=60)
    frame = pd.DataFrame({"id": range(60), "x": x, "y": 2 * x, "up": x > 0})
    frame.to_csv(folder / "t.csv", index=False)
    for name, target in {"m": "y", "classes": "up"}.items():
        options = f"--target {target} --features x --layers 4 --epochs 1 --no-report"
        run(f"train {folder}/t.csv {options} --out {folder}/{name}")
    return folder


@pytest.fixture(autouse=True)
def _copy(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "work"))


@pytest.mark.parametrize(("command", "name"), WRITERS.items())
def test_only_an_earlier_output_is_replaced_unasked(command, name):
    Path(name).write_text("mine")
    assert "--overwrite" in refusal(f"{command} {name}")
    run(f"{command} {name} --overwrite")
    run(f"{command} {name}")
    assert Path(name).read_bytes() != b"mine"
    Path(name).chmod(0o444)
    assert "read-only" in refusal(f"{command} {name} --overwrite")


def test_inputs_are_never_replaced():
    assert "input" in refusal("predict m t.csv --out t.csv --overwrite")
    assert "input" in refusal("predict m *.csv --out t.csv --overwrite")
    assert "input" in refusal("export m --to onnx --out m/model.denselet --overwrite")


def test_an_export_spares_headers_tables_and_other_formats():
    Path("prices.h").write_text("/* Mine. */")
    assert "prices.h exists" in refusal("export m --out prices.c")
    assert "t.csv exists" in refusal("export m --to onnx --out t.csv")
    run("export m --out o.c")
    assert "o.c exists" in refusal("export m --to onnx --out o.c")
    model = denselet.load("m/model.denselet")
    for path, format in [("prices.c", None), ("prices", "c"), ("t.csv", "onnx")]:
        with pytest.raises(ValueError, match="not plainly"):
            model.export(path, format)
    assert not Path("prices.c").exists()


@pytest.mark.parametrize("name", ["p.csv", "p.tsv", "p.tsv.gz", "p.parquet", "p.xlsx"])
def test_predictions_are_known_whatever_their_options(name):
    for options in ("m --keep id", "classes --explain", "m --interval 0.5 --explain --keep x"):
        run(f"predict {options} t.csv --out {name}")
    assert "Wrote 60" in run(f"predict m t.csv --keep x --out {name}").stdout


@pytest.mark.parametrize(
    "text",
    [
        "id,x,prediction\n1,0.5,0.25\n",
        "id,prediction\n1,yes\n",
        "prediction,note\n0.5,call back\n",
        "note,prediction\ncall back,0.5\n",
        "prediction,probability_a,probability_b,note\na,0.5,0.5,call back\n",
    ],
)
def test_other_tables_with_a_prediction_column_are_kept(text):
    Path("p.csv").write_text(text)
    assert "not plainly" in refusal("predict m t.csv --keep id --out p.csv")


@posix
@pytest.mark.parametrize(
    ("command", "name"), [*WRITERS.items(), ("predict m t.csv --out", "o.parquet")]
)
def test_a_pipe_is_written_into(command, name):
    os.mkfifo(name)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path(name).read_bytes)
        with open(name, "wb"):  # The reader ends even if the command fails.
            run(f"{command} {name}")
    assert Path(name).is_fifo()
    assert len(received.result()) > 500
    if name == "o.parquet":
        assert len(pd.read_parquet(io.BytesIO(received.result()))) == 60


@posix
@pytest.mark.parametrize("command", list(WRITERS)[:4])
def test_a_device_is_written_into(command):
    try:
        os.mknod("null", stat.S_IFCHR | 0o666, os.stat(os.devnull).st_rdev)
        Path("null").write_bytes(b"")
    except PermissionError:
        pytest.skip("This user cannot make a device.")
    run(f"{command} null")
    assert [file.is_char_device() for file in Path().glob("null*")] == [True]


def test_a_dash_is_standard_output():
    run("predict m t.csv --out p.csv")
    result = run("predict m t.csv --out - --json")
    assert result.stdout == Path("p.csv").read_text()
    assert json.loads(result.stderr)["rows"] == 60
    assert run("inspect t.csv --report -").stdout.rstrip().endswith("</html>")
    source = run("export m --to c --out -").stdout
    assert ("#ifndef DENSELET_MODEL_H" in source, '#include "' in source) == (True, False)
    assert "needs a folder" in refusal("train t.csv --target y --out -")
    assert not list(Path().glob("-*"))


def test_a_closed_standard_output_is_refused(capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert app(["predict", "m", "t.csv", "--out", "-"], standalone_mode=False) == 1
    assert "Standard output is closed" in capsys.readouterr().err


@posix
def test_a_name_for_standard_output_appends_where_it_leads():
    Path("log").write_text("before\n")
    command = [sys.executable, "-m", "denselet", "predict", "m", "t.csv", "--out", "/dev/fd/1"]
    with open("log", "a") as log:
        done = subprocess.run(command, stdout=log, stderr=subprocess.PIPE, text=True)
    lines = Path("log").read_text().splitlines()
    assert (lines[:2], len(lines), "Wrote" in done.stderr) == (
        ["before", "prediction,out_of_range"],
        62,
        True,
    )
