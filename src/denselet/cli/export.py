"""`denselet export`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from denselet._files import reserving_stdout
from denselet._outputs import OVERWRITE_ADVICE
from denselet.cli import options
from denselet.cli.errors import one_line_errors
from denselet.table.writing.run_folder import model_path

if TYPE_CHECKING:
    from denselet.models import Model
    from denselet.table.model import TableModel


class Format(StrEnum):
    ONNX = "onnx"
    C = "c"


def export(
    model: Annotated[
        Path, typer.Argument(help="A .denselet, .keras or .h5 file, or the folder `train` wrote.")
    ],
    out: Annotated[Path, typer.Option(help="The file to write, or -. C's header goes beside it.")],
    to: Annotated[Format | None, typer.Option(help="By default, the ending of --out.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a model, with its preprocessing, as ONNX or as C."""
    from denselet.cli.output import say
    from denselet.export import check_export, export

    with one_line_errors(), reserving_stdout(out):
        source, format = model_path(model), to and to.value
        check_export(out, format, [source], overwrite, OVERWRITE_ADVICE)
        files = export(_load(source), out, format, overwrite)
        say(f"Wrote {' and '.join(map(str, files))}")


def _load(path: Path) -> "Model | TableModel":
    if path.suffix in (".keras", ".h5", ".hdf5"):
        from denselet.saving import load_model

        return load_model(path, compile=False)
    from denselet.table.model import TableModel

    return TableModel.load(path)
