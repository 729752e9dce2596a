"""What a model learned, and how it was trained."""

import pandas as pd

from denselet import plots
from denselet._version import __version__
from denselet.report.parts import Chart, Part, Prose, Section, count, sample
from denselet.report.privacy import without_rare_values
from denselet.table.evaluation.testing import Evaluation
from denselet.table.model import TableModel
from denselet.table.pipeline import Training

_CURVES = 4
_SAMPLED_ROWS = 5000


def learned(model: TableModel, test: Evaluation, importance: pd.Series, with_rows: bool) -> Section:
    rows = sample(test.features, _SAMPLED_ROWS)
    shown, target = rows if with_rows else without_rare_values(rows), test.target[rows.index]
    varied = [name for name in importance.index if shown[name].nunique() > 1]

    def along(*names: str) -> pd.DataFrame:
        """Only a chart's axes show values, so the other columns keep theirs."""
        return rows.drop(columns=list(names)).join(shown[list(names)])[rows.columns]

    numbers = {column.name for column in model.encoder.columns if column.kind == "number"}
    axes = [name for name in varied if name in numbers][:2]
    parts: list[Part] = [
        Prose("These charts show what the model relies on, which need not be what causes what."),
        Chart(
            "Which columns matter",
            "How much worse the model does on test rows when one column is shuffled. "
            "Columns that say the same thing share the credit."
            + " Only those that most move the predictions were measured."
            * importance.hasnans,
            plots.importance(importance),
            "full",
        ),
    ]
    parts += [
        Chart(
            f"The effect of {name}",
            "The mean prediction as this column alone changes. Rings are test rows' means.",
            plots.prediction_curve(model, along(name), name, target),
        )
        for name in varied[:_CURVES]
    ]
    if len(axes) == 2:
        parts.append(
            Chart(
                f"{axes[0]} and {axes[1]} together",
                "The prediction over the top two numeric columns. Drag to turn it."
                + " Dots are test rows." * with_rows,
                plots.surface(model, along(*axes), axes, y=target, points=with_rows),
            )
        )
    if len(axes) == len(importance) == 2 and test.predictions.probabilities is not None:
        parts.append(
            Chart(
                "Decision regions",
                "The class that the model gives to each pair of inputs.",
                plots.decision_regions(model, shown[axes], y=target, points=with_rows),
            )
        )
    return Section("What it learned", parts)


def trained(training: Training, command: str) -> Section:
    model, settings = training.model, training.settings
    networks = model.networks
    weights = sum(network.count_params() for network in networks)
    clock = " A time limit makes the result depend on the machine's speed."
    parts: list[Part] = [
        Prose(
            f"The model is {count(len(networks), 'network')} with {count(weights, 'weight')}, "
            f"trained on {count(len(training.data), 'row')} in {training.seconds:.1f} s."
        ),
        Chart(
            "Learning curves",
            "Validation rows are set aside from the training rows, never from the test rows.",
            plots.history(model),
            "full",
        ),
        Chart(
            "The network",
            "From inputs to prediction." + " The first network is shown." * (len(networks) > 1),
            plots.network(model),
            "broad",
        ),
        Prose(
            f"To reproduce it, run this with Denselet {__version__}. The seed is {settings.seed}."
            + clock * bool(settings.model.get("time_limit"))
        ),
        Prose(command, "command"),
    ]
    return Section("Training", parts)
