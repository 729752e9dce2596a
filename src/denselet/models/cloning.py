"""The same network again, with new weights."""

from collections.abc import Callable
from typing import Any

from denselet.core import nest
from denselet.core.symbolic import Call, KerasTensor
from denselet.layers import Input, InputLayer, Layer
from denselet.models.model import Model
from denselet.models.sequential import Sequential
from denselet.saving.objects import describe, rebuild, serialization_context
from denselet.saving.registry import custom_object_scope


def clone_model(
    model: Model,
    input_tensors: Any = None,
    clone_function: Callable[[Layer], Layer] | None = None,
) -> Model:
    """Return an uncompiled copy with new weights. `clone_function` makes each layer's copy."""
    if input_tensors is None and clone_function is None:
        twin: Model = _fresh(model)
        return twin
    layers = [layer for layer in model.layers if not isinstance(layer, InputLayer)]
    copies = {layer: (clone_function or _fresh)(layer) for layer in layers}
    if input_tensors is None and model._wiring:
        input_tensors = nest.map_leaves(_input_like, model._wiring.inputs)
    if isinstance(model, Sequential):
        start = [] if input_tensors is None else nest.flatten(input_tensors)
        return Sequential([*start, *(copies[layer] for layer in layers)], name=model.name)
    if model._wiring is None:
        raise ValueError("`input_tensors` and `clone_function` need a model made from an `Input`.")
    tensors = dict(zip(model.inputs, nest.flatten(input_tensors), strict=True))
    for call in model._wiring.calls:
        again = Call(copies.get(call.operation, call.operation), call.args, call.kwargs)
        results = nest.flatten(again.replay(tensors.__getitem__))
        tensors.update(zip(nest.flatten(call.outputs), results, strict=True))
    return Model(input_tensors, nest.map_leaves(tensors.__getitem__, model.output), name=model.name)


def _fresh(layer: Layer) -> Any:
    with serialization_context() as context:
        entry = describe(layer)
        with custom_object_scope(context.custom):
            return rebuild(entry)


def _input_like(tensor: KerasTensor) -> KerasTensor:
    dtype = getattr(tensor.call.operation, "dtype", None)
    return Input(batch_shape=tensor.shape, dtype=dtype, name=tensor.name)
