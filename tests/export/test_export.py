"""ONNX Runtime and the system's C compiler run the exports, which must agree with Denselet."""

import os
import random
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import denselet
from denselet import Input, Model, Sequential, TableClassifier, TableRegressor, layers, ops
from denselet.cli import app
from denselet.core import nest
from denselet.table.columns import parse
from denselet.table.reading import ReadOptions, read

DATA = Path(os.environ.get("DENSELET_DATA", Path(__file__).parents[3] / "shared/data"))
STRICT = ["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
SANITIZED = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
OPTIMISED = ["-O2"]


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_onnx(model, inputs):
    model.export("m.onnx", format="onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession("m.onnx", options)
    assert [given.name for given in session.get_inputs()] == list(inputs)
    results = session.run(None, inputs)
    for rows in (0, 1):
        few = session.run(None, {name: x[:rows] for name, x in inputs.items()})
        assert [x.shape for x in few] == [x[:rows].shape for x in results]
    return results


def run_c(statements, flags, given=b""):
    includes = '#include <math.h>\n#include <stdio.h>\n#include "m.h"\n'
    Path("main.c").write_text(f"{includes}int main(void) {{\n{statements}\n}}\n")
    subprocess.run([*STRICT, *flags, "m.c", "main.c", "-lm", "-o", "main"], check=True)
    quiet = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}  # That check needs ptrace.
    return subprocess.check_output(["./main"], input=given, env=quiet)


def check_network(model, inputs, flags=SANITIZED):
    arrays = list(inputs.values())
    expected = nest.flatten(model.predict(arrays[0] if len(arrays) == 1 else arrays, verbose=0))
    for found, wanted in zip(run_onnx(model, inputs), expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-4, atol=1e-5, strict=True)

    def side_by_side(parts):
        return np.hstack([x.reshape(len(x), -1) for x in parts]).astype(np.float32)

    model.export("m.c", format="c")
    x, y = side_by_side(arrays), side_by_side(expected)
    arguments = [
        f"{name} + {start}"
        for name, parts in (("x", arrays), ("y", expected))
        for start in np.cumsum([0, *(part[0].size for part in parts[:-1])])
    ]
    statements = f"""
        float x[{x.shape[1]}], y[{y.shape[1]}];
        while (fread(x, sizeof x, 1, stdin)) {{
            m_predict({", ".join(arguments)});
            fwrite(y, sizeof y, 1, stdout);
        }}"""
    found = np.frombuffer(run_c(statements, flags, x.tobytes()), np.float32)
    assert_allclose(found.reshape(y.shape), y, rtol=1e-4, atol=1e-5)


def raw_columns(model, frame):
    """What a caller hands to an export: text as it came, and all else as numbers."""
    columns = {}
    for part in model.model_.encoder.parts:
        column = part.column
        values = frame[column.name]
        if column.kind == "category":
            columns[column.name] = np.array(["" if pd.isna(x) else str(x) for x in values], object)
            continue
        values = parse(values, replace(column, missing=()))
        if column.kind == "date":
            values = (values - pd.Timestamp(0)) / pd.Timedelta(days=1)
        dtype = np.float64 if part.centring else np.float32
        columns[column.name] = values.to_numpy(dtype, na_value=np.nan)
    return columns


def check_table_in_onnx(model, frame):
    *probabilities, answers = run_onnx(model, raw_columns(model, frame))
    check_answers(model, frame, answers, *probabilities)


def check_table_in_c(model, frame, flags=SANITIZED):
    def literal(x):
        if isinstance(x, str):
            return '"' + "".join(f"\\x{byte:02x}" for byte in x.encode()) + '"' if x else "NULL"
        return {"nan": "NAN", "inf": "INFINITY"}.get(str(x), float(x).hex())

    model.export("m.c")
    rows = zip(*raw_columns(model, frame).values(), strict=True)
    listed = ",\n".join("{" + ", ".join(map(literal, row)) + "}" for row in rows)
    call = 'printf("%.9g\\n", m_predict(rows + i));'
    if classes := isinstance(model, TableClassifier):
        call = """
            float p[M_CLASSES];
            printf("%s%c", m_labels[m_predict(rows + i, p)], 0);
            for (int j = 0; j < M_CLASSES; j++) printf("%.9g%c", p[j], 0);"""
    loop = f"for (int i = 0; i < {len(frame)}; i++) {{ {call} }}"
    printed = run_c(f"static const m_row rows[] = {{{listed}}};\n{loop}", flags).decode()
    if not classes:
        return check_answers(model, frame, np.array(printed.split(), float))
    cells = np.array(printed.split("\0")[:-1]).reshape(len(frame), -1)
    return check_answers(model, frame, cells[:, 0], cells[:, 1:].astype(float))


def check_answers(model, frame, answers, probabilities=None):
    expected = model.predict(frame)
    if probabilities is None:
        assert_allclose(answers, expected, rtol=1e-4, atol=1e-6 * abs(expected).max())
    else:
        assert_allclose(probabilities, model.predict_proba(frame), rtol=1e-4, atol=1e-7)
        assert list(map(str, answers)) == list(map(str, expected))


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


class Own(layers.Layer):
    def build(self, input_shape):
        self.turn = self.add_weight((input_shape[-1],) * 2)

    def call(self, x):
        waves = ops.sin(x @ ops.transpose(ops.tanh(self.turn))) + ops.cos(x)
        return waves * ops.log1p(abs(x)) + ops.min(x, axis=-1, keepdims=True) + ops.ones_like(x)


@pytest.mark.parametrize("seed", range(10))
def test_random_graphs(seed):
    rng = random.Random(seed)
    activations = ["relu", "gelu", "tanh", "sigmoid", "softmax", "softplus", "elu", "mish", None]
    grid, flat = Input((3, 4), name="grid"), Input((rng.randint(1, 20),), name="flat")
    codes = Input((2,), dtype="int32", name="codes")
    made = [flat, grid, layers.Embedding(7, rng.randint(1, 5))(codes)]
    for _ in range(12):
        x, other = rng.choice(made), rng.choice(made)
        dense = layers.Dense(rng.choice([1, 2, 7, 8, 19, 33]), rng.choice(activations))
        normalized = [layers.BatchNormalization(), layers.LayerNormalization(epsilon=0.1)]
        single = [dense, dense, dense, *normalized, layers.PReLU(), layers.Dropout(0.5), Own()]
        if rng.random() < 0.7:
            made.append(rng.choice(single)(x))
        elif x.shape == other.shape:
            made.append(rng.choice([layers.Add, layers.Multiply, layers.Maximum])()([x, other]))
        else:
            made.append(layers.Concatenate()([layers.Flatten()(x), layers.Flatten()(other)]))
    everything = layers.Concatenate()([layers.Flatten()(x) for x in made])
    model = Model([grid, flat, codes], [layers.Dense(3)(everything), made[-1]])
    model.set_weights([w + abs(normal(*w.shape)) / 10 for w in model.get_weights()])
    inputs = {"grid": normal(9, 3, 4), "flat": normal(9, flat.shape[1])}
    inputs["codes"] = np.arange(18, dtype=np.int32).reshape(9, 2) % 7
    check_network(model, inputs, [SANITIZED, OPTIMISED, ["-O3"]][seed % 3])


@pytest.mark.parametrize("flags", [SANITIZED, ["-O3"]])
def test_moves_truths_and_nan(flags):
    formulas = [
        lambda x: ops.transpose(x, (0, 2, 1))[:, ::-1, 1],
        lambda x: ops.concatenate([x, x[..., :1] * 2], axis=-1),
        lambda x: ops.sum(x, axis=1) + ops.max(x, axis=1),
        lambda x: ops.where(ops.isnan(x), -1, (x > 0) + ops.equal(ops.floor(x), 1)),
        lambda x: ops.where(x * x, ops.relu(x), 2) + ops.minimum(x, x[..., :1]),
        lambda x: ops.take(normal(5, 2), (x > 0) * 4, axis=0),
        lambda x: ops.argmax(x, axis=-1),
        lambda x: x,
        lambda x: x,
    ]
    x, unused = Input((3, 4), name="int"), Input((1,), name='expf */ "é"')
    gappy = ops.where(x > 1.5, np.nan, x)
    model = Model([x, unused], [layers.Lambda(formula)(gappy) for formula in formulas])
    values = normal(6, 3, 4)
    values[0, 1, 2], values[1, 0, 0], values[2, 2, 3] = 2, 2, 0
    check_network(model, {x.name: values, unused.name: normal(6, 1)}, flags)


def test_indices_out_of_range_are_clamped():
    model = Sequential([Input((1,), name="x"), layers.Embedding(3, 1)])
    (table,), x = model.get_weights(), np.array([[-5], [np.nan], [1.9], [1e12]], np.float32)
    assert_allclose(run_onnx(model, {"x": x})[0].ravel(), table[[0, 0, 1, 2], 0])
    model.export("m.c")
    statements = """
        float x[] = {-5, NAN, 1.9f, 1e12f}, y[4];
        for (int i = 0; i < 4; i++) m_predict(x + i, y + i);
        return !fwrite(y, sizeof y, 1, stdout);"""
    assert_allclose(np.frombuffer(run_c(statements, SANITIZED), "f4"), table[[0, 0, 1, 2], 0])


def test_a_subclass_exports_once_it_has_been_called():
    class Net(Model):
        def __init__(self):
            super().__init__()
            self.dense = layers.Dense(2)

        def call(self, x):
            return self.dense(x) ** 2

    model = Net()
    with pytest.raises(ValueError, match="shape of its input"):
        model.export("m.c")
    check_network(model, {"input_1": normal(4, 3)})


class Tally(layers.Layer):
    def build(self, input_shape):
        self.calls = self.add_weight((), "zeros", trainable=False)

    def call(self, x):
        self.calls.assign(self.calls + 1)
        return x


@pytest.mark.parametrize(
    ("layer", "reason"),
    [
        (lambda: layers.Lambda(lambda x: x - ops.mean(x, axis=0), name="odd"), "whole batch"),
        (lambda: layers.Lambda(lambda x: x / ops.shape(x)[0], name="odd"), "whole batch"),
        (lambda: layers.Lambda(lambda x: denselet.random.dropout(x, 0.5), name="odd"), "random"),
        (lambda: Tally(name="odd"), "own state"),
    ],
)
@pytest.mark.parametrize("path", ["m.c", "m.onnx"])
def test_what_cannot_be_exported_is_named(layer, reason, path):
    model = Sequential([Input((2,)), layers.Dense(2), Sequential([layer()]), layers.Dense(1)])
    with pytest.raises(ValueError, match=f"the layer 'odd', as it .*{reason}"):
        model.export(path)
    assert os.listdir() == []


def test_the_layer_at_fault_in_a_subclass_is_named():
    class Net(Model):
        def __init__(self):
            super().__init__()
            self.odd = layers.Lambda(lambda x: x - ops.mean(x, axis=0), name="odd")
            self.last = layers.Dense(1)

        def call(self, x):
            return self.last(self.odd(x * 2))

    (model := Net())(normal(4, 3))
    with pytest.raises(ValueError, match="the layer 'odd', as it depends on the whole batch"):
        model.export("m.c")


def test_onnx_refuses_more_than_protobuf_holds(monkeypatch):
    monkeypatch.setattr("denselet.export.onnx.MAX_BYTES", 100)
    with pytest.raises(ValueError, match="holds 100 bytes"):
        Sequential([Input((9,)), layers.Dense(9)]).export("m.onnx")


def test_the_source_and_header_go_together():
    model = Sequential([Input((2,)), layers.Dense(1)])
    Path("m.c").write_text(earlier := "/* Exported by Denselet 0.0 */")
    Path("m.h").mkdir()
    with pytest.raises(ValueError, match="a folder has that name"):
        model.export("m.c")
    with pytest.raises(ValueError, match="'onnx' or 'c'"):
        model.export("m", format="tf_saved_model")
    assert sorted(os.listdir()) == ["m.c", "m.h"]
    assert Path("m.c").read_text() == earlier


AWKWARD = ['say "hi"', "*/ x /*", "what??/", "back\\", "two\nlines", "Köln", "東京", "%s", "Na"]


@pytest.fixture(scope="module")
def awkward():
    rng, rows = np.random.default_rng(0), 300
    frame = pd.DataFrame({name: rng.normal(size=rows) for name in AWKWARD})
    for name in ["int", "NAN", "a b", "a-b", "2nd", "label", "errno", "Reshape"]:
        frame[name] = rng.normal(size=rows)
    frame["text"] = rng.choice(AWKWARD, rows)
    frame["grade"] = rng.choice(["1", "2", "007"], rows)
    frame["flag"] = rng.choice(["yes", "no"], rows)
    frame["day"] = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(9999, size=rows), "h")
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    model = TableClassifier(epochs=2, preset="fast", column_types={"grade": "category"})
    return model.fit(frame, frame["text"].fillna("none")), frame[:40].copy()


