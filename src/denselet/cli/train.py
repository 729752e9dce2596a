"""`denselet train`, whose options and outputs `denselet tune` shares."""

import warnings
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Context, Option

from denselet._outputs import to_json
from denselet.cli import options, reports
from denselet.cli.commands import TableCommand
from denselet.table.writing.run_folder import usual_folder

# The other options go to `denselet.train` as they are.
_CONVERTED = {
    "file",
    "target",
    "out",
    "test",
    "features",
    "drop",
    "types",
    "class_weight",
    "layers",
}
_CONVERTED |= {"no_report", "no_rows", "as_json"}


class TuneCommand(TableCommand):
    """Search for better settings than the default's, then train and test as `train` does."""

    def __init__(self, *args: Any, params: list[Any], **kwargs: Any) -> None:
        super().__init__(*args, params=[each for each in params if each.name != "cv"], **kwargs)


def _column(help: str) -> Any:
    return Option(metavar="COLUMN", help=help)


def _columns(help: str) -> Any:
    return Option(metavar="COLUMN,...", help=help)


def train(
    context: Context,
    file: options.File,
    target: Annotated[str, _column("The column to predict.")],
    out: Annotated[
        Path | None, Option(help="The folder to write to.  [default: NAME-model, for NAME.csv]")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier model.")] = False,
    task: Annotated[
        Literal["binary", "multiclass", "regression"] | None,
        Option(help="Inferred from the target if not given."),
    ] = None,
    features: Annotated[list[str] | None, _columns("Use only these columns.")] = None,
    drop: Annotated[list[str] | None, _columns("Leave these columns out.")] = None,
    types: options.Types = None,
    test: Annotated[Path | None, Option(help="Test on this file, and hold out no rows.")] = None,
    test_size: Annotated[float, Option(help="The share of rows to hold out.")] = 0.2,
    time: Annotated[str | None, _column("Test on the latest rows by this column.")] = None,
    group: Annotated[str | None, _column("Keep rows that share this value together.")] = None,
    split: Annotated[
        Literal["auto", "random"], Option(help="`random` looks for no time and no subjects.")
    ] = "auto",
    refit: Annotated[bool, Option(help="After the test, learn from the test rows too.")] = True,
    keep_outliers: Annotated[
        bool, Option("--keep-outliers", help="Keep targets that are far beyond all the others.")
    ] = False,
    weight: Annotated[str | None, _column("Weight training rows by this column.")] = None,
    class_weight: Annotated[
        str | None, Option(metavar="balanced|LABEL=WEIGHT,...", help="Weight the classes.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds the split and the model.")] = 0,
    preset: Annotated[
        Literal["fast", "default", "best"], Option(help="How much time to trade for accuracy.")
    ] = "default",
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="Stop in this time. A search has 60.")
    ] = None,
    threshold: options.Threshold = None,
    positive: options.Positive = None,
    layers: Annotated[
        str | None, Option(metavar="WIDTH,...", help="Train a plain network, such as 64,64.")
    ] = None,
    activation: Annotated[str | None, Option(help="Its activation, by Keras's name.")] = None,
    optimizer: Annotated[str | None, Option(help="Its optimizer, by Keras's name.")] = None,
    learning_rate: Annotated[float | None, Option(help="The optimizer's rate.")] = None,
    dropout: Annotated[float | None, Option(help="The share of units to drop.")] = None,
    epochs: Annotated[int | None, Option(help="Passes over the training rows.")] = None,
    batch_size: Annotated[int | None, Option(help="Rows in each step.")] = None,
    cv: Annotated[
        int | None,
        Option(metavar="K", min=2, max=100, help="Also score K folds of the training rows."),
    ] = None,
    scheduler: options.Scheduler = None,
    compare: Annotated[
        bool, Option("--compare", help="Also fit trees, boosting, naive Bayes and an SVM.")
    ] = False,
    no_report: Annotated[bool, Option("--no-report", help="Write no report.html.")] = False,
    no_rows: reports.NoRows = False,
    as_json: options.Json = False,
) -> None:
    """Train a model to predict one column, and test it on unseen rows."""
    from denselet.cli import output, summaries

    same = {name: value for name, value in context.params.items() if name not in _CONVERTED}
    with (
        output.progress(shown=not as_json) as progress,
        warnings.catch_warnings(record=True) as said,
    ):
        progress("Starting", None)
        from denselet import experiment

        result = experiment.train(
            file,
            target,
            out=out or usual_folder(file),
            tune=context.info_name == "tune",
            test=test,
            features=options.items(features),
            drop=options.items(drop),
            types=options.pairs(types, "--type"),
            class_weight=_class_weight(class_weight),
            layers=_widths(layers),
            report=not no_report,
            rows=not no_rows,
            progress=progress,
            command=reports.command_line(context),
            **same,
            **context.obj,
        )
    for warning in said:
        output.say(f"Warning: {warning.message}", "yellow", stderr=True)
    if as_json:
        print(to_json(result.metrics))
        return
    summaries.show_training(result.metrics)
    *files, last = result.files
    output.say(f"Wrote {', '.join(map(str, files))} and {last}")


def _widths(text: str | None) -> tuple[int, ...] | None:
    if text is None:
        return None
    widths = options.items([text])
    if not all(width.isdecimal() and int(width) for width in widths):
        raise ValueError(f"--layers takes widths such as 64,64, but got {text!r}.")
    return tuple(map(int, widths))


def _class_weight(text: str | None) -> str | dict[str, float] | None:
    if text is None or text == "balanced":
        return text
    try:
        return {label: float(value) for label, value in options.pairs([text], "").items()}
    except ValueError:
        raise ValueError(
            f"--class-weight takes 'balanced', or weights such as no=1,yes=5, but got {text!r}."
        ) from None
