"""Training speed on networks that nobody tuned for: a new random draw on each run."""

import argparse
import secrets
from statistics import geometric_mean

import numpy as np

from .cases import Case
from .harness import figure, isolated, print_table
from .peers import PEERS
from .training import microseconds_a_step

ACTIVATIONS = [
    "relu",
    "sigmoid",
    "softplus",
    "silu",
    "tanh",
    "leaky_relu",
    "elu",
    "selu",
    "gelu",
    "mish",
]
OPTIMIZERS = ["sgd", "adagrad", "rmsprop", "adam", "adamw", "adamax", "nadam", "adadelta"]


def draw_cases(seed, count):
    random = np.random.default_rng(seed)

    def log_uniform(highest):
        return round(np.exp(random.uniform(0, np.log(highest))))

    for _ in range(count):
        widths = tuple(log_uniform(700) for _ in range(random.integers(1, 9) + 1))
        activation, optimizer = str(random.choice(ACTIVATIONS)), str(random.choice(OPTIMIZERS))
        yield Case(widths, activation, log_uniform(1024), steps=100, optimizer=optimizer)


def time_peer(peer, seed, count):
    return [
        microseconds_a_step(peer, case, sample_seconds=0.06) for case in draw_cases(seed, count)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000))
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    draw = arguments.seed, arguments.count

    times = {peer: isolated(time_peer, peer, *draw) for peer in {"denselet", *arguments.peers}}
    results = []
    for i, (case, ours) in enumerate(zip(draw_cases(*draw), times.pop("denselet"), strict=True)):
        theirs, peer = min((column[i], peer) for peer, column in times.items())
        results.append((theirs / ours, f"{case}, {case.optimizer}", ours, theirs, peer))
    rows = [
        [case, figure(a), figure(b), peer, figure(r)] for r, case, a, b, peer in sorted(results)
    ]
    header = ["widths, activation, batch, optimizer", "Denselet", "fastest peer", "which", "ratio"]
    mean = geometric_mean(ratio for ratio, *_ in results)
    title = f"Microseconds a step, seed {arguments.seed}. Geometric mean ratio: {figure(mean)}."
    print_table(title, header, rows)


if __name__ == "__main__":
    main()
