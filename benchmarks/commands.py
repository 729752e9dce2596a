"""Every command and table call, on a short, a long and a wide table of made-up orders."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from .calls import typical_seconds
from .harness import environment, figure, isolated, print_table, seconds

# Rows, and columns of numbers beside the six others.
TABLES = {"short": (700, 6), "long": (200_000, 24), "wide": (1500, 600)}

COMMANDS = {
    "`--help`": "--help",
    "`inspect`": "inspect orders.csv",
    "`inspect --report`": "inspect orders.csv --report inspected.html",
    "`train --no-report`": "train orders.csv --target total --out model --overwrite --no-report",
    "`train`": "train orders.csv --target total --out model --overwrite",
    "`predict`": "predict model orders.csv --out predicted.csv --interval 0.9 --keep order",
    "`predict --explain`, 100 rows": "predict model some.csv --out predicted.csv --explain",
    "`evaluate`": "evaluate model orders.csv",
    "`evaluate --report`": "evaluate model orders.csv --report evaluated.html",
    "`export --to onnx`": "export model --to onnx --out model.onnx",
    "`export --to c`": "export model --to c --out model.c",
}


def orders(rows, measures):
    random = np.random.default_rng(7)
    x = random.lognormal(size=(rows, measures)).round(3)
    shop = random.zipf(1.5, rows) % 300
    total = 50 + 9 * np.log1p(x[:, :4]).prod(axis=1) + shop % 7 + random.normal(size=rows)
    x[random.random(x.shape) < 0.02] = np.nan
    others = {
        "order": [f"A{number:07}" for number in range(rows)],
        "shop": [f"Shop {number}" for number in shop],
        "channel": random.choice(["web", "phone", "counter"], rows),
        "member": random.choice(["yes", "no"], rows),
        "placed": np.datetime64("2021-03-01") + random.integers(900, size=rows),
        "total": total.round(2),
    }
    return pd.DataFrame(others).join(pd.DataFrame(x).add_prefix("measure_"))


def time_commands(folder):
    def run(words):
        command = [sys.executable, "-m", "denselet", *words.split()]
        subprocess.run(command, cwd=folder, env=environment(), capture_output=True, check=True)

    return {name: min(seconds(run, words) for _ in range(2)) for name, words in COMMANDS.items()}


def time_table_calls(folder):
    import denselet
    from denselet import plots

    path, saved = Path(folder, "orders.csv"), Path(folder, "model", "model.denselet")
    frame, model = denselet.read_table(path), denselet.load(saved)
    x, y = frame.drop(columns="total"), frame["total"]
    predicted = model.predict(x)
    named = {
        "`read_table`": lambda: denselet.read_table(path),
        "`TableRegressor.predict`": lambda: model.predict(x),
        "the same, one row": lambda: model.predict(x[:1]),
        "`explain`, 100 rows": lambda: model.explain(x[:100]),
        "`save`": lambda: model.save(saved),
        "`load`": lambda: denselet.load(saved),
        "`plots.importance`": lambda: plots.importance(model, x, y),
        "`plots.prediction_curve`": lambda: plots.prediction_curve(model, x, "measure_0", y),
        "`plots.residuals`": lambda: plots.residuals(y, predicted),
        "`plots.distributions`": lambda: plots.distributions(frame),
        "`plots.history`": lambda: plots.history(model),
    }
    return {name: typical_seconds(call) for name, call in named.items()}


def main():
    commands, calls = [], []
    for shape in TABLES.values():
        with TemporaryDirectory() as folder:
            frame = orders(*shape)
            frame.to_csv(Path(folder, "orders.csv"), index=False)
            frame[:100].to_csv(Path(folder, "some.csv"), index=False)
            commands.append(time_commands(folder))
            calls.append(isolated(time_table_calls, folder))
    sizes = [f"{rows:,} by {measures + 6}" for rows, measures in TABLES.values()]
    for title, times, unit in [
        ("Seconds for a command, from start to exit:", commands, 1),
        ("Milliseconds for a warm call:", calls, 1000),
    ]:
        rows = [[name, *(figure(unit * each[name]) for each in times)] for name in times[0]]
        print_table(title, ["rows by columns", *sizes], rows)


if __name__ == "__main__":
    main()
