"""How long reading and typing a table takes, beside `pandas.read_csv`, which types much less."""

import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import denselet
from denselet.table.columns import infer_columns, parse
from denselet.table.writing import write_table

ROWS = 1_000_000


def make_table(rows):
    """Twelve decimals (three with gaps), three integers, three categories, a boolean and a date."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(50, 20, (rows, 12)).round(4)).add_prefix("x")
    for name in frame.columns[:3]:
        frame[name] = frame[name].mask(random.random(rows) < 0.1)
    for size in (5, 50, 500):
        frame[f"count{size}"] = random.integers(size, size=rows)
        frame[f"shop{size}"] = random.choice([f"Shop {i}" for i in range(size)], rows)
    frame["member"] = random.choice(["yes", "no"], rows)
    frame["day"] = np.datetime64("2015-01-01") + random.integers(3000, size=rows)
    return frame


def best(call, number=1):
    return min(timeit.repeat(call, number=number, repeat=3)) / number


def main():
    frame = make_table(ROWS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        write_table([frame], path)
        ours, theirs = best(lambda: denselet.read_table(path)), best(lambda: pd.read_csv(path))
    print(f"{ROWS:,} rows of 20 columns: read_table {ours:.2f} s, read_csv {theirs:.2f} s.\n")
    print("| Parsing one cell | Microseconds |\n| --- | ---: |")
    for column in infer_columns(frame[["x5", "count5", "shop50", "member", "day"]][:1000]):
        cell = frame[column.name][:1]
        time = best(lambda cell=cell, column=column: parse(cell, column), 200)
        print(f"| {cell.dtype} as {column.kind} | {time * 1e6:.0f} |")


if __name__ == "__main__":
    main()
