"""The options of the commands that write a report."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from denselet._files import is_stream
from denselet._outputs import check_output, is_report

Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a report.")]
NoRows = Annotated[
    bool, typer.Option("--no-rows", help="Keep all row-level data out of the report.")
]

_NO_BEARING_ON_THE_MODEL = ("out", "overwrite", "as_json")


def check_report(path: Path | None, inputs: list[Path], overwrite: bool) -> None:
    from denselet.table.reading.files import find_files

    if path is None:
        return
    if path.suffix.lower() not in (".html", ".htm") and not is_stream(path):
        raise ValueError(f"--report takes a file such as report.html, but got {path}.")
    files = [file for each in inputs for file in find_files(each)]
    advice = "Choose another --report, or pass --overwrite."
    check_output(path, files, overwrite, is_report, "Denselet's report", advice)


def command_line(context: typer.Context) -> str:
    """The running command, with its seed and without the options left at their defaults."""
    words = ["denselet", str(context.info_name)]
    for option in context.command.params:
        value = (context.params | context.obj).get(option.name)
        if option.name in _NO_BEARING_ON_THE_MODEL or value is None:
            continue
        if option.param_type_name == "argument":
            words.append(str(value))
        elif value != option.default or option.name == "seed":
            if isinstance(value, bool):
                words.append((option.opts if value else option.secondary_opts)[0])
            else:
                for each in value if isinstance(value, list | tuple) else [value]:
                    words += [option.opts[0], str(each)]
    return shlex.join(words)
