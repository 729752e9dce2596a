"""The calls that lead from a model's inputs to its outputs."""

from collections import Counter
from typing import Any

from denselet import ops
from denselet.core import nest
from denselet.core.symbolic import Call, KerasTensor
from denselet.core.tensor import Tensor, as_tensor
from denselet.data.rows import by_name
from denselet.layers.input import InputLayer
from denselet.layers.layer import Layer


class Wiring:
    def __init__(self, inputs: Any, outputs: Any) -> None:
        self.inputs, self.outputs = inputs, outputs
        for tensor in nest.flatten([inputs, outputs]):
            if not isinstance(tensor, KerasTensor):
                raise TypeError(
                    "Expected a model's inputs and outputs to come from `Input` and from calling "
                    f"layers on it, but got {tensor!r}."
                )
        self.calls = self._find_calls()
        self.layers = self._order_layers()
        for name, count in Counter(layer.name for layer in self.layers).items():
            if count > 1:
                raise ValueError(f"Expected unique layer names, but {count} are called {name!r}.")

    def replay(self, inputs: Any) -> Any:
        values: dict[KerasTensor, Tensor] = {}
        tensors, names = nest.flatten(self.inputs), names_of(self.inputs)
        given = by_name(
            inputs if isinstance(inputs, dict) else nest.flatten(inputs), names, "inputs"
        )
        for tensor, value in zip(tensors, given, strict=True):
            source, value = tensor.call.operation, _reshape_to_input(as_tensor(value), tensor)
            values[tensor] = source.call(value) if isinstance(source, InputLayer) else value
        for call in self.calls:
            results = nest.flatten(call.replay(values.__getitem__))
            values.update(zip(nest.flatten(call.outputs), results, strict=True))
        return nest.map_leaves(values.__getitem__, self.outputs)

    def _find_calls(self) -> list[Call]:
        """List the calls, each after those that feed it."""
        given = set(nest.flatten(self.inputs))
        ordered: dict[Call, None] = {}
        stack = [(tensor, False) for tensor in reversed(nest.flatten(self.outputs))]
        while stack:
            tensor, ready = stack.pop()
            if ready:
                ordered[tensor.call] = None
            elif tensor not in given and tensor.call not in ordered:
                if not tensor.call.inputs:
                    raise ValueError(f"The outputs need {tensor.name!r}, which is not in `inputs`.")
                stack += [(tensor, True), *((x, False) for x in reversed(tensor.call.inputs))]
        return list(ordered)

    def _order_layers(self) -> list[Layer]:
        """Keras's order, which the weights follow: furthest from the outputs first."""
        depth_of_call: dict[Call, int] = {}
        depth_of: dict[Any, int] = {}
        for call in reversed(self.calls):
            key = call.operation if isinstance(call.operation, Layer) else call
            depth = depth_of[key] = max(depth_of_call.get(call, 0), depth_of.get(key, 0))
            for source in (tensor.call for tensor in call.inputs):
                depth_of_call[source] = max(depth + 1, depth_of_call.get(source, 0))

        met: dict[Any, None] = {}
        stack, seen = nest.flatten(self.outputs)[::-1], set(nest.flatten(self.inputs))
        while stack:
            tensor = stack.pop()
            met.setdefault(tensor.call.operation)
            if tensor not in seen:
                seen.add(tensor)
                stack += reversed(tensor.call.inputs)
        for tensor in nest.flatten(self.inputs):
            if isinstance(source := tensor.call.operation, InputLayer):
                met.setdefault(source)
                depth_of[source] = depth_of_call.get(tensor.call, 0)
        layers = [layer for layer in met if isinstance(layer, Layer) and layer in depth_of]
        return sorted(layers, key=lambda layer: -depth_of[layer])


def names_of(tensors: Any) -> list[str]:
    """A dict's keys, or else the names of the layers that made the tensors."""
    if isinstance(tensors, dict):
        return sorted(tensors)
    names = [getattr(x, "name", f"output_{i + 1}") for i, x in enumerate(nest.flatten(tensors))]
    return [f"{n}_{names[:i].count(n)}" if n in names[:i] else n for i, n in enumerate(names)]


def _reshape_to_input(value: Tensor, tensor: KerasTensor) -> Tensor:
    """Fit a tensor to an input, adding or dropping only a last axis of size 1."""
    row, wanted = value.shape[1:], tensor.shape[1:]
    if row == wanted:
        return value
    if row == (*wanted, 1) or (*row, 1) == wanted:
        return ops.reshape(value, (value.shape[0], *wanted))
    raise ValueError(f"Expected shape {tensor.shape} for {tensor.name!r}, but got {value.shape}.")
