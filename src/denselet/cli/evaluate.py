"""`denselet evaluate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from denselet.cli import options, reports
from denselet.cli.tables import table_command
from denselet.table.run_folder import model_path

if TYPE_CHECKING:
    from denselet.table.reading import ReadOptions


@table_command
def evaluate(
    model: options.Model,
    file: options.File,
    target: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The true values, if not named as in training."),
    ] = None,
    report: reports.Report = None,
    no_rows: reports.NoRows = False,
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Score a model on a table that holds the true values."""
    reports.check_report(report, [file, model_path(model)], overwrite)

    from denselet.cli import output
    from denselet.table import evaluation
    from denselet.table.cluster import on_cluster
    from denselet.table.estimators import load

    estimator = load(model_path(model))
    with on_cluster(scheduler):
        test = evaluation.evaluate(estimator, file, reading, target)
    summary = test.summary()
    if report:
        from denselet.report.models import write_evaluation

        write_evaluation(report, estimator, test, file.name, with_rows=not no_rows)
    if as_json:
        print(output.to_json(summary))
        return
    output.say(f"{summary['target']}: {summary['task']}, {summary['rows']['test']:,} rows", "bold")
    output.scores(summary)
    if report:
        output.say(f"Wrote {report}")