def test_awkward_names_and_categories_stay_text(awkward):
    model, frame = awkward
    frame = frame.copy()
    frame.loc[:6, "text"] = ["KÖLN", "köln", "NA", "na", "never seen", "x" * 500, "null"]
    frame.loc[:2, "grade"] = ["1.0", "7", "3"]
    frame.loc[0, "int"] = 1e35
    assert len(model.used_columns_) == frame.shape[1]
    check_table_in_onnx(model, frame)
    frame.loc[7:10, "text"] = ["  SAY \t'Hi' ".replace("'", '"'), " NA ", "two lines", "kÖLn"]
    frame.loc[3, "grade"] = " 2.000"
    check_table_in_c(model, frame)
    source = Path("m.c").read_text("ascii")
    assert re.findall("#include (.*)", source) == ["<math.h>", "<string.h>", '"m.h"']
    assert all("const" in line or "(" in line for line in re.findall("^static.*", source, re.M))


@pytest.mark.parametrize("flags", [SANITIZED, ["-O3", "-ffast-math"]])
def test_long_codes_late_hours_and_marks_agree_with_predict(flags):
    rng, rows = np.random.default_rng(0), 600
    shop, day = rng.integers(6, size=rows), rng.integers(28, size=rows)
    frame = pd.DataFrame(
        {
            "barcode": np.where(shop < 3, 4006381333000, 5901234123000) + shop,
            "when": pd.Timestamp("2024-06-01") + pd.to_timedelta(day, "D"),
            "huge": rng.normal(size=rows) * 1e200,
            "level": np.where(shop % 2, rng.normal(size=rows), -999.9),
        }
    )
    frame.loc[::7, ["barcode", "when"]] = 4006381333999, pd.Timestamp("1900-01-01")
    frame.to_csv("t.csv", index=False)
    table = read("t.csv", ReadOptions(missing=("-999.9", "4006381333999", "1900-01-01")))
    model = TableRegressor(preset="fast", column_types={c.name: c for c in table.columns})
    model.fit(table.frame, shop % 2 * 5 + (day % 7 == 1) + frame["huge"] / 1e200)
    late = frame[:40].assign(when=frame["when"] + pd.Timedelta("23:59:59.999") * (day % 2))
    late.loc[1, "barcode"] = 9e15
    check_table_in_onnx(model, late)
    check_table_in_c(model, late, flags)


