"""Write a model in a form that runs without Python or Denselet.

`sources` traces a model into a `Formula` of the engine's primitives, and each format renders that.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from denselet._files import is_stream, writing
from denselet._outputs import check_output, first_bytes
from denselet.export import sources
from denselet.export.formula import Formula
from denselet.models import Model

if TYPE_CHECKING:
    from denselet.table.model import TableModel

FORMATS = {".onnx": "onnx", ".c": "c", ".h": "c"}

# How each file starts: with a banner, or with ONNX's IR version and producer.
_SIGNATURES = {
    "c": rb"/\* (A model e|E)xported by Denselet ",
    "onnx": rb"(?s)\x08.\x12\x08denselet",
}

Renderer = Callable[[Formula, Path], dict[Path, bytes]]


def export(
    model: "Model | TableModel",
    path: str | PathLike[str],
    format: str | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write a network or a table model, in the format that is named or that the path implies.

    All of the format's files are written or, on an error, none. Their paths are returned.
    A `.onnx` file is replaced, as in Keras. Any other needs `overwrite`, unless we wrote it.
    """
    path = Path(path)
    format = _format(path, format)
    overwrite |= path.suffix == f".{format}" == ".onnx"
    check_export(path, format, (), overwrite, "Choose another path, or delete that file.")
    render: Renderer = import_module(f"{__name__}.{format}").render
    formula = sources.of_network(model) if isinstance(model, Model) else sources.of_table(model)
    if format == "c" and _destinations(path, format) == [path]:
        source, header = render(formula, Path("model.c")).values()
        files = {path: source.replace(b'#include "model.h"', header, 1)}
    else:
        files = render(formula, path)
    with ExitStack() as drafts:
        for file, content in files.items():
            draft = drafts.enter_context(writing(file))
            draft.write(content)
            draft.flush()  # A full disk must show before any file is replaced.
    return list(files)


def check_export(
    path: Path, format: str | None, inputs: Sequence[Path], overwrite: bool, advice: str
) -> None:
    """Refuse an export if any of its files may not be written."""
    format = _format(path, format)

    def is_our_export(file: Path) -> bool:
        return bool(re.match(_SIGNATURES[format], first_bytes(file, 64)))

    kind = f"Denselet's {format.upper()} export"
    for file in _destinations(path, format):
        check_output(file, inputs, overwrite, is_our_export, kind, advice)


def _format(path: Path, given: str | None) -> str:
    if (format := given or FORMATS.get(path.suffix, "")) not in FORMATS.values():
        raise ValueError(
            "Expected the format 'onnx' or 'c', or a path that ends in .onnx or .c, but got "
            f"format={given!r} and {str(path)!r}."
        )
    return format


def _destinations(path: Path, format: str) -> list[Path]:
    """The files to write. A stream gets one, with the header inlined in the source."""
    if format == "c" and path.suffix in (".c", ".h"):
        return [path.with_suffix(".c"), path.with_suffix(".h")]
    if format == "c" and not is_stream(path):
        return [Path(f"{path}.c"), Path(f"{path}.h")]
    return [path]
