"""The time to predict for one row: in exported C, and with a table model."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from . import table_peers
from .harness import figure, isolated, print_table
from .peers import keras_model
from .prediction import CASE, best
from .tables import SUITE

TIMER = r"""
#include <stdio.h>
#include <time.h>
#include "model.h"

int main(void) {
    enum { INPUTS = %d, ROWS = 1024, CALLS = 200000 };
    static float x[ROWS][INPUTS];
    float y[1];
    for (int i = 0; i < ROWS * INPUTS; i++) x[i / INPUTS][i %% INPUTS] = i * 7919 %% 1009 / 1009.0f;
    for (int round = 0; round < 7; round++) {
        const clock_t start = clock();
        for (int i = 0; i < CALLS; i++) model_predict(x[i %% ROWS], y);
        printf("%%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / CALLS);
    }
}
"""


def exports():
    import onnxruntime

    import denselet

    model, row = keras_model(denselet, CASE), np.ones((1, CASE.widths[0]), np.float32)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.export(folder / "model.c")
        model.export(folder / "model.onnx")
        (folder / "timer.c").write_text(TIMER % CASE.widths[0])
        build = ["cc", "-O2", "timer.c", "model.c", "-lm", "-o", "timer"]
        subprocess.run(build, cwd=folder, check=True)
        in_c = min(map(float, subprocess.check_output([folder / "timer"]).split()))
        session = onnxruntime.InferenceSession(folder / "model.onnx")
    feed = {session.get_inputs()[0].name: row}
    return in_c, best(lambda: session.run(None, feed), 20_000)


def table_model(name, peer):
    table = SUITE[name]
    x, test, y, _ = table.split(seed=0)
    model = table_peers.PEERS[peer](x, y, table.classes).model
    row = test[:1]
    if peer == "CatBoost":
        row = row.fillna(dict.fromkeys(table_peers._text_columns(x), "missing"))
    return best(lambda: model.predict(row), 200)


def main():
    def line(label, ours, theirs):
        return [label, *map(figure, (1e6 * ours, 1e6 * theirs, theirs / ours))]

    print_table(
        "Microseconds for one row, exported:",
        ["network", "C", "ONNX Runtime from Python", "ratio"],
        [line("-".join(map(str, CASE.widths)), *isolated(exports))],
    )
    peers = ("Denselet", "CatBoost")
    rows = [
        line(name, *(isolated(table_model, name, peer) for peer in peers))
        for name in ("titanic", "ames")
    ]
    print_table("Microseconds for `predict` on a one-row frame:", ["table", *peers, "ratio"], rows)


if __name__ == "__main__":
    main()
