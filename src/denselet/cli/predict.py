"""`denselet predict`."""

from pathlib import Path
from typing import Annotated

import typer

from denselet._outputs import check_output, to_json
from denselet.cli import options
from denselet.table.writing.run_folder import model_path


def predict(
    context: typer.Context,
    model: options.Model,
    file: options.File,
    out: Annotated[Path, typer.Option(help="A CSV, Parquet or Excel file, or - for stdout.")],
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN,...", help="Copy these columns, such as IDs, to the output."),
    ] = None,
    interval: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Add bounds that hold this share of true values."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each column's contribution to each prediction.")
    ] = False,
    threshold: options.Threshold = None,
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Write a prediction for each row of a table."""
    from denselet.cli import output
    from denselet.table.cluster import on_cluster
    from denselet.table.model import TableModel
    from denselet.table.prediction import FilePredictions
    from denselet.table.reading import ReadOptions
    from denselet.table.reading.files import find_files
    from denselet.table.writing.formats import write_table
    from denselet.table.writing.prediction_files import holds_predictions

    files, kept, reading = find_files(file), options.items(keep), ReadOptions(**context.obj)
    trained = TableModel.load(model := model_path(model))
    if threshold is not None:
        trained = trained.with_threshold(threshold)

    def is_earlier(path: Path) -> bool:
        return holds_predictions(path, kept, files[0], reading, trained.encoder.columns)

    check_output(out, [*files, model], overwrite, is_earlier, "earlier predictions")
    predictions = FilePredictions(trained, file, reading, kept, interval, explain)
    with on_cluster(scheduler):
        write_table(predictions, out)
    about, summary = trained.head.summary(), predictions.summary()
    if as_json:
        cut = {name: x for name, x in about.items() if name in ("positive", "threshold")}
        print(to_json({"out": out, **cut, **summary}))
        return
    output.threshold(about)
    output.remarks(summary["notes"], summary["warnings"])
    output.say(f"Wrote {predictions.rows:,} predictions to {out}")