def test_gaps_survive_fast_math(awkward):
    check_table_in_c(*awkward, flags=["-O3", "-ffast-math"])


def test_infinity_is_a_gap_and_the_first_class_may_be_positive():
    x = pd.DataFrame({"a": normal(300), "long": 1e9 + np.arange(300) // 2})
    model = TableClassifier(layers=[8], epochs=3).fit(x, np.where(x["a"] > 1, "bad", "good"))
    model.set_params(threshold="recall=0.7")
    x.iloc[0, 0] = x.iloc[1, 1] = np.inf
    assert_allclose(model.predict_proba(x), model.predict_proba(x.replace(np.inf, np.nan)))
    check_table_in_onnx(model, x[:60])
    check_table_in_c(model, x[:60], ["-O3", "-ffast-math"])


def test_a_chosen_threshold_and_a_plain_network():
    x = pd.DataFrame({"a": normal(300), "kind": list("abc") * 100})
    model = TableClassifier(layers=[8], epochs=3, threshold="f1").fit(x, x["a"] > 1)
    assert model.threshold_ != 0.5
    check_table_in_onnx(model, x[:60])
    check_table_in_c(model, x[:60], OPTIMISED)


@pytest.mark.parametrize(
    ("file", "target", "model"),
    [
        ("titanic.csv", "Survived", TableClassifier(epochs=2)),
        ("ames_house_prices.csv", "SalePrice", TableRegressor(epochs=4, preset="fast")),
        ("bike_sharing_hour.csv.gz", "cnt", TableRegressor(epochs=4, preset="fast")),
        ("letter_recognition.csv", "letter", TableClassifier(epochs=4, preset="fast")),
    ],
    ids=["titanic", "ames", "bike", "letter"],
)
def test_real_tables(file, target, model):
    if not (DATA / file).exists():
        pytest.skip(f"{file} is not in {DATA}; set DENSELET_DATA to its folder")
    frame = pd.read_csv(DATA / file).sample(850, random_state=0).reset_index(drop=True)
    y = frame.pop(target)
    model.fit(frame[100:], y[100:])
    rows = frame[:100].mask(np.random.default_rng(0).random((100, frame.shape[1])) < 0.1)
    for name in (column.name for column in model.used_columns_ if column.kind == "category"):
        rows[name] = rows[name].astype(object).mask(rows.index % 7 == 0, "never seen")
    check_table_in_onnx(model, rows)
    check_table_in_c(model, rows)


def test_the_command(awkward):
    def run(line):
        return CliRunner().invoke(app, ["export", *line.split()], catch_exceptions=False)

    Path("run").mkdir()
    awkward[0].save("run/model.denselet")
    network = Sequential([Input((2,)), layers.Dense(1)])
    for name in ("net.keras", "net.h5"):
        network.save(name)
    for source in ("run", "run/model.denselet", "net.keras", "net.h5"):
        assert run(f"{source} --to c --out out/m").stdout == "Wrote out/m.c and out/m.h\n"
        assert run(f"{source} --out out/m.onnx").exit_code == 0
        onnx.checker.check_model("out/m.onnx")
    for line in ("absent --out m.c", "net.keras --to onnx --out net.keras", "run --out m.txt"):
        result = run(line)
        assert (result.exit_code, result.stderr[:6]) == (1, "Error:")
    assert sorted(os.listdir()) == ["net.h5", "net.keras", "out", "run"]


def test_a_trend_is_exported():
    days = pd.date_range("2020", periods=200, freq="W").repeat(3)
    frame = pd.DataFrame({"date": days, "shop": list("abc") * 200})
    y = np.arange(600) * np.tile([1, 2, 3], 200) + 100
    model = TableRegressor(preset="fast").fit(frame[:480], y[:480], times=days[:480])
    rows = frame[440:520].copy()
    rows.loc[441, "shop"], rows.loc[442, "date"] = "new", pd.NaT
    assert model.model_.encoder.trend
    check_table_in_onnx(model, rows)
    check_table_in_c(model, rows)
