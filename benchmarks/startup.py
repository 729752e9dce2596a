"""What Denselet costs before it trains: importing it, and compiling a network."""

from dataclasses import replace
from statistics import median
from tempfile import TemporaryDirectory

from .cases import CASES, SMALL, Case
from .harness import figure, isolated, print_table, run_python, seconds
from .peers import PEERS, denselet_fit

SAMPLES = 5

# Bare source, as the harness would load parts of the standard library on Denselet's behalf.
TIME_IMPORT = """
import time, numpy
start = time.perf_counter()
from denselet import Sequential
print(time.perf_counter() - start)
"""

ONE_EPOCH = """
import sys
from benchmarks.cases import Case
from benchmarks.peers import PEERS
PEERS[sys.argv[1]](Case((13, 64, 64, 1), "relu", 32, steps=9))(1)
"""

# No two layers are alike, since equal ones would share their code.
SIZES = {
    **{f"{depth} layers": [13, *range(40, 40 + depth - 1), 1] for depth in (3, 12, 25, 50)},
    "3 layers, 5,000 inputs": [5000, 40, 41, 1],
    "3 layers, 2,000 wide": [13, 2000, 2001, 1],
}


def first_fit_less_a_repeat(name):
    train = denselet_fit(replace(CASES[name], steps=10))
    return seconds(train, 1) - seconds(train, 1)


def time_first_fits(name):
    """In two new processes: the first finds the cache empty, and the second finds it warm."""
    with TemporaryDirectory() as cache:
        return [isolated(first_fit_less_a_repeat, name, cache=cache) for _ in range(2)]


def new_process(peer):
    """Seconds for a new process to import, compile and train `boston` for one epoch of 9 steps."""
    with TemporaryDirectory() as cache:
        return seconds(lambda: run_python(ONE_EPOCH, peer, cache=cache))


def compile_time(widths):
    denselet_fit(Case((1, 1), "relu", 32, steps=1))(1)  # Loads LLVM.
    train = denselet_fit(Case(tuple(widths), "relu", 32, steps=1))
    return seconds(train, 1) - seconds(train, 1)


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

    row = [milliseconds([new_process(peer) for _ in range(3)]) for peer in PEERS]
    title = "Milliseconds for a new process to import, compile and train `boston` for an epoch:"
    print_table(title, ["cache", *PEERS], [["empty", *row]])

    with TemporaryDirectory() as cache:
        times = [isolated(compile_time, widths, cache=cache) for widths in SIZES.values()]
    row = ["milliseconds", *(milliseconds([time]) for time in times)]
    print_table("Compiling larger networks:", ["network", *SIZES], [row])


if __name__ == "__main__":
    main()
