"""`predict` and `evaluate` on 13-64-64-1, beside ONNX Runtime."""

import re
import timeit
from itertools import pairwise
from pathlib import Path

import numpy as np

from .cases import CASES
from .harness import figure, isolated, print_table
from .peers import keras_model

CASE = CASES["boston"]
MILLION = 1_000_000


def denselet_calls():
    import denselet

    model = keras_model(denselet, CASE)
    return lambda x: model.predict(x, verbose=0), lambda x, y: model.evaluate(x, y, verbose=0)


def onnx_runtime_calls():
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    nodes, weights, name = [], [], "x"
    for i, shape in enumerate(pairwise(CASE.widths)):
        kernel = np.random.default_rng(i).normal(0, 0.1, shape).astype(np.float32)
        weights += map(numpy_helper.from_array, (kernel, kernel[0]), (f"w{i}", f"b{i}"))
        nodes.append(helper.make_node("Gemm", [name, f"w{i}", f"b{i}"], [name := f"z{i}"]))
        if shape[1] > 1:
            nodes.append(helper.make_node("Relu", [name], [name := f"h{i}"]))
    ends = [[helper.make_tensor_value_info(end, TensorProto.FLOAT, None)] for end in ("x", name)]
    model = helper.make_model(
        helper.make_graph(nodes, "boston", *ends, weights),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())

    def predict(x):
        return session.run(None, {"x": x})[0]

    return predict, lambda x, y: np.mean(np.square(predict(x) - y))


PEERS = {"Denselet": denselet_calls, "ONNX Runtime": onnx_runtime_calls}


def best(call, number):
    return min(timeit.repeat(call, number=number, repeat=7)) / number


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(peer):
    predict, evaluate = PEERS[peer]()
    random = np.random.default_rng(0)
    x, y = (random.random((MILLION, width), np.float32) for width in (CASE.widths[0], 1))
    row = x[:1]
    one_row = best(lambda: predict(row), 20_000)
    evaluate(row, y[:1])
    Path("/proc/self/clear_refs").write_text("5")  # Has Linux forget the peak so far.
    before = peak_megabytes()
    times = best(lambda: predict(x), 3), best(lambda: evaluate(x, y), 3)
    growth = peak_megabytes() - before
    return [1e6 * one_row, 1e3 * times[0], 1e3 * times[1], growth]


def main():
    labels = [
        "`predict`, one row (µs)",
        "`predict`, a million rows (ms)",
        "`evaluate`, a million rows (ms)",
        "growth in peak memory, output included (MB)",
    ]
    results = zip(labels, *(isolated(measure, peer) for peer in PEERS), strict=True)
    rows = [[label, *map(figure, (a, b, b / a))] for label, a, b in results]
    print_table(f"Predicting with {CASE.widths}:", ["work", *PEERS, "ratio"], rows)


if __name__ == "__main__":
    main()
