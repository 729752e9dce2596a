"""A model whose layers stand in a line."""

from collections.abc import Iterable, Sequence
from typing import Any

from denselet.core import nest
from denselet.core.symbolic import KerasTensor
from denselet.core.tensor import Tensor
from denselet.layers.input import Input, InputLayer, inputs_of_shape
from denselet.layers.layer import Layer
from denselet.models.model import Model
from denselet.models.wiring import Wiring

MAX_DEPTH = 1000


class Sequential(Model):
    """A stack of layers. Its input shape comes from an `Input`, `input_shape=` or the data.

    Args:
        layers (list of Layer, default None): In order. More can follow with `add`.
        trainable (bool, default True), name (str, default None): As for any `Layer`.
    """

    def __init__(
        self, layers: Iterable[Any] | None = None, trainable: bool = True, name: str | None = None
    ) -> None:
        super().__init__(name=name, trainable=trainable)
        self._stack: list[Layer] = []
        self._tensors: list[KerasTensor] = []  # The input, then each layer's output.
        for layer in layers or ():
            self._append(layer)
        self._rewire()

    @property  # type: ignore[misc]
    def layers(self) -> list[Layer]:
        return list(self._stack)

    def add(self, layer: Any) -> None:
        self._append(layer)
        self._rewire()

    def _append(self, layer: Any) -> None:
        if isinstance(layer, KerasTensor):
            layer = layer.call.operation
        if not isinstance(layer, Layer):
            raise TypeError(
                f"Expected a Denselet layer, such as Dense(8), but got {layer!r}. "
                "If it comes from Keras or TensorFlow, import it from denselet instead."
            )
        if len(self._stack) == MAX_DEPTH:
            raise ValueError(f"Expected up to {MAX_DEPTH:,} layers in a line, but got more.")
        if any(other.name == layer.name and other is not layer for other in self._stack):
            raise ValueError(f"Expected unique layer names, but {layer.name!r} is taken.")
        if isinstance(layer, InputLayer):
            if self._stack or self._tensors:
                raise ValueError("An `Input` can only come first in a Sequential model.")
            self._tensors = [layer.output]
            return
        if not self._stack and not self._tensors and (shape := _declared_shape(layer)):
            self._tensors = [Input(shape)]
        if self._tensors:
            self._tensors.append(layer(self._tensors[-1]))
        self._stack.append(layer)

    def _is_plain_graph(self) -> bool:
        return type(self).__init__ is Sequential.__init__

    def _rewire(self) -> None:
        self._wire(Wiring(self._tensors[0], self._tensors[-1]) if self._tensors[1:] else None)

    def pop(self) -> Layer:
        """Remove the last layer, and return it."""
        if not self._stack:
            raise ValueError(f"{self.name} has no layers to remove.")
        if self._tensors:
            self._tensors.pop()
        self._rewire()
        return self._stack.pop()

    def build(self, input_shape: Any = None) -> None:
        if not self._stack:
            raise ValueError(f"{self.name} has no layers. Give it some with `add`.")
        if not self._tensors:
            if input_shape is None:
                raise ValueError("Expected the input's shape, as in `build((None, 13))`.")
            tensors: list[Any] = [inputs_of_shape(input_shape)]
            for layer in self._stack:
                tensors.append(layer(tensors[-1]))
            self._tensors = tensors
            self._rewire()

    def _arrange_inputs(self, x: Any, role: str) -> Any:
        if self._wiring is None:
            arrays = super()._arrange_inputs(x, role)
            self.build(nest.map_leaves(lambda array: array.shape, arrays))
        return super()._arrange_inputs(x, role)


def _declared_shape(layer: Layer) -> Sequence[int] | None:
    if isinstance(layer, Model) and layer._wiring and isinstance(layer.input, Tensor):
        return [size or 1 for size in layer.input.shape[1:]]
    return layer._declared_shape
