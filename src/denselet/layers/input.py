"""Where data enters a model."""

from collections.abc import Sequence
from typing import Any

from denselet import ops
from denselet._arguments import positive_integer
from denselet.core.symbolic import Call, KerasTensor
from denselet.core.tensor import Dims, Tensor, dtype_name, require_size
from denselet.layers.layer import Layer, catalog
from denselet.runtime.step import placeholder


@catalog.register()
class InputLayer(Layer):
    """Any batch size works, whatever is declared here."""

    def __init__(
        self,
        shape: Sequence[int] | None = None,
        batch_size: int | None = None,
        dtype: object = None,
        batch_shape: Sequence[int | None] | None = None,
        name: str | None = None,
        input_shape: Sequence[int] | None = None,
        batch_input_shape: Sequence[int | None] | None = None,
        sparse: bool | None = False,  # Sparse matrices are taken either way.
    ) -> None:
        super().__init__(name=name)
        batch_shape = batch_shape or batch_input_shape
        sizes = batch_shape[1:] if batch_shape else input_shape if shape is None else shape
        if sizes is None:
            raise ValueError("Expected the shape of one row, as in `Input(shape=(13,))`.")
        sizes = sizes if isinstance(sizes, Sequence) else [sizes]
        self.batch_shape: Dims = (None, *(positive_integer("shape", size) for size in sizes))
        require_size(self.batch_shape, "each row of an input")
        self.dtype = dtype_name(dtype)
        self.built = True
        call = Call(self, (), {})
        call.outputs = KerasTensor(placeholder(self.batch_shape)[1], call)
        self._calls.append(call)

    def call(self, inputs: Tensor) -> Tensor:
        return ops.cast(inputs, self.dtype)

    @property
    def input(self) -> Any:
        return self.output


def Input(*args: Any, **kwargs: Any) -> KerasTensor:
    """Start a model: return a symbolic tensor of shape (None, *shape).

    Args:
        shape (tuple of int): The shape of one row, such as `(13,)`.
        dtype (str, default "float32"): An integer type truncates the values.
        name (str, default None): This input's key, when the data is a dict or a frame.
    """
    output: KerasTensor = InputLayer(*args, **kwargs).output
    return output


def inputs_of_shape(shape: Any) -> Any:
    """An `Input` for a shape that includes the batch axis, or for each in a list or a dict."""
    if isinstance(shape, dict):
        return {name: Input(batch_shape=item, name=name) for name, item in shape.items()}
    if isinstance(shape[0], list | tuple):
        return [inputs_of_shape(item) for item in shape]
    return Input(batch_shape=tuple(shape))
