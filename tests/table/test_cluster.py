"""Tasks on real worker processes, which listen on loopback only."""

import json
import os
import signal
import socket
import sys
import time
from collections import Counter
from contextlib import suppress

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from typer.testing import CliRunner

from denselet import TableRegressor
from denselet.cli import app
from denselet.table.cluster import on_cluster, parallel_map


@pytest.fixture(scope="module")
def address():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # None would serve health checks on every interface.
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.normal(size=200), "town": rng.choice(list("pqr"), 200)})
    frame["price"] = frame["size"] ** 2 + rng.normal(size=200)
    frame.to_csv("shop.csv", index=False)
    return frame


def saved(frame, tmp_path, **settings):
    model = TableRegressor(epochs=5, **settings).fit(frame[["size", "town"]], frame["price"])
    model.save(tmp_path / "model.denselet")
    return (tmp_path / "model.denselet").read_bytes()


def invoke(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_the_commands_give_the_local_results(address, frame, tmp_path):
    line = "shop.csv --target price --epochs 5 --no-report --json"
    here = json.loads(invoke(f"train {line} --cv 2 --out here").stdout)
    there = json.loads(invoke(f"train {line} --cv 2 --out there --scheduler {address}").stdout)
    assert here["cv"] == there["cv"]
    models = [(tmp_path / name / "model.denselet").read_bytes() for name in ("here", "there")]
    assert models[0] == models[1]
    tuned = invoke(f"tune {line} --layers 8 --time-limit 4 --scheduler {address}")
    assert json.loads(tuned.stdout)["search"]["trials"]


def test_files_are_predicted_and_scored_as_they_are_locally(address, frame, tmp_path):
    saved(frame, tmp_path, preset="fast")
    for number in range(3):
        frame[number::3].to_csv(f"part{number}.csv", index=False)
    predict = "predict model.denselet part*.csv --keep town --interval 0.5 --out"
    for line in ("evaluate model.denselet part*.csv --json", f"{predict} out.csv"):
        here, written = invoke(line), [path.read_text() for path in tmp_path.glob("out.csv")]
        there = invoke(f"{line} --scheduler {address}")
        assert (there.exit_code, there.stdout) == (0, here.stdout)
        assert written == [path.read_text() for path in tmp_path.glob("out.csv")]
    assert len(pd.read_csv("out.csv")) == len(frame)


def test_joblib_gives_the_local_model(frame, tmp_path):
    here = saved(frame, tmp_path)
    assert parallel_map(lambda *_: os.getpid(), None, [0]) == [os.getpid()]
    with joblib.parallel_config("loky", n_jobs=2):
        assert os.getpid() not in parallel_map(lambda *_: os.getpid(), None, range(2))
        assert saved(frame, tmp_path) == here


def test_data_goes_to_each_worker_once_and_leaves_with_its_owner(address, tmp_path):
    log = tmp_path / "arrivals"

    class Data:
        def __getstate__(self):
            return True

        def __setstate__(self, state):
            with log.open("a") as file:
                print(os.getpid(), file=file)

    def work(data, item):
        time.sleep(0.05)
        return os.getpid()

    with on_cluster(address):
        parallel_map(work, data := Data(), range(2))
        time.sleep(2.5)  # Long enough for Dask to drop copies that it thinks are idle.
        workers = set(parallel_map(work, data, range(4)))
    assert len(workers) == 2
    assert Counter(map(int, log.read_text().split())) == dict.fromkeys(workers, 1)

    def holds_data(dask_worker):
        return any(hasattr(plugin, "shared") for plugin in dask_worker.plugins.values())

    with Client(address) as client:
        assert not all(any(client.run(holds_data).values()) for _ in range(100))


def test_killing_workers_loses_nothing(address, frame, tmp_path):
    class Fatal(tuple):
        """Widths that kill the first two workers to build a network from them."""

        def __iter__(self):
            for victim in ("first", "second") if os.getpid() != parent else ():
                try:
                    (tmp_path / victim).touch(exist_ok=False)
                except FileExistsError:
                    continue
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
            return super().__iter__()

    parent, recipe = os.getpid(), {"widths": Fatal((16, 16))}
    here = saved(frame, tmp_path, recipe=recipe)
    with on_cluster(address):
        assert saved(frame, tmp_path, recipe=recipe) == here
    assert (tmp_path / "second").exists()


def test_a_worker_may_die_while_it_receives_the_data(address, tmp_path):
    def arrive():
        with suppress(FileExistsError):
            (tmp_path / "victim").touch(exist_ok=False)
            os._exit(1)
        return 7

    class Data:
        def __reduce__(self):
            return arrive, ()

    with on_cluster(address):
        assert parallel_map(divmod, Data(), [2, 3]) == [(3, 1), (2, 1)]
    assert (tmp_path / "victim").exists()


def test_a_task_that_kills_every_worker_is_a_plain_error(address):
    with on_cluster(address), pytest.raises(ConnectionError, match="keep dying"):
        parallel_map(lambda *_: os._exit(1), None, [0])


def test_an_error_in_a_task_comes_back(address):
    with on_cluster(address), pytest.raises(ZeroDivisionError):
        parallel_map(divmod, 1, [1, 0])


def test_no_scheduler_or_no_extra_is_one_line(frame, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        line = f"train shop.csv --target price --scheduler 127.0.0.1:{deaf.getsockname()[1]}"
        unreachable = invoke(line)
        monkeypatch.setitem(sys.modules, "distributed", None)
        monkeypatch.delitem(sys.modules, "denselet.table.cluster.dask")
        for result, words in ((unreachable, "No Dask scheduler"), (invoke(line), "distributed")):
            assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
            assert words in result.stderr
