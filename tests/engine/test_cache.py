import os
import subprocess
import sys

import pytest

from denselet import ops
from denselet.engine.cpu import cache, jit


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Use an empty cache, and list the compiles that happen."""
    monkeypatch.setenv("DENSELET_CACHE_DIR", str(tmp_path))
    seen, real = [], jit.compile_object
    monkeypatch.setattr(jit, "compile_object", lambda *args: seen.append(args) or real(*args))
    return seen


def as_a_new_process(factor=3):
    cache._loaded.clear()
    assert (ops.add([1, 2], [3, 4]) * factor).numpy().tolist() == [4 * factor, 6 * factor]


def test_code_is_compiled_once(compiles):
    as_a_new_process()
    as_a_new_process()
    assert len(compiles) == 1


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-99], lambda b: b[:300] + bytes(50) + b[350:] + b"!"]
)
def test_a_damaged_file_is_replaced(compiles, damage):
    as_a_new_process()
    (file,) = cache._folder().iterdir()
    file.write_bytes(damage(file.read_bytes()))
    as_a_new_process()
    as_a_new_process()
    assert len(compiles) == 2


def test_another_programs_file_is_not_trusted(compiles):
    as_a_new_process(3)
    as_a_new_process(5)
    first, second = cache._folder().iterdir()
    second.write_bytes(first.read_bytes())
    as_a_new_process(3)
    as_a_new_process(5)
    assert len(compiles) == 3


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="Needs Unix permissions.")
def test_a_folder_that_others_can_write_to_is_not_used(compiles):
    as_a_new_process()
    cache._folder().chmod(0o777)
    as_a_new_process()
    assert len(compiles) == 2


def test_a_folder_that_cannot_be_made_only_costs_a_compile(compiles, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DENSELET_CACHE_DIR", str(tmp_path / "file" / "cache"))
    as_a_new_process()
    assert len(compiles) == 1


def test_the_size_is_bounded(compiles, monkeypatch):
    monkeypatch.setattr(cache, "MAX_DISK_BYTES", 5000)
    for factor in range(2, 12):
        as_a_new_process(factor)
    assert 0 < sum(file.stat().st_size for file in cache._folder().iterdir()) <= 5000


def test_processes_can_fill_it_at_once(compiles):
    code = "from denselet import ops; print(sum(int(ops.multiply([2], n)) for n in range(20)))"
    runs = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in range(4)
    ]
    assert [int(run.communicate()[0]) for run in runs] == [380] * 4
