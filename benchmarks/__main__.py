"""Run the benchmarks, and rewrite their sections of the docs."""

import sys
from contextlib import redirect_stdout
from io import StringIO

from . import (
    ablation,
    accuracy,
    arithmetic,
    calls,
    cluster,
    commands,
    examples,
    exported,
    future,
    large,
    memory,
    prediction,
    reading,
    shapes,
    startup,
    training,
    tuning,
)
from .cases import LARGE, SMALL, VARIED
from .harness import ROOT
from .peers import PEERS

DOCS = ROOT / "docs"


def draw_chart(times):
    from matplotlib import pyplot

    names = list(times)
    figure, axes = pyplot.subplots(figsize=(8, 4.5), layout="constrained")
    for peer, marker in zip(PEERS, "oDs^v", strict=True):
        timed = [name for name in names if peer in times[name]]
        values = [times[name][peer] for name in timed]
        axes.scatter(values, list(map(names.index, timed)), label=peer, marker=marker, zorder=2)
    axes.set(xscale="log", xlabel="microseconds a training step (further left is faster)")
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(PEERS), frameon=False)
    figure.savefig(DOCS / "performance.png", dpi=120)


def training_and_chart():
    times = {}
    without_sklearn = [peer for peer in PEERS if peer != "scikit-learn"]
    for names, peers in ((SMALL, PEERS), (LARGE[:2], PEERS), (VARIED + LARGE[2:], without_sklearn)):
        columns = training.compare(names, peers)
        times |= {name: {p: columns[p][i] for p in peers} for i, name in enumerate(names)}
    draw_chart(times)


SECTIONS = {
    "training": training_and_chart,
    "arithmetic": arithmetic.main,
    "shapes": shapes.main,
    "prediction": prediction.main,
    "exported": exported.main,
    "examples": examples.main,
    "calls": calls.main,
    "commands": commands.main,
    "startup": startup.main,
    "memory": memory.main,
    "reading": reading.main,
    "large": large.main,
    "suite": accuracy.suite,
    "unseen": accuracy.unseen,
    "rain": accuracy.rain,
    "future": future.main,
    "ablation": ablation.main,
    "tuned": tuning.accuracy,
    "trials": tuning.speed,
    "cluster": cluster.main,
}


def main():
    """Replace what stands between `<!-- name -->` and `<!-- end -->`, for each section named."""
    names, sys.argv[1:] = sys.argv[1:] or SECTIONS, []
    for name in names:
        with redirect_stdout(StringIO()) as printed:
            SECTIONS[name]()
        print(printed.getvalue())
        for page in DOCS.glob("*.md"):
            before, marker, rest = page.read_text("utf-8").partition(f"<!-- {name} -->\n")
            if marker:
                after = rest[rest.index("<!-- end -->") :]
                page.write_text(before + marker + printed.getvalue() + after, "utf-8")


main()
