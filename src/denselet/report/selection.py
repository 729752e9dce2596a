"""What was learned from folds of the training rows: a search, or a cross-validated score."""

from typing import TYPE_CHECKING, Any

from denselet.plots import tuning
from denselet.report.parts import SCORE_NAMES, Chart, Grid, Part, Prose, Section, number, score_text
from denselet.table.evaluation.cross_validation import CrossValidation

if TYPE_CHECKING:
    from denselet.table.tuning import Findings

_LISTED_TRIALS = 10


def search(findings: "Findings") -> Section:
    parts: list[Part] = [
        Prose(findings.verdict(), "lead"),
        Prose("How many trials fit into the time limit depends on the machine's speed.", "note"),
    ]
    if len(findings.trials) > 1:
        names = list(findings.trials[-1].settings)
        best = sorted(findings.trials, key=lambda trial: (trial.pruned, trial.loss or float("inf")))
        rows = [
            [str(trial.number or "Default"), number(trial.loss)]
            + [_setting(trial.settings.get(name)) for name in names]
            for trial in best[:_LISTED_TRIALS]
            if not trial.pruned
        ]
        parts += [
            Chart(
                "Every trial",
                "Measured on folds of the training rows, never on the test rows. Below 1 beats "
                f"the default, and losses above {tuning.WORST_SHOWN} are drawn there.",
                tuning.search(findings),
                "full",
            ),
            Grid(
                "The best trials",
                "The best of many is partly lucky, so it is checked again before it is used.",
                ["Trial", "Loss", *(name.replace("_", " ").capitalize() for name in names)],
                rows,
            ),
        ]
    return Section("The search", parts)


def cross_validation(result: CrossValidation) -> Section:
    summary = result.summary()
    lines = {f"Fold {i}": scores for i, scores in enumerate(result.folds, 1)}
    lines |= {"Mean": summary["mean"], "Standard deviation": summary["std"]}
    grid = Grid(
        "Scores by fold",
        f"{result.description()}. The encoding and the networks are fitted anew for each.",
        ["", *(SCORE_NAMES[name] for name in summary["mean"])],
        [[label, *(score_text(*each) for each in row.items())] for label, row in lines.items()],
    )
    return Section("Cross-validation", [grid])


def _setting(value: Any) -> str:
    if value is None:
        return ""
    return ", ".join(map(str, value)) if isinstance(value, tuple) else f"{value:.2g}"
