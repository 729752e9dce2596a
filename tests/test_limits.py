"""Input past a limit in docs/limits.md is refused, with little memory to spare."""

import bisect
import gzip
import io
import json
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import denselet
from denselet import layers, ops
from denselet.core import budget
from denselet.saving import archive, hdf5, legacy, model_from_bytes, model_from_json

resource = pytest.importorskip("resource")


@pytest.fixture(autouse=True)
def capped():
    """Allow 2 GB more than the process has now, so that a late refusal is a `MemoryError`."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    with suppress(FileNotFoundError):  # Only Linux tells.
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**31, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def part(kind, **config):
    return {"module": "keras.layers", "class_name": kind, "config": config}


def stack(shape, *parts):
    start = [part("InputLayer", batch_shape=[None, *shape])] if shape else []
    return part("Sequential", layers=[*start, *parts])


def tensor(name):
    return {"class_name": "__keras_tensor__", "config": {"keras_history": [name, 0, 0]}}


def graph(kind, *args, module="keras.src.ops.numpy", **config):
    """One op, which may use the inputs "column" and "row"."""
    shapes = {"column": [None, 60_000, 1], "row": [None, 1, 60_000]}
    inputs = [
        part("InputLayer", batch_shape=shape) | {"name": name, "inbound_nodes": []}
        for name, shape in shapes.items()
    ]
    op = {"module": module, "name": "op", "inbound_nodes": [{"args": args, "kwargs": {}}]}
    ends = {"input_layers": [[name, 0, 0] for name in shapes], "output_layers": ["op", 0, 0]}
    return part("Functional", layers=[*inputs, part(kind, **config) | op], **ends)


def doubling(depth):
    """Each model holds the one before it twice, so that a few lines make 2**depth layers."""
    inner = part("Identity") | {"shared_object_id": depth + 1}
    for level in range(depth):
        again = {"class_name": "Sequential", "shared_object_id": inner["shared_object_id"]}
        halves = (stack(None, inner), stack(None, again))
        inner = stack(None, *halves) | {"shared_object_id": level + 1}
    return inner


COLUMN, ROW = tensor("column"), tensor("row")
TILE = {"module": "keras.ops", "class_name": "function", "config": "tile"}
CONFIGS = {
    "input": stack([2**16, 2**16]),
    "weight": stack([2**20], part("Dense", units=2**20)),
    "bins": stack([1], part("PiecewiseLinearEmbedding", bins=60_000, output_dim=1)),
    "one-hot": stack([1], part("OneHot", sizes=[2**40])),
    "lambda": stack([60_000], part("Lambda", function=TILE, arguments={"repeats": [1, 60_000]})),
    "wide layers": stack([2**22], *[part("Identity")] * 9),
    "nesting": doubling(40),
    "nesting with an input": stack([1], doubling(12), doubling(12)),
    "tile": graph("Tile", ROW, repeats=[1, 60_000, 1]),
    "repeat": graph("Repeat", ROW, 60_000, 1),
    "repeat by a list": graph("Repeat", ROW, [60_000], 1),
    "einsum": graph("Einsum", "bij,bkl->b", COLUMN, ROW),
    "take": graph("Take", ROW, [0] * 60_000, axis=1),
    "index": graph(
        "GetItem",
        ROW,
        [
            {"class_name": "__slice__", "config": dict.fromkeys(("start", "stop", "step"))},
            [0] * 60_000,
        ],
    ),
    "broadcast": graph("Add", COLUMN, ROW),
    "product": graph("Matmul", COLUMN, ROW),
    "merge": graph("Multiply", [COLUMN, ROW], module="keras.layers"),
    "unstack": graph("Unstack", ROW, axis=2),
    "split": graph("Split", ROW, 60_000, 2),
    "no tensor": graph("Eye", 60_000),
    "thresholds": stack([1]) | {"compile_config": {"metrics": [part("AUC", num_thresholds=2**31)]}},
}


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_cannot_ask_for_unbounded_work(name):
    with pytest.raises(ValueError, match=r"up to [\d,]+ (values|uses)|holds only|on a tensor"):
        model_from_json(json.dumps(CONFIGS[name]))


def test_layers_are_counted(monkeypatch):
    monkeypatch.setattr("denselet.core.budget.MAX_CALLS", 50)
    with pytest.raises(ValueError, match="up to 50 uses"):
        model_from_json(json.dumps(stack([1], *[part("Identity")] * 51)))


def reused(times):
    x = entry = denselet.Input((1,))
    model = denselet.Sequential([layers.Identity() for _ in range(10)])
    for _ in range(times):
        x = model(x) + 1
    return denselet.Model(entry, x)


def in_a_line(width, *parts):
    return denselet.Sequential([denselet.Input((width,)), *parts])


class Around(denselet.Model):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def call(self, x):
        return self.inner(x)


def around(inner):
    (model := Around(inner)).build((None, 1))
    return model


def with_thresholds():
    (model := in_a_line(1, layers.Dense(1))).compile("sgd", "mse", metrics=[denselet.metrics.AUC()])
    return model


@pytest.mark.parametrize("name", ["m.keras", "m.h5"])
@pytest.mark.parametrize(
    ("limit", "make"),
    [
        ("MAX_CALLS", lambda: reused(3)),
        ("MAX_CALLS", lambda: around(reused(2))),
        ("MAX_VALUES", lambda: around(reused(2))),
        ("MAX_VALUES", with_thresholds),
        ("MAX_ROW_SIZE", lambda: in_a_line(100, layers.Dense(1))),
        ("MAX_ROW_SIZE", lambda: denselet.Model(x := denselet.Input((9,)), ops.unstack(x, axis=1))),
    ],
)
def test_the_tightest_limit_that_saves_also_loads(limit, make, name, tmp_path, monkeypatch):
    model, path = make(), tmp_path / name

    def saves(size):
        monkeypatch.setattr(budget, limit, size)
        with suppress(ValueError):
            return bool(model.save(path) or path.stat().st_size)
        return False

    tightest = bisect.bisect_left(range(512), True, key=saves)
    assert not saves(tightest - 1)
    assert saves(tightest)
    assert type(denselet.models.load_model(path, {"Around": Around})) is type(model)


@pytest.mark.parametrize(
    "make",
    [
        lambda: in_a_line(2**22 + 1, layers.Identity()),
        lambda: in_a_line(2**22, *(layers.Identity() for _ in range(9))),
        lambda: reused(900),
    ],
)
def test_a_model_that_would_not_load_is_not_saved(make, tmp_path):
    model = make()
    for path in (tmp_path / "m.keras", tmp_path / "m.h5"):
        path.write_text("earlier")
        with pytest.raises(ValueError, match=r"too large to load.*up to [\d,]+.*pickle"):
            model.save(path)
        assert path.read_text() == "earlier"
    with pytest.raises(ValueError, match="too large to load"):
        model.to_json()


def test_a_table_model_that_would_not_load_is_not_saved(tmp_path, monkeypatch):
    model = denselet.TableRegressor(preset="fast", epochs=1).fit(np.eye(30), np.arange(30.0))
    model.save(path := tmp_path / "m.denselet")
    earlier = path.read_bytes()
    monkeypatch.setattr(budget, "MAX_CALLS", 2)
    with pytest.raises(ValueError, match="too large to load"):
        model.save(path)
    assert path.read_bytes() == earlier


def test_what_a_users_own_code_makes_on_the_way_is_free(tmp_path, monkeypatch):
    def twos(shape, dtype=None):
        return ops.ones(shape) * 2

    def widest(x):
        return ops.max(ops.tile(x, (1, 9)), axis=1, keepdims=True)

    monkeypatch.setattr(budget, "MAX_ROW_SIZE", 10)
    model = in_a_line(8, layers.Dense(8, kernel_initializer=twos), layers.Lambda(widest))
    model.save(path := tmp_path / "m.keras")
    loaded = denselet.models.load_model(path, {"twos": twos, "widest": widest})
    assert loaded(np.ones((1, 8))) == 16


def test_a_step_has_a_largest_number_of_operations():
    def long_loop(x):
        for _ in range(200_001):
            x = x * x
        return x

    with pytest.raises(ValueError, match="up to 200,000 operations"):
        layers.Lambda(long_loop)(np.ones((1, 1)))


def test_many_codes_may_be_counted_into_many_columns():
    model = in_a_line(100, layers.CategoryEncoding(50_000))
    assert model_from_json(model.to_json()).output_shape == (None, 50_000)


def test_a_wide_model_is_within_the_limits():
    inputs = [denselet.Input((1,)) for _ in range(200)]
    columns = [layers.Flatten()(layers.Embedding(3, 50)(x)) for x in inputs]
    model = denselet.Model(inputs, layers.Concatenate()(columns)[:, list(range(0, 10_000, 2))])
    assert model_from_json(model.to_json()).output_shape == (None, 5000)


@pytest.mark.filterwarnings("ignore:Attribute")
def test_changed_bytes_in_hdf5_raise_at_worst(tmp_path):
    denselet.Sequential([denselet.Input((3,)), layers.Dense(2)]).save(path := tmp_path / "m.h5")
    whole, rng = path.read_bytes(), random.Random(0)
    busy = [i for i in range(8, len(whole)) if any(whole[i - 2 : i + 2])]
    heap = whole.index(b"GCOL")  # A zero size here makes the HDF5 library spin.
    changes = [dict.fromkeys(range(heap + 16, heap + 32), 0)]
    changes += [{rng.choice(busy): rng.randrange(256) for _ in range(3)} for _ in range(150)]
    causes = []
    for change in changes:
        try:
            model_from_bytes(bytes(change.get(i, byte) for i, byte in enumerate(whole)))
        except ValueError as error:
            causes.append(type(error.__cause__))
    assert causes
    assert MemoryError not in causes


@pytest.mark.parametrize("owner", ["/", "array"])
def test_an_hdf5_attribute_cannot_claim_more_than_the_file_holds(owner):
    with h5py.File(buffer := io.BytesIO(), "w") as file:
        file["array"] = [1.0]
        file[owner].attrs["layer_names"] = ["a"] * 77
    data = buffer.getvalue().replace((77).to_bytes(8, "little"), (2**30).to_bytes(8, "little"))
    with pytest.raises(ValueError, match="more than the file holds"):
        hdf5.decode(data, legacy.ATTRIBUTES)


def test_hdf5_strings_cannot_share_their_text_without_bound():
    data = hdf5.encode(hdf5.Contents(groups={"": {"layer_names": ["a" * 100_000, *"b" * 99]}}))
    start = data.index((100_000).to_bytes(4, "little"), data.index(b"layer_names"))
    data = data[:start] + data[start : start + 16] * 100 + data[start + 1600 :]
    with pytest.raises(ValueError, match="more than the file holds"):
        hdf5.decode(data, legacy.ATTRIBUTES)


def test_zips_within_a_table_model_do_not_multiply_its_limit(tmp_path):
    with zipfile.ZipFile(inner := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("config.json", bytes(2**20))
    manifest = json.dumps({"format": 1, "histories": [{}]}).encode()
    members = {"denselet.json": manifest, "networks/0.keras": inner.getvalue()}
    archive.write(path := tmp_path / "m.denselet", members)
    with pytest.raises(ValueError, match="without compression"):
        denselet.load(path)


def test_a_table_model_has_a_most_networks(tmp_path):
    manifest = json.dumps({"format": 1, "histories": [{}] * 101}).encode()
    archive.write(path := tmp_path / "m.denselet", {"denselet.json": manifest})
    with pytest.raises(ValueError, match="up to 100 networks"):
        denselet.load(path)


def test_a_model_file_has_a_largest_size(tmp_path):
    with open(path := tmp_path / "m.keras", "wb") as file:
        file.truncate(2**32 + 1)
    with pytest.raises(ValueError, match="may hold 4,294,967,296 bytes"):
        denselet.models.load_model(path)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", bytes(2**27 + 1))


def stray_cell(row, column):
    def write(path):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write(0, 0, "a")
            sheet.write(row, column, 1)

    return write


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("wide.csv", lambda: b"a," * 20_000 + b"a\n" + b"1," * 20_000 + b"1\n", "20,000 columns"),
        ("cell.csv", lambda: b"a,b\n1," + b"x" * 131_073 + b"\n", "131,?072"),
        ("line.csv", lambda: b"x" * (2**24 + 1), "16,777,216 characters"),
        ("rows.csv.gz", lambda: gzip.compress(b"1,1\n" * 2**20) * 2500, "512 times"),
    ],
)
def test_text_past_a_limit_is_refused(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content())
    with pytest.raises(ValueError, match=message):
        denselet.read_table(tmp_path / name)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (zip_bomb, "512 times"),
        (stray_cell(2000, 10_000), "stray cells"),
        (stray_cell(1_048_575, 16_383), "Cell limit"),
    ],
)
def test_workbook_bombs_are_refused(write, message, tmp_path):
    write(path := tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match=message):
        denselet.read_table(path)


def test_too_many_classes_are_refused():
    with pytest.raises(ValueError, match="1,000 classes"):
        denselet.TableClassifier().fit(pd.DataFrame({"x": np.ones(2002)}), np.arange(2002) // 2)
