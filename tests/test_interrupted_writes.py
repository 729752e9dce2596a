"""A full disk or a kill during a write leaves the earlier file whole."""

import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import denselet
from denselet.table.writing import write_table

resource = pytest.importorskip("resource")

X = np.random.default_rng(0).normal(size=(200, 3))


def network():
    model = denselet.Sequential([denselet.Input((3,)), denselet.layers.Dense(1)])
    model.compile("sgd", "mse")
    return model


def checkpoint(path):
    network().fit(X, X[:, 0], callbacks=[denselet.callbacks.ModelCheckpoint(path)], verbose=0)


WRITERS = {
    **dict.fromkeys(("m.keras", "m.h5"), lambda path: network().save(path)),
    **dict.fromkeys(("m.c", "m.onnx"), lambda path: network().export(path)),
    **dict.fromkeys(
        ("p.csv", "p.csv.gz", "p.parquet"), lambda path: write_table([pd.DataFrame(X)], path)
    ),
    "m.weights.h5": lambda path: network().save_weights(path),
    "checkpoint.keras": checkpoint,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_is_one_line_that_names_the_file(name, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # The limit would cut a .pyc short.
    (path := tmp_path / name).write_text("earlier")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        with pytest.raises(OSError, match=rf"\A.*File too large: '.*/{name}'\Z"):
            WRITERS[name](path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_kill_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "p.csv").write_text("earlier")
    script = """
import os, sys
from denselet._files import replacing

with replacing(sys.argv[1]) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_text() == "earlier"


def test_a_name_may_be_as_long_as_the_system_allows(tmp_path):
    network().save(path := tmp_path / f"{'m' * 249}.keras")
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_leaves_whole_rows_in_a_training_log(tmp_path):
    logger = denselet.callbacks.CSVLogger(path := tmp_path / "log.csv")
    logger.on_train_begin()
    logger.on_epoch_end(0, {"loss": 0.5})
    earlier, before = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(earlier) + 3, before[1]))
    try:
        with pytest.raises(OSError, match=r"log\.csv"):
            logger.on_epoch_end(1, {"loss": 0.25})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert path.read_bytes() == earlier
