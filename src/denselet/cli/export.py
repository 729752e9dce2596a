"""`denselet export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from denselet.cli import options
from denselet.cli.destinations import check_destination
from denselet.cli.errors import one_line_errors


class Format(StrEnum):
    ONNX = "onnx"
    C = "c"


def export(
    model: Annotated[
        Path, typer.Argument(help="A .denselet, .keras or .h5 file, or the folder `train` wrote.")
    ],
    out: Annotated[Path, typer.Option(help="The file to write. C's header goes beside it.")],
    to: Annotated[Format | None, typer.Option(help="By default, the ending of --out.")] = None,
) -> None:
    """Write a model, with its preprocessing, as ONNX or as C."""
    from denselet import saving
    from denselet.cli.output import say
    from denselet.export import export

    with one_line_errors():
        check_destination(out, inputs=[options.model_path(model)])
        is_network = model.suffix in (".keras", ".h5", ".hdf5")
        loaded = (
            saving.load_model(model, compile=False)
            if is_network
            else options.load_model(model).model_
        )
        files = export(loaded, out, to and to.value)
    say(f"Wrote {' and '.join(map(str, files))}")
