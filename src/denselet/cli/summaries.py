"""What `train` and `tune` print about a run."""

from typing import Any

from denselet.cli import output


def show_training(summary: dict[str, Any]) -> None:
    rows, target = summary["rows"], summary["target"]
    output.say(f"{target}: {summary['task']}, from {len(summary['features'])} columns", "bold")
    output.say(
        f"Trained on {rows['train']:,} rows in {summary['seconds']:.1f} s, "
        f"and tested on {rows['test']:,} others ({summary['split']})."
    )
    output.scores(summary)
    if summary["refit"]:
        output.say("After the test, the saved model learned from the test rows too.", "dim")
    if "search" in summary:
        output.say(summary["search"]["verdict"])
    if "cv" in summary:
        _show_folds(summary["cv"])
    if "compared" in summary:
        _show_comparison(summary)


def _show_folds(cv: dict[str, Any]) -> None:
    folds = f"{len(cv['folds'])} folds of {cv['rows']:,} training rows"
    output.say(f"Cross-validated on {folds} ({cv['split']}):")
    lines = [(name, *(output.number(cv[x][name]) for x in ("mean", "std"))) for name in cv["mean"]]
    output.grid(("", "mean", "standard deviation"), lines, right=(1, 2))


def _show_comparison(summary: dict[str, Any]) -> None:
    ours = {
        "test": summary["test"],
        "rows": summary["rows"]["train"],
        "seconds": summary["seconds"],
    }
    lines = [
        (
            name,
            *map(output.number, each["test"].values()),
            f"{each['rows']:,}",
            f"{each['seconds']:.2f}",
        )
        for name, each in {"Denselet": ours, **summary["compared"]}.items()
    ]
    header = ("", *summary["test"], "rows", "seconds")
    output.grid(header, lines, right=range(1, len(header)))
