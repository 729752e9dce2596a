"""A run's folder changes as a whole or not at all."""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from denselet.cli import app
from denselet.table.writing.run_folder import METRICS, MODEL, REPORT, RunFolder, model_path

TRAIN = "train t.csv --target y --layers 4 --epochs 1"
PAGE = "<h2>Verdict</h2><footer>Written by Denselet "


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["x", "y"]).to_csv("t.csv")


def invoke(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def write_run(label, names=(MODEL, METRICS, REPORT)):
    folder = RunFolder(Path("m"), REPORT in names, overwrite=True)
    with folder.claimed():
        for name in names:
            folder.draft(name).write_text(PAGE + label)
        folder.commit()


def runs_in(folder):
    return {file.name: file.read_text().removeprefix(PAGE) for file in Path(folder).glob("[!.]*")}


@pytest.mark.parametrize("names", [(MODEL, METRICS, REPORT), (MODEL, METRICS)])
def test_a_kill_at_any_step_leaves_one_run(names, monkeypatch):
    write_run("old")
    Path("m/notes.txt").write_text("mine")
    old, new = runs_in("m"), dict.fromkeys(names, "new") | {"notes.txt": "mine"}
    numbers, states = itertools.count(), []

    def copying_first(step):
        def run(*arguments, **options):
            states.append(shutil.copytree(Path("m"), Path(f"state{next(numbers)}")))
            return step(*arguments, **options)

        return run

    with monkeypatch.context() as patch:
        for step in ("replace", "unlink", "touch"):
            patch.setattr(Path, step, copying_first(getattr(Path, step)))
        write_run("new", names)
    outcomes = []
    for state in states:
        assert set(runs_in(state).values()) in ({"old", "mine"}, {"new", "mine"})
        assert model_path(state).exists()
        outcomes.append([old, new].index(runs_in(state)))
        with RunFolder(state, overwrite=True).claimed():
            pass
        assert not list(state.glob(".*"))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


@pytest.mark.parametrize("option", ["", "--overwrite"])
def test_a_second_run_is_refused_before_it_trains(option, monkeypatch):
    monkeypatch.setattr("denselet.experiment.train_and_test", pytest.fail)
    with RunFolder(Path("m")).claimed():
        for _ in range(2):  # The loser must leave the lock in place.
            result = invoke(f"{TRAIN} --out m {option}")
            assert (result.exit_code, "Another run" in result.stderr) == (1, True)
    assert not Path("m").exists()


def test_only_one_of_two_processes_writes():
    command = [sys.executable, "-m", "denselet", *f"{TRAIN} --out m --no-report".split()]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    results = [("Wrote" in run.communicate()[0], run.returncode) for run in runs]
    assert sorted(results) == [(False, 1), (True, 0)]
    assert sorted(os.listdir("m")) == [METRICS, MODEL]


def test_the_working_directory_keeps_its_other_files():
    Path(REPORT).write_text("mine")
    for option in ("", "--overwrite"):
        assert invoke(f"{TRAIN} --out . --no-report {option}").exit_code == 0
    assert sorted(os.listdir()) == [METRICS, MODEL, REPORT, "t.csv"]
    assert Path(REPORT).read_text() == "mine"


def test_a_report_is_not_left_beside_another_model():
    write_run("old", [REPORT])
    assert "report.html exists" in invoke(f"{TRAIN} --out m --no-report").stderr


def test_a_read_only_model_is_kept():
    write_run("old")
    Path("m", MODEL).chmod(0o444)
    assert "read-only" in invoke(f"{TRAIN} --out m --overwrite").stderr


def test_a_file_that_appears_during_training_costs_nothing():
    with (folder := RunFolder(Path("m"))).claimed():
        folder.draft(MODEL).write_text("new")
        Path("m", METRICS).write_text("mine")
        with pytest.raises(ValueError, match="was saved in"):
            folder.commit()
    assert Path("m", METRICS).read_text() == "mine"
    assert [file.read_text() for file in Path("m").glob("run-*/*")] == ["new"]


def test_ctrl_c_during_the_report_keeps_the_model(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("denselet.table.evaluation.baselines.fit_baselines", interrupt)
    assert invoke(f"{TRAIN} --out m").exit_code == 130
    assert sorted(os.listdir("m")) == [METRICS, MODEL]
