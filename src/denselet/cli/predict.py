"""`denselet predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from denselet._outputs import check_output
from denselet.cli import options
from denselet.cli.tables import table_command
from denselet.table.run_folder import model_path

if TYPE_CHECKING:
    from denselet.table.reading import ReadOptions


@table_command
def predict(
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
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Write a prediction for each row of a table."""
    from denselet.cli import output
    from denselet.table.cluster import on_cluster
    from denselet.table.model import TableModel
    from denselet.table.prediction import Forecast
    from denselet.table.prediction_files import holds_predictions
    from denselet.table.reading.files import find_files
    from denselet.table.writing import write_table

    files, kept = find_files(file), options.items(keep)
    trained = TableModel.load(model := model_path(model))

    def is_earlier(path: Path) -> bool:
        return holds_predictions(path, kept, files[0], reading, trained.encoder.columns)

    check_output(out, [*files, model], overwrite, is_earlier, "earlier predictions")
    forecast = Forecast(trained, file, reading, kept, interval, explain)
    with on_cluster(scheduler):
        write_table(forecast, out)
    if as_json:
        print(output.to_json({"out": out, "rows": forecast.rows, "notes": forecast.notes}))
        return
    output.remarks(forecast.notes)
    output.say(f"Wrote {forecast.rows:,} predictions to {out}")
