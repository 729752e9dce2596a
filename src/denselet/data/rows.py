"""Match the data given to `fit`, `evaluate` and `predict` with a model's inputs and outputs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet.core import nest
from denselet.core.tensor import Dims, known_size
from denselet.data.arrays import require_finite, to_array

Array = NDArray[Any]


@dataclass
class Rows:
    """Arrays of one length. `targets` and `weights` have one entry, or None, for each output."""

    inputs: Any
    targets: list[Array | None]
    weights: list[Array | None]

    def __post_init__(self) -> None:
        groups = {"x": nest.flatten(self.inputs), "y": self.targets, "sample_weight": self.weights}
        lengths = [(role, len(a)) for role, group in groups.items() for a in group if a is not None]
        if len({length for _, length in lengths}) > 1:
            listed = ", ".join(f"{role} has {length}" for role, length in lengths)
            raise ValueError(f"Expected the same number of rows in all the data, but {listed}.")

    def __len__(self) -> int:
        return len(self.arrays[0])

    def __getitem__(self, rows: slice) -> "Rows":
        return self.refill([array[rows] for array in self.arrays])

    @cached_property
    def arrays(self) -> list[Array]:
        parts = nest.flatten([self.inputs, self.targets, self.weights])
        return [array for array in parts if array is not None]

    @property
    def shapes(self) -> list[Dims]:
        return [(None, *array.shape[1:]) for array in self.arrays]

    @property
    def structure(self) -> str:
        """All that a traced step depends on."""
        return repr(self.unpack(self.shapes))

    def unpack(self, values: Sequence[Any]) -> tuple[Any, list[Any], list[Any]]:
        """Arrange `values`, which follow `arrays`, as inputs, targets and weights."""
        remaining = iter(values)
        parts: tuple[Any, list[Any], list[Any]] = nest.map_leaves(
            lambda array: None if array is None else next(remaining),
            (self.inputs, self.targets, self.weights),
        )
        return parts

    def refill(self, arrays: Sequence[Array]) -> "Rows":
        return Rows(*self.unpack(arrays))

    def split(self, share: float) -> tuple["Rows", "Rows"]:
        """Hold out the last `share` of the rows, rounding as Keras does."""
        cut = math.floor(len(self) * (1.0 - share)) if 0 < share < 1 else 0
        if not 0 < cut < len(self):
            raise ValueError(
                f"validation_split={share} leaves no rows on one side of the {len(self)} given. "
                "Expected a share between 0 and 1 that leaves some on both."
            )
        return self[:cut], self[cut:]


def checked(value: Any, role: str) -> Array:
    array = to_array(value, role)
    require_finite(array, role, value)
    return array


def as_inputs(x: Any, convert: Callable[[Any], Array]) -> Any:
    """Convert data whose structure no model dictates. A list of tables is several inputs."""
    if isinstance(x, Mapping):
        return {name: convert(value) for name, value in x.items()}
    if isinstance(x, list | tuple) and x and all(len(getattr(v, "shape", ())) > 1 for v in x):
        return [convert(value) for value in x]
    return convert(x)


def by_name(value: Any, names: Sequence[str], role: str, partial: bool = False) -> list[Any]:
    """Order a list or a dict that has an entry for each of several inputs or outputs."""
    if isinstance(value, Mapping):
        if set(value) - set(names) or (not partial and set(names) - set(value)):
            raise ValueError(f"Expected {role} for {list(names)}, but got it for {list(value)}.")
        return [value.get(name) for name in names]
    if not isinstance(value, list | tuple) or len(value) != len(names):
        given = f"{len(value)} entries" if isinstance(value, list | tuple) else "a single one"
        raise ValueError(
            f"Expected {role} as a list or a dict with an entry for each of {list(names)}, "
            f"but got {given}."
        )
    return list(value)


def one_each(
    data: Any, shapes: Mapping[str, Dims], role: str, partial: bool = False
) -> list[tuple[Any, str]]:
    """Part data among named inputs or outputs, each with how an error should call it."""
    if len(shapes) > 1 or isinstance(data, Mapping):
        values = by_name(data, list(shapes), role, partial)
        return [(value, f"{role}[{name!r}]") for value, name in zip(values, shapes, strict=True)]
    (dims,) = shapes.values()
    if isinstance(data, list | tuple) and len(data) == 1 and hasattr(data[0], "shape"):
        rank = len(data[0].shape)  # A table in a list, or a list of one row?
        if rank == len(dims) or (rank == 1 and (known_size(dims) == 1 or role[-1] != "x")):
            (data,) = data
    return [(data, role)]


def shaped(array: Array, dims: Dims, role: str) -> Array:
    """Fit an array to an input's shape, adding or dropping only a last axis of size 1."""
    row, wanted = array.shape[1:], dims[1:]
    if row == wanted:
        return array
    if row == (*wanted, 1) or (*row, 1) == wanted:
        return array[..., 0] if len(row) > len(wanted) else array[..., None]
    advice = "Check the columns against the model's `Input`."
    if array.shape == wanted:
        advice = "For a single row, wrap it in another list, or use `row[None]`."
    raise ValueError(
        f"Expected {role} of shape {str(dims).replace('None', 'rows')}, "
        f"but got {array.shape}. {advice}"
    )


def row_weights(value: Any, role: str) -> Array:
    weights = checked(value, role)
    return weights[:, 0] if weights.shape[1:] == (1,) else weights


def class_weights(weight_of: Mapping[Any, float], targets: Array) -> Array:
    """Each row's weight, by its class. As in Keras, a class that is not listed weighs 1."""
    try:
        table = {int(label): float(weight) for label, weight in weight_of.items()}
    except (AttributeError, TypeError, ValueError):
        raise ValueError(
            f"Expected `class_weight` as a dict from class number to weight, but got "
            f"{weight_of!r}. For an array of weights, use dict(enumerate(weights))."
        ) from None
    require_finite(np.array(list(table.values())), "class_weight")
    one_hot = targets.ndim > 1 and targets.shape[-1] > 1
    classes = targets.argmax(-1) if one_hot else np.round(targets.astype(np.float32, copy=False))
    if classes.ndim > 1 and classes.shape[-1] == 1:
        classes = classes[..., 0]
    weights = np.ones(classes.shape, np.float32)
    for label, weight in table.items():
        weights[classes == label] = weight
    return weights
