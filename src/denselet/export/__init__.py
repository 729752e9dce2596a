"""Write a model in a form that runs without Python or Denselet.

`sources` traces a model into a `Formula` of the engine's primitives, and each format renders that.
"""

from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from denselet._files import replacing
from denselet.export import sources
from denselet.export.formula import Formula
from denselet.models import Model

if TYPE_CHECKING:
    from denselet.table.model import TableModel

FORMATS = {".onnx": "onnx", ".c": "c", ".h": "c"}

Renderer = Callable[[Formula, Path], dict[Path, bytes]]


def export(
    model: "Model | TableModel", path: str | PathLike[str], format: str | None = None
) -> list[Path]:
    """Write a network or a table model, in the format that is named or that the path implies.

    All of the format's files are written or, on an error, none. Their paths are returned.
    """
    path = Path(path)
    chosen = format or FORMATS.get(path.suffix)
    if chosen not in FORMATS.values():
        raise ValueError(
            "Expected the format 'onnx' or 'c', or a path that ends in .onnx or .c, but got "
            f"{format=} and {str(path)!r}."
        )
    render: Renderer = import_module(f"{__name__}.{chosen}").render
    formula = sources.of_network(model) if isinstance(model, Model) else sources.of_table(model)
    files = render(formula, path)
    if folders := [str(file) for file in files if file.is_dir()]:
        raise ValueError(f"Cannot write the file {folders[0]}, as a folder has that name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for file, content in files.items():
            drafts.enter_context(replacing(file)).write_bytes(content)
    return list(files)
