"""Keras 3's layout of weights, in `.weights.h5` files and inside `.keras` files."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet._catalog import snake_case, unique_name
from denselet._hooks import STORING, overrides, refuse
from denselet.layers import Layer
from denselet.metrics import Metric
from denselet.random import SeedGenerator
from denselet.saving import assets, state
from denselet.saving.hdf5 import Contents, join
from denselet.saving.objects import class_name_of
from denselet.saving.saveable import Saveable

_STREAMS = "denselet_random_streams"  # Beside a layer's `vars`, where Keras does not look.
_NOT_LAYERS = ("optimizer", "metrics")


def parts(model: Saveable, include_optimizer: bool = True) -> list[tuple[str, Any]]:
    """All that has state to save, each with its path in the file."""
    optimizer = [("optimizer", model.optimizer)] if include_optimizer and model.optimizer else []
    return [*_walk(model, "", set()), *optimizer]


def gather(model: Saveable, include_optimizer: bool = True) -> Contents:
    contents = Contents()
    for path, part in parts(model, include_optimizer):
        for metric in part._held(Metric) if isinstance(part, Layer) else ():
            refuse(metric, STORING)
        store: dict[str, Any] = {}
        part.save_own_variables(store)
        contents.groups[join(path, "vars")] = {"name": part.name}
        for key, value in store.items():
            contents.arrays[join(path, "vars", key)] = _as_numbers(part, key, value)
        if streams := _streams(part):
            contents.arrays[join(path, _STREAMS)] = np.ravel([s.counter.values for s in streams])
    return contents


def plan(
    model: Saveable, contents: Contents, skip_mismatch: bool = False, assets_root: str | None = None
) -> state.Plan:
    stores: dict[str, dict[str, NDArray[Any]]] = defaultdict(dict)
    for path, array in contents.arrays.items():
        # Keras 2's `.keras` files have another name for `layers`, and on Windows another separator.
        path = path.replace("\\", "/").replace("_layer_checkpoint_dependencies", "layers")
        owner, found, key = f"/{path}".rpartition("/vars/")
        if found:
            stores[owner[1:]][key] = array

    steps: state.Plan = []
    for path, part in parts(model):
        store = stores.pop(path, {})
        if overrides(part, "load_own_variables") and (store or part is not model.optimizer):
            writable = {key: array.copy() for key, array in store.items()}
            steps += state.plan_hook(part, "load_own_variables", writable, skip_mismatch)
        elif isinstance(part, Layer):
            steps += state.plan_layer(part, part._own_weights, store, skip_mismatch)
        else:
            steps.append(partial(part.load_own_variables, store))
        if assets_root and overrides(part, "load_assets"):
            steps += state.plan_hook(part, "load_assets", assets.folder_of(assets_root, path))
    if not model.weights and any(path.split("/")[0] not in _NOT_LAYERS for path in stores):
        raise ValueError(f"The file has weights, but {model.name} has none to put them in.")
    return steps


def resume_random_streams(model: Saveable, contents: Contents) -> None:
    """Let dropout and noise carry on where they were, if Denselet wrote the file."""
    for path, layer in _walk(model, "", set()):
        if (positions := contents.arrays.get(join(path, _STREAMS))) is not None:
            for stream, position in zip(_streams(layer), positions, strict=True):
                stream.counter.values[...] = position


def _as_numbers(part: Any, key: str, value: Any) -> NDArray[Any]:
    if (array := np.asarray(value)).dtype.kind not in "biuf":
        raise ValueError(
            f"Expected `{type(part).__name__}.save_own_variables` to store numbers, but {key!r} "
            f"has the type {array.dtype}. Write text and other data to a file in `save_assets`."
        )
    return array


def _streams(layer: Layer) -> list[SeedGenerator]:
    return [value for value in vars(layer).values() if isinstance(value, SeedGenerator)]


def _walk(holder: Any, path: str, seen: set[Layer]) -> Iterator[tuple[str, Layer]]:
    """Find each layer once, under its attribute's name or, in a list, its class's name."""
    if isinstance(holder, Layer):
        if holder in seen:
            return
        seen.add(holder)
        yield path, holder
        children = vars(holder) | (
            {"layers": holder.layers} if isinstance(holder, Saveable) else {}
        )
        first = "layers" if isinstance(holder, Saveable) and holder._wiring else None
        for name in sorted(children, key=lambda name: (name != first, name[0] == "_", name)):
            yield from _walk(children[name], join(path, name), seen)
    elif isinstance(holder, list | tuple | dict):
        uses: Counter[str] = Counter()
        for item in holder.values() if isinstance(holder, dict) else holder:
            if isinstance(item, Layer | list | tuple | dict):
                stem = snake_case(class_name_of(item)) if isinstance(item, Layer) else "container"
                yield from _walk(item, join(path, unique_name(stem, uses)), seen)
