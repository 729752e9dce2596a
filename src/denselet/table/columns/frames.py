"""Take whatever table a user holds as a pandas frame."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

MAX_COLUMNS = 20_000


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas or Polars frame, or a 2-D array, with unique names that are strings.

    An array's columns are named "1", "2" and so on, like those of a file with no header.
    """
    if isinstance(data, pd.DataFrame):
        frame = data
    elif hasattr(data, "to_pandas") and hasattr(data, "schema"):
        frame = data.to_pandas()
    elif isinstance(data, list) and data and isinstance(data[0], dict):
        frame = pd.DataFrame(data)
    else:
        # Left to itself, NumPy would turn every cell of mixed rows into text.
        array = np.asarray(data, object if isinstance(data, list | tuple) else None)
        if array.ndim != 2:
            raise ValueError(
                f"Expected a frame or a 2D array, got {type(data).__name__} of shape "
                f"{array.shape}. Reshape your data to (rows, columns)."
            )
        names = unique_names([""] * array.shape[1])
        return pd.DataFrame(array, columns=names, copy=False).infer_objects()
    given = frame.columns.tolist()
    names = unique_names(map(str, given))
    return frame if names == given else frame.set_axis(names, axis=1)


def unique_names(names: Iterable[str]) -> list[str]:
    """Name blanks by their position, from 1, and repeats as pandas does: "a", "a.1"."""
    given = [name or str(position) for position, name in enumerate(names, 1)]
    check_width(len(given))
    taken = set(given)
    if len(taken) == len(given):
        return given
    repeats: dict[str, int] = {}
    for position, name in enumerate(given):
        if name in repeats:
            while given[position] in taken:
                repeats[name] += 1
                given[position] = f"{name}.{repeats[name]}"
            taken.add(given[position])
        repeats.setdefault(name, 0)
    return given


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"A table can have up to {MAX_COLUMNS:,} columns; got {columns:,}.")
