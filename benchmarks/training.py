"""Microseconds a training step, for Denselet's `fit` and for its peers."""

import argparse
import math
from statistics import geometric_mean

from .cases import CASES, SMALL
from .harness import figure, isolated, print_table, seconds
from .peers import PEERS

SAMPLE_SECONDS = 0.4  # Long enough that the cost of entering `fit` is a small part.
SAMPLES = 3


def microseconds_a_step(peer, case, sample_seconds=SAMPLE_SECONDS):
    train = PEERS[peer](case)
    train(1)  # Tracing and compiling happen here, off the clock.
    epochs = 1
    while (elapsed := seconds(train, epochs)) < sample_seconds:
        epochs = math.ceil(1.2 * epochs * sample_seconds / elapsed)
    best = min(elapsed, *(seconds(train, epochs) for _ in range(SAMPLES - 1)))
    return 1e6 * best / (epochs * case.steps)


def time_peer(peer, names):
    return [microseconds_a_step(peer, CASES[name]) for name in names]


def rows(labels, columns):
    return [
        [label, *map(figure, numbers)] for label, *numbers in zip(labels, *columns, strict=True)
    ]


def print_ratios(names, ours, peers):
    ratios = [
        [theirs / own for theirs, own in zip(times, ours, strict=True)] for times in peers.values()
    ]
    columns = [[*column, geometric_mean(column)] for column in ratios]
    labels = [*names, "geometric mean"]
    print_table("Each peer's time over Denselet's:", ["case", *peers], rows(labels, columns))


def compare(names, peers):
    """Print the times and their ratios, and return the times."""
    times = {peer: isolated(time_peer, peer, names) for peer in peers}
    labels = [f"{name} ({CASES[name]})" for name in names]
    header = ["case (widths, activation, batch)", *times]
    print_table("Microseconds a training step:", header, rows(labels, times.values()))

    others = {peer: column for peer, column in times.items() if peer != "denselet"}
    if others and "denselet" in times:
        print_ratios(names, times["denselet"], others)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=SMALL)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    compare(arguments.cases, arguments.peers)


if __name__ == "__main__":
    main()
