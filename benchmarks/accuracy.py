"""Error and fit time on real tables, as ratios to default CatBoost."""

import argparse
import time
from statistics import geometric_mean, mean, median
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

from .harness import figure, isolated, print_table
from .table_peers import PEERS
from .tables import RAIN, SUITE, TABLES, UNSEEN, with_calendar


def score(peer, name, seed):
    table = TABLES[name]
    x, new_x, y, new_y = table.split(seed)
    if peer not in ("Denselet", "fast", "best"):
        x, new_x = with_calendar(x), with_calendar(new_x)
    start = time.perf_counter()
    predict = PEERS[peer](x, y, table.classes)
    result = {"seconds": time.perf_counter() - start}
    predicted = predict(new_x)
    result["error"] = (log_loss if table.classes else root_mean_squared_error)(new_y, predicted)
    if hasattr(predict.model, "predict_interval"):
        low, high = predict.model.predict_interval(new_x, 0.9).T
        result["coverage"] = float(((low <= new_y) & (new_y <= high)).mean())
    return result


def score_all(peer, names, seed):
    return {name: score(peer, name, seed) for name in names}


def measure(peers, names, seeds):
    """Give each peer and seed a new process and an empty compile cache."""
    results = {peer: [] for peer in peers}
    for seed in range(seeds):
        for peer in peers:
            with TemporaryDirectory() as cache:
                results[peer].append(isolated(score_all, peer, list(names), seed, cache=cache))
    return results


def print_ratios(title, results):
    names, others = list(results["CatBoost"][0]), [peer for peer in results if peer != "CatBoost"]

    def ratio(peer, name):
        pairs = zip(results[peer], results["CatBoost"], strict=True)
        return mean(ours[name]["error"] / theirs[name]["error"] for ours, theirs in pairs)

    ratios = {peer: [ratio(peer, name) for name in names] for peer in others}
    rows = [[name, "1", *(f"{r[i]:.3f}" for r in ratios.values())] for i, name in enumerate(names)]
    for label, summary in [("geometric mean", geometric_mean), ("median", median), ("worst", max)]:
        rows.append([f"**{label}**", "1", *(f"{summary(r):.3f}" for r in ratios.values())])
    totals = (sum(table["seconds"] for table in runs[0].values()) for runs in results.values())
    print_table(
        title, ["table", *results], [*rows, ["**seconds to fit all**", *map(figure, totals)]]
    )


def suite(peers=tuple(PEERS), seeds=1):
    results = measure(peers, SUITE, seeds)
    print_ratios(f"Error over CatBoost's, on {seeds} split{'s' * (seeds > 1)}:", results)
    runs = results["Denselet"]
    numeric = [name for name, table in SUITE.items() if not table.classes]
    covered = [f"{mean(run[name]['coverage'] for run in runs):.1%}" for name in numeric]
    print_table("Test rows inside the 90% intervals:", ["table", *numeric], [["covered", *covered]])


def unseen():
    results = measure(["CatBoost", "Denselet", "LightGBM"], UNSEEN, seeds=1)
    print_ratios("Error over CatBoost's, on 1 split:", results)


def rain():
    import denselet

    frame = RAIN.read().dropna(subset=RAIN.target)
    frame["Date"] = pd.to_datetime(frame["Date"])
    past, future = frame[frame["Date"] < "2016"], frame[frame["Date"] >= "2016"]
    truth, rows = future.pop(RAIN.target), []

    def row(name, probabilities):
        figures = roc_auc_score(truth, probabilities[:, 1]), log_loss(truth, probabilities)
        return [name, *(f"{value:.3f}" for value in figures)]

    result = denselet.train(past, RAIN.target, report=False)
    promises = {"a random split": result.metrics["random_split"]["test"], "`train`": result.scores}
    for name, scores in promises.items():
        rows.append([f"promised by {name}", f"{scores['auc']:.3f}", f"{scores['log_loss']:.3f}"])
    rows.append(row("delivered", result.model.predict_proba(future)))
    trees = PEERS["CatBoost"](
        with_calendar(past.drop(columns=RAIN.target)), past[RAIN.target], True
    )
    rows.append(row("delivered by CatBoost", trees(with_calendar(future))))
    print_table("Rain in Australia, trained up to 2015:", ["", "AUC", "log loss"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=[])
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    suite(list(dict.fromkeys(["CatBoost", "Denselet", *arguments.peers])), arguments.seeds)
