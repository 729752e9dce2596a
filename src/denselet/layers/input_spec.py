"""What a layer demands of the shape of its input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from denselet.core import nest
from denselet.core.tensor import Dims


@dataclass
class InputSpec:
    """Set a layer's `input_spec` to one of these, or to one for each input. None is any size."""

    dtype: object = None  # Every tensor is float32.
    shape: Sequence[int | None] | None = None
    ndim: int | None = None
    max_ndim: int | None = None
    min_ndim: int | None = None
    axes: Mapping[int, int | None] | None = None
    name: str | None = None

    def allows(self, dims: Dims) -> bool:
        rank = len(dims)
        wanted_rank = self.ndim if self.shape is None else len(self.shape)
        sizes = [*enumerate(self.shape or ()), *(self.axes or {}).items()]
        return (
            wanted_rank in (None, rank)
            and (self.min_ndim or 0) <= rank <= (self.max_ndim or rank)
            and all(
                -rank <= axis < rank and (size is None or dims[axis] in (None, size))
                for axis, size in sizes
            )
        )

    def __repr__(self) -> str:
        given = (f"{name}={value}" for name, value in vars(self).items() if value is not None)
        return f"InputSpec({', '.join(given)})"


def require_match(layer_name: str, input_spec: Any, inputs: Any) -> None:
    specs, shapes = nest.flatten(input_spec), [x.shape for x in nest.flatten(inputs)]
    if len(specs) != len(shapes) or not all(
        spec is None or spec.allows(dims) for spec, dims in zip(specs, shapes, strict=True)
    ):
        raise ValueError(f"{layer_name} expected {input_spec}, but got inputs of shapes {shapes}.")
