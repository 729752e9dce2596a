"""A full disk or a kill during a write leaves the earlier file whole."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import denselet
from denselet._files import replacing
from denselet.cli import app
from denselet.engine.cpu import cache
from denselet.report.page import render
from denselet.table.writing.formats import write_table

resource = pytest.importorskip("resource")

X = np.random.default_rng(0).normal(size=(200, 3))


def network():
    model = denselet.Sequential([denselet.Input((3,)), denselet.layers.Dense(1)])
    model.compile("sgd", "mse")
    return model


def checkpoint(path):
    network().fit(X, X[:, 0], callbacks=[denselet.callbacks.ModelCheckpoint(path)], verbose=0)


def table_model():
    return denselet.TableRegressor(layers=[4], epochs=1).fit(X, X[:, 0])


WRITERS = {
    **dict.fromkeys(("m.keras", "m.h5"), lambda path: network().save(path)),
    **dict.fromkeys(("m.c", "m.onnx"), lambda path: network().export(path)),
    **dict.fromkeys(
        ("p.csv", "p.csv.gz", "p.parquet", "p.xlsx"),
        lambda path: write_table([pd.DataFrame(X)], path),
    ),
    "m.weights.h5": lambda path: network().save_weights(path),
    "checkpoint.keras": checkpoint,
    "m.denselet": lambda path: table_model().save(path),
    "report.html": lambda path: render("Title", "About", []).save(path),
    "drawing.html": lambda path: denselet.utils.plot_model(network(), path),
}


@contextmanager
def room_for(size):
    """Let no file grow past `size` bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)  # The limit would cut a .pyc short.
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


def die_writing(size, write, *arguments):
    """Have the system kill this process in the middle of a file, with no chance to tidy up."""
    cache._write = lambda *_: None  # That would be the first file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    with room_for(size):
        write(*arguments)


def kill_during(write, *arguments, size=100):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", "denselet.cli", "denselet.report.models"])
    child = context.Process(target=die_writing, args=(size, write, *arguments))
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGXFSZ


def write(path):
    WRITERS[path.name](path)


def earlier_file(path):
    """Only an earlier export may be replaced by a C file."""
    path.write_text(text := "/* Exported by Denselet 0.0 */" if path.suffix == ".c" else "earlier")
    return text


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_is_one_line_that_names_the_file(name, tmp_path):
    earlier = earlier_file(path := tmp_path / name)
    with room_for(100), pytest.raises(OSError, match=rf"\A.*File too large: '.*/{name}'\Z"):
        write(path)
    assert contents(tmp_path) == {name: earlier.encode()}


@pytest.mark.parametrize("name", WRITERS)
def test_a_kill_leaves_the_earlier_file_and_the_next_write_tidies_up(name, tmp_path):
    earlier = earlier_file(path := tmp_path / name)
    kill_during(write, path)
    assert path.read_text() == earlier
    assert list(tmp_path.glob(".*")) or name == "p.xlsx"  # A workbook is put together elsewhere.
    write(path)
    assert not list(tmp_path.glob(".*"))


def test_a_living_writer_keeps_its_draft(tmp_path):
    script = """
import sys
from denselet._files import replacing

with replacing(sys.argv[1]) as draft:
    draft.write_text("other")
"""
    with replacing(path := tmp_path / "p.csv") as draft:
        draft.write_text("slow")
        subprocess.run([sys.executable, "-c", script, path], check=True)
        with replacing(path) as quick:
            quick.write_text("quick")
    assert contents(tmp_path) == {"p.csv": b"slow"}


def test_another_machine_keeps_its_draft(tmp_path, monkeypatch):
    kill_during(write, path := tmp_path / "m.keras")
    monkeypatch.setattr("platform.node", lambda: "another")
    write(path)
    assert len(list(tmp_path.glob(".*"))) == 1


def test_a_header_is_not_replaced_without_its_source(tmp_path):
    model = denselet.Sequential([denselet.Input((3,)), denselet.layers.Dense(500)])
    write(path := tmp_path / "m.c")
    earlier = contents(tmp_path)
    with room_for(5000), pytest.raises(OSError, match=r"m\.c"):
        model.export(path)
    assert contents(tmp_path) == earlier


def train(out, seed):
    options = f"--target 0 --layers 4 --epochs 1 --seed {seed} --overwrite --out"
    return CliRunner().invoke(app, ["train", f"{out}.csv", *options.split(), str(out)])


def test_a_run_that_is_cut_short_leaves_a_model_with_its_own_metrics(tmp_path):
    pd.DataFrame(X).to_csv(f"{(out := tmp_path / 'run')}.csv", index=False)
    train(out, seed=0)
    earlier = contents(out)
    for cut in ("metrics.json", "model.denselet"):
        size = len(earlier[cut]) // 2
        with room_for(size):
            result = train(out, seed=1)
        assert (result.exit_code, cut in result.stderr) == (1, True)
        kill_during(train, out, 1, size=size)
        assert contents(out).items() >= earlier.items()

    with room_for(len(earlier["report.html"]) // 2):
        assert "The model is saved" in train(out, seed=1).stderr
    assert contents(out).keys() == {"metrics.json", "model.denselet"}  # No report of the old one.
    assert not contents(out).items() & earlier.items()
    assert denselet.load(out / "model.denselet").random_state == 1


def test_a_name_may_be_as_long_as_the_system_allows(tmp_path):
    network().save(path := tmp_path / f"{'m' * 249}.keras")
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_leaves_whole_rows_in_a_training_log(tmp_path):
    logger = denselet.callbacks.CSVLogger(path := tmp_path / "log.csv")
    logger.on_train_begin()
    logger.on_epoch_end(0, {"loss": 0.5})
    earlier = path.read_bytes()
    with room_for(len(earlier) + 3), pytest.raises(OSError, match=r"log\.csv"):
        logger.on_epoch_end(1, {"loss": 0.25})
    assert path.read_bytes() == earlier


def log_until_killed(path):
    def die(epoch, logs):
        if epoch == 2:
            os.kill(os.getpid(), signal.SIGXFSZ)

    stop = denselet.callbacks.LambdaCallback(on_epoch_begin=die)
    callbacks = [denselet.callbacks.CSVLogger(path), stop]
    network().fit(X, X[:, 0], epochs=5, callbacks=callbacks, verbose=0)


def test_a_kill_leaves_every_finished_epoch_in_a_training_log(tmp_path):
    kill_during(log_until_killed, path := tmp_path / "log.csv", size=10_000)
    assert pd.read_csv(path)["epoch"].tolist() == [0, 1]
