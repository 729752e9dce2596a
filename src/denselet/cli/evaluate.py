"""`denselet evaluate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from denselet.cli import options
from denselet.cli.tables import table_command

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
    as_json: options.Json = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Score a model on a table that holds the true values."""
    from denselet.cli import output
    from denselet.table import evaluation

    summary = evaluation.evaluate(options.load_model(model), file, reading, target).summary()
    if as_json:
        print(output.to_json(summary))
        return
    output.say(f"{summary['target']}: {summary['task']}, {summary['rows']['test']:,} rows", "bold")
    output.scores(summary)
