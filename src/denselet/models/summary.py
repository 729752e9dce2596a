"""The table of layers that `Model.summary` prints."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, pairwise, zip_longest
from typing import Any

from denselet.callbacks.screen import show
from denselet.core import nest

_COLUMNS = {
    "Layer (type)": "<",
    "Output Shape": "<",
    "Param #": ">",
    "Connected to": "<",
    "Trainable": "^",
}
_USUAL_WIDTHS = {"Layer (type)": 31, "Output Shape": 22, "Param #": 13}
_MARGIN = 3  # A border and two spaces go with each column.
_BYTES_PER_WEIGHT = 4


def summary(
    model: Any,
    line_length: int | None = None,
    positions: Sequence[float] | None = None,
    print_fn: Callable[[str], object] | None = None,
    expand_nested: bool = False,
    show_trainable: bool = False,
    layer_range: Sequence[str] | None = None,
) -> None:
    """Print each layer's output shape and parameter count, then the model's totals.

    Args:
        model: The model to describe.
        line_length: The table's width. By default it grows to fit its contents.
        positions: Where each column ends, as a fraction of the width.
        print_fn: Receives the whole text, in place of `print`.
        expand_nested: Also list the layers of nested models.
        show_trainable: Add a column that says whether each layer is trained.
        layer_range: Names or regular expressions of the first and last layer to list.
    """
    layers = _select(model.layers, layer_range) if layer_range is not None else model.layers
    shown = [True, True, True, _branches(model), show_trainable]
    rows = [list(_COLUMNS), *_rows(model, layers, expand_nested)]
    table = [list(compress(row, shown)) for row in rows]
    widths = _widths(table, line_length, positions)
    text = "\n".join([f'Model: "{model.name}"', *_draw(table, widths), *_totals(model)])
    if print_fn is None:
        show(text + "\n")
    else:
        print_fn(text)


def _select(layers: Sequence[Any], layer_range: Sequence[str]) -> Sequence[Any]:
    if isinstance(layer_range, str) or len(layer_range) != 2:
        raise ValueError(f"Expected `layer_range` as two layer names, but got {layer_range!r}.")
    names = [layer.name for layer in layers]
    first, last = (
        [i for i, name in enumerate(names) if name == pattern or re.match(pattern, name)]
        for pattern in layer_range
    )
    if not first or not last:
        raise ValueError(f"Expected `layer_range` to match two of {names}, but got {layer_range}.")
    if first[0] > last[-1]:
        first, last = last, first
    return layers[first[0] : last[-1] + 1]


def _calls(model: Any) -> list[Any]:
    return list(getattr(getattr(model, "_wiring", None), "calls", ()))


def _branches(model: Any) -> bool:
    """Whether the order of the layers leaves it open what feeds what."""
    sources = [tensor.call for call in _calls(model) for tensor in call.inputs]
    return (
        len(sources) > len(_calls(model))
        or len(set(sources)) < len(sources)
        or (bool(sources) and len(model.inputs) > 1)
    )


def _sources(model: Any, layer: Any) -> Iterator[str]:
    for tensor in (x for call in _calls(model) if call.operation is layer for x in call.inputs):
        calls = getattr(tensor.call.operation, "_calls", [tensor.call])
        outputs = [id(output) for output in nest.flatten(tensor.call.outputs)]
        yield f"{tensor.name}[{calls.index(tensor.call)}][{outputs.index(id(tensor))}]"


def _rows(
    model: Any, layers: Sequence[Any], expand_nested: bool, depth: int = 0
) -> Iterator[list[str]]:
    branch = "   " * depth + "└ " if depth else ""
    for layer in layers:
        count = layer.count_params() if layer.built else 0
        yield [
            f"{branch}{layer.name} ({type(layer).__name__})",
            str(getattr(layer, "output_shape", None) or "?"),
            f"{count:,}" if layer.built else "0 (unbuilt)",
            ", ".join(_sources(model, layer)) or "-",
            ("Y" if layer.trainable else "N") if count else "-",
        ]
        if expand_nested:
            yield from _rows(layer, getattr(layer, "layers", ()), expand_nested, depth + 1)


def _widths(
    table: list[list[str]], line_length: int | None, positions: Sequence[float] | None
) -> list[int]:
    """Return the room for text in each column."""
    shares: list[float] = [
        max(_USUAL_WIDTHS.get(cells[0], 0), *map(_needed, cells)) + _MARGIN
        for cells in zip(*table, strict=True)
    ]
    room = line_length - 1 if line_length else sum(shares)
    if positions is not None:
        if not 3 <= len(positions) <= len(shares):
            raise ValueError(f"Expected three `positions`, such as [0.45, 0.8, 1]: {positions}.")
        span = sum(shares[: len(positions)]) / positions[-1]
        shares[: len(positions)] = [
            span * (end - start) for start, end in pairwise([0, *positions])
        ]
    edges = [round(room * sum(shares[:i]) / sum(shares)) for i in range(len(shares) + 1)]
    widths = [end - start - _MARGIN for start, end in pairwise(edges)]
    if min(widths) < 1:
        raise ValueError(
            f"Expected room for every column, but line_length={line_length} and "
            f"positions={positions} leave one with none. Make it wider."
        )
    return widths


def _needed(cell: str) -> int:
    """A list of connections may take a line for each."""
    return max(map(len, re.split(r"(?<=\],) ", cell)))


def _draw(table: list[list[str]], widths: list[int]) -> Iterator[str]:
    def rule(characters: str) -> str:
        left, line, joint, right = list(characters)
        return left + joint.join(line * (width + 2) for width in widths) + right

    def cells(row: list[str], border: str) -> Iterator[str]:
        wrapped = map(textwrap.wrap, row, widths)
        for line in zip_longest(*wrapped, fillvalue=""):
            columns = zip(line, map(_COLUMNS.get, table[0]), widths, strict=True)
            yield border + "".join(f" {text:{side}{n}} {border}" for text, side, n in columns)

    header, *rows = table
    yield rule("┏━┳┓")
    yield from cells(header, "┃")
    for number, row in enumerate(rows):
        yield rule("├─┼┤" if number else "┡━╇┩")
        yield from cells(row, "│")
    yield rule("└─┴┘")


def _totals(model: Any) -> Iterator[str]:
    trainable = sum(math.prod(weight.shape) for weight in model.trainable_weights)
    frozen = sum(math.prod(weight.shape) for weight in model.non_trainable_weights)
    counts = {"Total": trainable + frozen, "Trainable": trainable, "Non-trainable": frozen}
    for label, count in counts.items():
        yield f" {label} params: {count:,} ({_memory(count * _BYTES_PER_WEIGHT)})"


def _memory(size: float) -> str:
    for unit in ("B", "KB", "MB"):
        if size < 1024:
            return f"{size:.2f} {unit}"
        size /= 1024
    return f"{size:.2f} GB"
