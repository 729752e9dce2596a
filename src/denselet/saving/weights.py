"""Keras 3's layout of weights, in `.weights.h5` files and inside `.keras` files."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from denselet._catalog import snake_case
from denselet.layers import Layer
from denselet.models import Model
from denselet.random import SeedGenerator
from denselet.saving import state
from denselet.saving.hdf5 import Contents, join
from denselet.saving.objects import class_name_of

_STREAMS = "denselet_random_streams"  # Beside a layer's `vars`, where Keras does not look.


def gather(model: Model, include_optimizer: bool = True) -> Contents:
    contents = Contents()

    def put(path: str, name: str, variables: list[Any]) -> None:
        contents.groups[join(path, "vars")] = {"name": name}
        for index, variable in enumerate(variables):
            contents.arrays[join(path, "vars", index)] = variable.numpy()

    for path, layer in _walk(model, "", set()):
        put(path, layer.name, layer._own_weights)
        if streams := _streams(layer):
            contents.arrays[join(path, _STREAMS)] = np.ravel([s.counter.values for s in streams])
    if include_optimizer and model.optimizer:
        put("optimizer", model.optimizer.name, model.optimizer.variables)
    return contents


def plan(model: Model, contents: Contents, skip_mismatch: bool = False) -> state.Plan:
    # Keras 2's `.keras` files have another name for `layers`, and on Windows another separator.
    arrays = {
        path.replace("\\", "/").replace("_layer_checkpoint_dependencies", "layers"): array
        for path, array in contents.arrays.items()
    }

    def take(path: str) -> state.Arrays:
        found: list[Any] = []
        while (key := join(path, "vars", len(found))) in arrays:
            found.append(arrays.pop(key))
        return found

    steps: state.Plan = []
    for path, layer in _walk(model, "", set()):
        steps += state.plan_layer(layer, layer._own_weights, take(path), skip_mismatch)
    if model.optimizer:
        steps += state.plan_optimizer(model.optimizer.variables, take("optimizer"))
    if not model.weights and any(_is_layer_weight(path) for path in arrays):
        raise ValueError(f"The file has weights, but {model.name} has none to put them in.")
    return steps


def resume_random_streams(model: Model, contents: Contents) -> None:
    """Let dropout and noise carry on where they were, if Denselet wrote the file."""
    for path, layer in _walk(model, "", set()):
        if (positions := contents.arrays.get(join(path, _STREAMS))) is not None:
            for stream, position in zip(_streams(layer), positions, strict=True):
                stream.counter.values[...] = position


def _is_layer_weight(path: str) -> bool:
    return "vars/" in path and not path.startswith(("optimizer/", "metrics/"))


def _streams(layer: Layer) -> list[SeedGenerator]:
    return [value for value in vars(layer).values() if isinstance(value, SeedGenerator)]


def _walk(holder: Any, path: str, seen: set[Layer]) -> Iterator[tuple[str, Layer]]:
    """Find each layer once, under its attribute's name or, in a list, its class's name."""
    if isinstance(holder, Layer):
        if holder in seen:
            return
        seen.add(holder)
        yield path, holder
        children = vars(holder) | ({"layers": holder.layers} if isinstance(holder, Model) else {})
        first = "layers" if isinstance(holder, Model) and holder._wiring else None
        for name in sorted(children, key=lambda name: (name != first, name[0] == "_", name)):
            yield from _walk(children[name], join(path, name), seen)
    elif isinstance(holder, list | tuple | dict):
        uses: Counter[str] = Counter()
        for item in holder.values() if isinstance(holder, dict) else holder:
            if isinstance(item, Layer | list | tuple | dict):
                stem = snake_case(class_name_of(item)) if isinstance(item, Layer) else "container"
                yield from _walk(
                    item, join(path, f"{stem}_{uses[stem]}" if uses[stem] else stem), seen
                )
                uses[stem] += 1
