"""Time and peak memory of the commands, on tables of up to 20 million rows sorted by target."""

import contextlib
import io
import json
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from .harness import figure, isolated, print_table

MILLIONS = (1, 10, 20)
BLOCK = 250_000


def block(label, seed):
    """Rows of one class: 17 numbers, 2 categories and the target. Also their true log-odds."""
    rng = np.random.default_rng([label, seed])
    numbers = rng.standard_normal((17, BLOCK), np.float32)
    numbers[:4] += 0.5 * label
    numbers[4] *= 1 + label
    codes = rng.binomial(9, 0.45 + 0.1 * label, BLOCK)
    odds = 0.5 * numbers[:4].sum(0) - 0.5 + 3 / 8 * numbers[4] ** 2 - np.log(2)
    odds += (2 * codes - 9) * np.log(0.55 / 0.45)
    columns = {f"x{i}": values for i, values in enumerate(numbers)}
    columns["grade"] = pa.array(list("ABCDEFGHIJ")).take(codes)
    columns["town"] = pa.array([f"town {i}" for i in range(500)]).take(rng.choice(500, BLOCK))
    columns["sold"] = pa.repeat(["no", "yes"][label], BLOCK)
    return pa.table(columns), odds


def write(path, rows):
    with pyarrow.parquet.ParquetWriter(path, block(0, 0)[0].schema, use_dictionary=False) as file:
        for label in (0, 1):
            for seed in range(rows // BLOCK // 2):
                file.write_table(block(label, seed)[0])


def command(*words):
    """Seconds, peak resident megabytes, and what the command printed."""
    from denselet.cli import app

    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        app([*words, "--json"], standalone_mode=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, megabytes, json.loads(printed.getvalue())


def measure(millions):
    """A row of figures for `train` and, on the largest table, for the other commands too."""
    with tempfile.TemporaryDirectory() as folder:
        table, model, out = (str(Path(folder, name)) for name in ("in.pq", "model", "out.pq"))
        isolated(write, table, millions * 10**6)
        commands = [
            ("train", table, "--target", "sold", "--out", model, "--no-refit"),
            ("evaluate", model, table),
            ("predict", model, table, "--out", out),
        ]
        for words in commands[: None if millions == max(MILLIONS) else 1]:
            seconds, megabytes, result = isolated(command, *words)
            accuracy = f"{result['test']['accuracy']:.4f}" if "test" in result else ""
            row = [f"`{words[0]}`", str(millions), figure(seconds), figure(megabytes), accuracy]
            print(*row, file=sys.stderr)
            yield row


def main():
    best = np.mean([(block(label, 0)[1] > 0) == label for label in (0, 1)])
    print_table(
        f"Memory is resident memory. The best possible accuracy is about {best:.3f}.",
        ["Command", "Millions of rows", "Seconds", "Peak MB", "Accuracy"],
        [row for millions in MILLIONS for row in measure(millions)],
    )


if __name__ == "__main__":
    main()
