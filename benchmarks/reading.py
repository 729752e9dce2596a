"""How long reading and encoding a table takes, beside `pandas.read_csv`, which only reads it."""

import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from denselet.table.encoding import Encoder, Featurizer
from denselet.table.reading import read
from denselet.table.writing.formats import write_table

ROWS = 1_000_000


def numeric_table(rows, columns=20):
    random = np.random.default_rng(0)
    return pd.DataFrame(random.normal(50, 20, (rows, columns)).round(4)).add_prefix("x")


def mixed_table(rows):
    """Twelve decimals (three with gaps), three integers, three categories, a boolean and a date."""
    random = np.random.default_rng(1)
    frame = numeric_table(rows, 12)
    for name in frame.columns[:3]:
        frame[name] = frame[name].mask(random.random(rows) < 0.1)
    for size in (5, 50, 500):
        frame[f"count{size}"] = random.integers(size, size=rows)
        frame[f"shop{size}"] = random.choice([f"Shop {i}" for i in range(size)], rows)
    frame["member"] = random.choice(["yes", "no"], rows)
    frame["day"] = np.datetime64("2015-01-01") + random.integers(3000, size=rows)
    return frame


def read_and_encode(path):
    table = read(path)
    encoder, raw = Encoder.fit(table.frame, table.columns)
    return Featurizer(encoder)(encoder.narrow(raw))


def seconds(call):
    """On the clock, and of processor time in all threads."""
    wall, processor = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - wall, time.process_time() - processor


def main():
    print(f"| {ROWS:,} rows of 20 columns | Clock | Processor | Clock, read_csv | Processor |")
    print("| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, make in {"Mixed": mixed_table, "Numbers": numeric_table}.items():
            write_table([make(ROWS)], path)
            calls = partial(read_and_encode, path), partial(pd.read_csv, path)
            best = np.min([list(map(seconds, calls)) for _ in range(3)], axis=0)
            print(f"| {name} | {' | '.join(f'{figure:.2f} s' for figure in best.flat)} |")

        wide = pd.concat([mixed_table(1000).add_suffix(suffix) for suffix in "abcd"], axis=1)
        write_table([wide], path)
        table = read(path)
        encoder, _ = Encoder.fit(table.frame, table.columns)
        print("\n| Encoding one row of 80 columns | Microseconds |\n| --- | ---: |")
        for name, frame in {"read_table": table.frame, "read_csv": pd.read_csv(path)}.items():
            best = min(timeit.repeat(partial(encoder.raw, frame[:1]), number=50, repeat=3)) / 50
            print(f"| From {name} | {best * 1e6:.0f} |")


if __name__ == "__main__":
    main()
