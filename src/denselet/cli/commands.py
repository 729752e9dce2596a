"""What every table command has in common: options for reading files, and one-line errors."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

from denselet._files import reserving_stdout
from denselet.cli.errors import one_line_errors


def _reading(
    separator: Annotated[str | None, Option(help="One character, or 'tab'.")] = None,
    encoding: Annotated[str | None, Option(help="Such as utf-8 or cp1252.")] = None,
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether a row names the columns.")
    ] = None,
    skip_rows: Annotated[int | None, Option(help="Rows above the header.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark: '.' or ','.")] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    missing: Annotated[
        list[str] | None, Option(help="Another mark for a missing value. May be repeated.")
    ] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    pad_rows: Annotated[bool, Option("--pad-rows", help="End short rows with blanks.")] = False,
    keep_totals: Annotated[
        bool, Option("--keep-totals", help="Keep rows that add up others.")
    ] = False,
) -> None:
    """Declares an option for each field of `ReadOptions`."""


_declaration = typer.Typer(add_completion=False)
_declaration.command()(_reading)
_READING = typer.main.get_command(_declaration).params


class TableCommand(TyperCommand):
    """Adds the reading options. The command finds those that were given in `context.obj`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += _READING

    def invoke(self, ctx: Any) -> Any:
        given = {str(option.name): (ctx.params.pop(option.name), option) for option in _READING}
        ctx.obj = {name: x for name, (x, option) in given.items() if x not in (option.default, ())}
        written = ctx.params.get("out") or ctx.params.get("report")
        with one_line_errors(), reserving_stdout(written and Path(written)):
            return super().invoke(ctx)
