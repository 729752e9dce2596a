"""`denselet evaluate`."""

from dataclasses import replace
from typing import Annotated

import typer

from denselet._outputs import to_json
from denselet.cli import options, reports
from denselet.table.writing.run_folder import model_path


def evaluate(
    context: typer.Context,
    model: options.Model,
    file: options.File,
    target: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The true values, if not named as in training."),
    ] = None,
    threshold: options.Threshold = None,
    report: reports.Report = None,
    no_rows: reports.NoRows = False,
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on a table that holds the true values."""
    reports.check_report(report, [file, model_path(model)], overwrite)

    from denselet.cli import output
    from denselet.table.cluster import on_cluster
    from denselet.table.evaluation import testing
    from denselet.table.heads.targets import Target
    from denselet.table.model import TableModel
    from denselet.table.reading import ReadOptions

    trained = TableModel.load(model_path(model))
    if threshold is not None:
        trained = trained.with_threshold(threshold)
    column = replace(trained.target, name=target or trained.target.name)
    truth, reading = (
        Target(column, trained.head.summary().get("classes")),
        ReadOptions(**context.obj),
    )
    with on_cluster(scheduler):
        rows = testing.read_test_rows(file, reading, trained.encoder.columns, truth)
        test = testing.evaluate(trained, rows, drift=True)
    summary = test.summary()
    if report:
        from denselet.report.models import evaluation_report

        evaluation_report(replace(trained, target=column), test, file.name, not no_rows).save(
            report
        )
    if as_json:
        print(to_json(summary))
        return
    output.say(f"{summary['target']}: {summary['task']}, {summary['rows']['test']:,} rows", "bold")
    output.scores(summary)
    if report:
        output.say(f"Wrote {report}")
