"""What Denselet costs before it trains: importing it, and compiling a network."""

from dataclasses import replace
from statistics import median
from tempfile import TemporaryDirectory

from .cases import CASES, SMALL
from .harness import figure, isolated, print_table, run_python, seconds
from .peers import denselet_fit

SAMPLES = 5

# Bare source, as the harness would load parts of the standard library on Denselet's behalf.
TIME_IMPORT = """
import time, numpy
start = time.perf_counter()
from denselet import Sequential
print(time.perf_counter() - start)
"""


def first_fit_less_a_repeat(name):
    train = denselet_fit(replace(CASES[name], steps=10))
    return seconds(train, 1) - seconds(train, 1)


def time_first_fits(name):
    """In two new processes: the first finds the cache empty, and the second finds it warm."""
    with TemporaryDirectory() as cache:
        return [isolated(first_fit_less_a_repeat, name, cache=cache) for _ in range(2)]


def milliseconds(samples):
    return figure(1000 * median(samples))


def main():
    imports = [float(run_python(TIME_IMPORT)) for _ in range(SAMPLES)]
    print(f"Importing Denselet's `Sequential` adds {milliseconds(imports)} ms to NumPy's import.\n")

    rows = []
    for name in SMALL:
        empty, warm = zip(*(time_first_fits(name) for _ in range(SAMPLES)), strict=True)
        rows.append([name, milliseconds(empty), milliseconds(warm)])
    title = "Milliseconds that a process's first `fit` takes over a repeat, loading LLVM included:"
    print_table(title, ["case", "empty cache", "warm cache"], rows)


if __name__ == "__main__":
    main()
