"""Ctrl-C ends a command quietly, even in the middle of an import."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# Like some libraries, this turns an interrupted import into another error.
SITE = """
import os, signal, sys

class Finder:
    def find_spec(name, *_):
        if name == os.environ["INTERRUPTED"]:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("interrupted")

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder)
"""


@pytest.fixture
def python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(SITE)
    Path("site/denselet").write_text("from denselet.cli import app\napp()")
    Path("t.csv").write_text("x,y\n" + "".join(f"{i % 7},{i / 3}\n" for i in range(50)))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)

    def run(line, interrupted=""):
        monkeypatch.setenv("INTERRUPTED", interrupted)
        return subprocess.run([sys.executable, *line.split()], capture_output=True, text=True)

    return run


@pytest.mark.parametrize("start", ["-m denselet", "site/denselet"])
@pytest.mark.parametrize("module", ["lazy_loader", "typer", "numpy", "pyarrow"])
def test_during_an_import(python, start, module):
    done = python(f"{start} train t.csv --target y", module)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")
    assert not list(Path().glob("*/model.denselet"))


@pytest.mark.parametrize("start", ["", "-m denselet run"])
def test_a_script_keeps_its_keyboard_interrupt(python, start):
    script = "import denselet, signal\nprint(signal.getsignal(2) is signal.default_int_handler)"
    Path("script.py").write_text(script)
    assert python(f"{start} script.py").stdout == "True\n"
