"""`denselet train`, whose options and outputs `denselet tune` shares."""

import inspect
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Context, Option

from denselet.cli import options, reports
from denselet.cli.tables import table_command
from denselet.table.run_folder import MODEL, REPORT, RunFolder, usual_folder

if TYPE_CHECKING:
    from denselet.table.reading import ReadOptions


def _column(help: str) -> Any:
    return Option(metavar="COLUMN", help=help)


def _columns(help: str) -> Any:
    return Option(metavar="COLUMN,...", help=help)


def _train(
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
    weight: Annotated[str | None, _column("Weight training rows by this column.")] = None,
    class_weight: Annotated[
        str | None, Option(metavar="balanced|LABEL=WEIGHT,...", help="Weight the classes.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds the split and the model.")] = 0,
    preset: Annotated[
        Literal["fast", "default", "best"], Option(help="How much time to trade for accuracy.")
    ] = "default",
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="Train for no longer than this.")
    ] = None,
    threshold: Annotated[
        Literal["f1", "balanced_accuracy"] | None,
        Option(help="Choose the cut between two classes for this score."),
    ] = None,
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
    *,
    tuned: bool,
    reading: "ReadOptions",
) -> None:
    from denselet.cli import output
    from denselet.table.cluster import on_cluster
    from denselet.table.reading.files import find_files

    folder = RunFolder(out or usual_folder(file), not no_report, overwrite)
    context.with_resource(folder.claimed([*find_files(file), *(find_files(test) if test else ())]))

    label = "Tuning" if tuned else "Training"
    with on_cluster(scheduler), output.progress(label, shown=not as_json) as progress:
        from denselet.cli import summaries
        from denselet.table import workflow
        from denselet.table.cross_validation import cross_validate

        settings = workflow.Settings(
            file=file,
            target=target,
            task=task,
            features=options.items(features),
            drop=options.items(drop),
            types=options.pairs(types, "--type"),
            test=test,
            test_size=test_size,
            time=time,
            group=group,
            weight=weight,
            class_weight=_class_weight(class_weight),
            seed=seed,
            model={
                "preset": preset,
                "time_limit": None if tuned else time_limit,
                **({"threshold": threshold} if threshold else {}),
                "layers": _widths(layers),
                "activation": activation,
                "optimizer": optimizer,
                "learning_rate": learning_rate,
                "dropout": dropout,
                "epochs": epochs,
                "batch_size": batch_size,
            },
            reading=reading,
        )
        search = None
        if tuned:
            from denselet.table.tuning import Search

            given = [name for name, value in settings.model.items() if value is not None]
            search = Search(time_limit or 0, folder.journal, given, progress)
        training = workflow.train(settings, progress, search)
        folds = cross_validate(training, cv) if cv else None

    summary = training.summary()
    findings = search.findings if search else None
    if findings:
        summary["search"] = {"verdict": findings.verdict(), **asdict(findings)}
    if folds:
        summary["cv"] = folds.summary()
    folder.write_metrics(output.to_json(summary))
    training.estimator.save(folder.draft(MODEL))

    failure = None
    try:
        if not as_json:
            summaries.show_training(training, summary, findings, folds)
        if compare or not no_report:
            from denselet.table.baselines import fit_baselines

            with output.progress("Fitting baselines", shown=not as_json):
                baselines = fit_baselines(training, compare)
        if compare:
            summary["compared"] = {each.name: each.summary() for each in baselines}
            folder.write_metrics(output.to_json(summary))
        if not no_report:
            from denselet.report.models import write_training

            with output.progress("Writing the report", shown=not as_json):
                command, page = reports.command_line(context), folder.draft(REPORT)
                write_training(page, training, baselines, command, not no_rows, findings, folds)
    except Exception as error:
        failure = error
    finally:  # Not even Ctrl-C or a closed pipe costs the trained model.
        *files, last = folder.commit()
    if failure:
        warning = f"Warning: The model is saved, but its report failed: {failure!r}"
        output.say(warning, "yellow", stderr=True)

    if as_json:
        print(output.to_json(summary))
        return
    if "compared" in summary:
        summaries.show_comparison(summary)
    output.say(f"Wrote {', '.join(map(str, files))} and {last}")


def command(
    name: str, summary: str, fixed: dict[str, Any], **changed: tuple[Any, Any]
) -> Callable[..., None]:
    """Offer `_train`'s options, less those `fixed`. One `changed` has a new type and default."""

    def run(**arguments: Any) -> None:
        _train(**arguments, **fixed)

    offered = {n: p for n, p in inspect.signature(_train).parameters.items() if n not in fixed}
    for option, (kind, default) in changed.items():
        offered[option] = offered[option].replace(annotation=kind, default=default)
    run.__name__, run.__doc__ = name, summary
    vars(run)["__signature__"] = inspect.Signature(list(offered.values()))
    return table_command(run)


train = command(
    "train", "Train a model to predict one column, and test it on unseen rows.", {"tuned": False}
)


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
