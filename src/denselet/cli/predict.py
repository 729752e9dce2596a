"""`denselet predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from denselet.cli import options
from denselet.cli.destinations import check_destination
from denselet.cli.tables import table_command

if TYPE_CHECKING:
    from denselet.table.reading import ReadOptions


@table_command
def predict(
    model: options.Model,
    file: options.File,
    out: Annotated[Path, typer.Option(help="The CSV or Parquet file to write.")],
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
    as_json: options.Json = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Write a prediction for each row of a table."""
    check_destination(out, inputs=[file, options.model_path(model)])

    from denselet.cli import output
    from denselet.table import evaluation
    from denselet.table.writing import write_table

    estimator = options.load_model(model)
    kept = options.items(keep)
    results, notes = evaluation.predict(estimator, file, reading, kept, interval, explain)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_table([results], out)
    if as_json:
        print(output.to_json({"out": out, "rows": len(results), "notes": notes}))
        return
    output.remarks(notes)
    output.say(f"Wrote {len(results):,} predictions to {out}")
