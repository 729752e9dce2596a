"""Seconds that the unchanged examples spend in `fit`, `evaluate` and `predict`."""

import argparse
import functools
import importlib
import os
import runpy
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import MagicMock

from .harness import ROOT, figure, isolated, print_table

TABLES = {
    "rain": ["weatherAUS.csv.gz"],
    "points": ["data.txt"],
    "boston": ["boston.csv"],
    "curves": [],
}


class Stopwatch:
    """Sums the time in the methods it wraps, counting `evaluate` inside `fit` only once."""

    def __init__(self):
        self.seconds = 0.0
        self.running = False

    def wrap(self, method):
        @functools.wraps(method)
        def timed(*args, **kwargs):
            if self.running:
                return method(*args, **kwargs)
            self.running, start = True, time.perf_counter()
            try:
                return method(*args, **kwargs)
            finally:
                self.seconds += time.perf_counter() - start
                self.running = False

        return timed


def time_example(library, example, tables):
    """Run an example with `library` answering to its `import denselet`."""
    keras = sys.modules["denselet"] = importlib.import_module(library)
    keras.plots = MagicMock()  # Keras has no plots, so neither library draws any.
    stopwatch = Stopwatch()
    for method in ["fit", "evaluate", "predict"]:
        setattr(keras.Sequential, method, stopwatch.wrap(getattr(keras.Sequential, method)))

    script = ROOT / "examples" / f"{example}.py"
    sys.path.insert(0, str(script.parent))
    with TemporaryDirectory() as output:
        sys.argv = [str(script), *tables, "--output", output]
        runpy.run_path(str(script), run_name="__main__")
    return stopwatch.seconds


def measure(example, data, with_keras):
    tables = [str(data.resolve() / name) for name in TABLES[example]]
    run = functools.partial(isolated, time_example)
    times = {"Keras": run("keras", example, tables)} if with_keras else {}
    with TemporaryDirectory() as cache:
        for state in ["empty", "warm"]:
            times[f"Denselet, {state} cache"] = run("denselet", example, tables, cache=cache)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("DENSELET_DATA", ROOT / "../shared/data"),
        help="the folder that holds the examples' tables",
    )
    parser.add_argument("--examples", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--without-keras", action="store_true", help="Keras takes minutes")
    arguments = parser.parse_args()

    with_keras = not arguments.without_keras
    table = {name: measure(name, arguments.data, with_keras) for name in arguments.examples}
    columns = list(table[arguments.examples[0]])
    total = {column: sum(row[column] for row in table.values()) for column in columns}
    table["total"] = total
    if with_keras:
        table["times faster than Keras"] = {name: total["Keras"] / total[name] for name in total}
    rows = [[label, *map(figure, row.values())] for label, row in table.items()]
    print_table("Seconds in `fit`, `evaluate` and `predict`:", ["example", *columns], rows)


if __name__ == "__main__":
    main()
