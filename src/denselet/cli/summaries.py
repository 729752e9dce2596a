"""What `train` and `tune` print about a run."""

from typing import TYPE_CHECKING, Any

from denselet.cli import output
from denselet.table.cross_validation import CrossValidation
from denselet.table.workflow import Training

if TYPE_CHECKING:
    from denselet.table.tuning import Findings


def show_training(
    training: Training,
    summary: dict[str, Any],
    findings: "Findings | None",
    folds: CrossValidation | None,
) -> None:
    rows, target = summary["rows"], summary["target"]
    output.say(f"{target}: {summary['task']}, from {len(summary['features'])} columns", "bold")
    output.say(
        f"Trained on {rows['train']:,} rows in {training.seconds:.1f} s, "
        f"and tested on {rows['test']:,} others ({training.split})."
    )
    output.scores(summary)
    if findings:
        output.say(findings.verdict())
    if folds:
        _show_folds(folds)


def _show_folds(folds: CrossValidation) -> None:
    summary = folds.summary()
    output.say(f"Cross-validated on {folds.description()}:")
    lines = [
        (name, output.number(mean), output.number(summary["std"][name]))
        for name, mean in summary["mean"].items()
    ]
    output.grid(("", "mean", "standard deviation"), lines, right=(1, 2))


def show_comparison(summary: dict[str, Any]) -> None:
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
