"""What every table command has in common: options for reading files, and one-line errors."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from denselet._files import reserving_stdout
from denselet.cli.errors import one_line_errors

# One for each field of `ReadOptions`. None leaves the matter to the reader.
_READING: dict[str, Any] = {
    "separator": Annotated[str | None, Option(help="One character, or 'tab'.")],
    "encoding": Annotated[str | None, Option(help="Such as utf-8 or cp1252.")],
    "header": Annotated[
        bool | None, Option("--header/--no-header", help="Whether a row names the columns.")
    ],
    "skip_rows": Annotated[int | None, Option(help="Rows above the header.")],
    "decimal": Annotated[str | None, Option(help="The decimal mark: '.' or ','.")],
    "day_first": Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ],
    "missing": Annotated[list[str] | None, Option(help="Another mark for a gap. May be repeated.")],
    "sheet": Annotated[str | None, Option(help="The sheet of a workbook.")],
    "pad_rows": Annotated[bool | None, Option("--pad-rows", help="End short rows with gaps.")],
    "keep_totals": Annotated[
        bool | None, Option("--keep-totals", help="Keep rows that add up others.")
    ],
}


def table_command(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the reading options in place of `command`'s last parameter, which receives them."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from denselet.table.reading import ReadOptions

        stated = {name: value for name in _READING if (value := arguments.pop(name)) is not None}
        with one_line_errors(), reserving_stdout(arguments.get("out") or arguments.get("report")):
            command(**arguments, reading=ReadOptions(**stated))

    *own, reading = inspect.signature(command).parameters.values()
    added = [reading.replace(name=n, annotation=kind, default=None) for n, kind in _READING.items()]
    vars(run)["__signature__"] = inspect.Signature([*own, *added])
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return run
