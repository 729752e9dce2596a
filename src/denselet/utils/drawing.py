"""Keras's `plot_model`, without Graphviz."""

import os
import sys
from pathlib import Path
from typing import Any

from denselet._files import replacing


def plot_model(
    model: Any,
    to_file: str | os.PathLike[str] | None = "model.png",
    show_shapes: bool = False,
    show_dtype: bool = False,
    show_layer_names: bool = False,
    rankdir: str = "TB",
    expand_nested: bool = False,
    dpi: int = 200,
    show_layer_activations: bool = False,
    show_trainable: bool = False,
) -> Any:
    """Return a Plotly diagram of the layers, and write it as a page that opens offline.

    No image is made, so "model.png" becomes "model.png.html", and `dpi` has nothing to set.
    """
    from denselet.plots.diagrams import boxes

    if rankdir not in ("TB", "LR"):
        raise ValueError(f"Expected `rankdir` to be 'TB' or 'LR', but got {rankdir!r}.")
    asked = {
        "name": show_layer_names,
        "activation": show_layer_activations,
        "shape": show_shapes,
        "dtype": show_dtype,
        "trainable": show_trainable,
        "nested": expand_nested,
    }
    figure = boxes(model, [name for name in asked if asked[name]], sideways=rankdir == "LR")
    if to_file is not None:
        page = Path(to_file) if Path(to_file).suffix == ".html" else Path(f"{to_file}.html")
        with replacing(page) as draft:
            figure.write_html(draft)
        if page != Path(to_file):
            print(f"Denselet draws pages, not images: wrote {page}.", file=sys.stderr)
    return figure
