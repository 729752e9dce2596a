"""The older `.h5` layout, which Keras 2 always wrote and Keras 3 still writes on request."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from denselet import _hooks
from denselet.compat.imports import KERAS_VERSION
from denselet.core.variable import Variable
from denselet.layers import Layer
from denselet.optimizers.optimizer import resume
from denselet.saving import state, weights
from denselet.saving.hdf5 import Contents, join
from denselet.saving.objects import Config
from denselet.saving.saveable import Saveable

ATTRIBUTES = ("layer_names", "model_config", "training_config", "weight_names")
_OWN = "top_level_model_weights"
_NAMES_IN_AN_ATTRIBUTE = 4000  # Each takes 16 of its 65,536 bytes.
_COMPILE_ARGUMENTS = ("loss", "loss_weights", "metrics", "weighted_metrics")


def is_layout_of(contents: Contents) -> bool:
    return "model_weights" in contents.groups or bool(_names(contents, "", "layer_names"))


def gather(model: Saveable, entry: Config | None) -> Contents:
    """Lay out a whole model, given its `entry`, or else only its weights."""
    _refuse_hooks(model, _hooks.SAVING, bool(entry and entry.get("compile_config")))
    contents, root = Contents(), "model_weights" if entry else ""
    origin = {"backend": "tensorflow", "keras_version": KERAS_VERSION}

    def put(path: str, variables: Sequence[Any]) -> None:
        names = [
            f"{i}_{getattr(v, 'name', 'iteration')}".replace("/", "_")
            for i, v in enumerate(variables)
        ]
        contents.groups[path] = _chunked("weight_names", names)
        for name, variable in zip(names, variables, strict=True):
            contents.arrays[join(path, name)] = variable.numpy()

    contents.groups[root] = origin | _chunked("layer_names", [layer.name for layer in model.layers])
    for layer in model.layers:
        if {"", ".", _OWN} & set(layer.name.split("/")):
            raise ValueError(f"An .h5 file cannot hold a layer called {layer.name!r}. Use .keras.")
        put(join(root, layer.name), _weights(layer))
    put(join(root, _OWN), model._own_weights)
    if entry is None:
        return contents
    training = entry.pop("compile_config", None)
    if entry["class_name"] == "Sequential" and entry["config"]["layers"]:
        # Keras builds the model before loading only if some layer is written the old way.
        entry["config"]["layers"][0].pop("module")
    contents.groups[""] = origin | {"model_config": json.dumps(entry)}
    if training and model.optimizer:
        training["optimizer_config"] = training.pop("optimizer")
        contents.groups[""]["training_config"] = json.dumps(training)
        put("optimizer_weights", model.optimizer.variables)
    return contents


def entry_in(contents: Contents) -> Config:
    """The model's description, in the form that a `.keras` file has it."""
    attributes = contents.groups[""]
    if "model_config" not in attributes:
        raise ValueError("It holds no model, at most weights. Build the model; use `load_weights`.")
    entry: Config = json.loads(attributes["model_config"])
    if "training_config" in attributes:
        training = json.loads(attributes["training_config"])
        entry["compile_config"] = {key: training.get(key) for key in _COMPILE_ARGUMENTS}
        entry["compile_config"]["optimizer"] = training["optimizer_config"]
    return entry


def plan(
    model: Saveable, contents: Contents, skip_mismatch: bool = False, by_name: bool = False
) -> state.Plan:
    _refuse_hooks(model, _hooks.LOADING, "optimizer_weights" in contents.groups)
    root = "model_weights" if "model_weights" in contents.groups else ""
    names = _names(contents, root, "layer_names")
    saved = {name: arrays for name in names if (arrays := _arrays(contents, join(root, name)))}
    layers = [layer for layer in model.layers if layer.weights]
    if by_name:
        pairs = [(layer, saved[layer.name]) for layer in layers if layer.name in saved]
    elif len(layers) == len(saved):
        pairs = list(zip(layers, saved.values(), strict=True))
    else:
        raise ValueError(f"Expected weights for {len(layers)} layers, but got {len(saved)}.")
    own = _arrays(contents, join(root, _OWN))
    steps = state.plan_layer(model, model._own_weights, state.numbered(own), skip_mismatch)
    for layer, arrays in pairs:
        steps += state.plan_layer(layer, _weights(layer), state.numbered(arrays), skip_mismatch)
    return steps


def plan_optimizer(variables: Sequence[Any], contents: Contents) -> state.Plan:
    names = _names(contents, "optimizer_weights", "weight_names")
    arrays = _arrays(contents, "optimizer_weights")
    if sum(not array.ndim for array in arrays[:2]) == 1:  # Keras 2 left out the learning rate.
        variables = [v for v in variables if getattr(v, "name", "") != "learning_rate"]
    # Up to Keras 2.10, all the first moments came before all the second ones.
    if count := sum(name.endswith(("/m:0", "/accum_grad:0")) for name in names):
        pairs = zip(arrays[1 : 1 + count], arrays[1 + count : 1 + 2 * count], strict=True)
        arrays = [arrays[0], *(array for pair in pairs for array in pair), *arrays[1 + 2 * count :]]
    return [partial(resume, variables, state.numbered(arrays))]


def _refuse_hooks(model: Saveable, hooks: Sequence[str], include_optimizer: bool) -> None:
    for _, part in weights.parts(model, include_optimizer):
        for hook in hooks:
            if _hooks.overrides(part, hook):
                raise ValueError(
                    f"The older .h5 layout has no place for what `{type(part).__name__}.{hook}` "
                    "handles. Use a .keras file."
                )


def _weights(layer: Layer) -> list[Variable]:
    return layer.trainable_weights + layer.non_trainable_weights


def _arrays(contents: Contents, path: str) -> state.Arrays:
    return [contents.arrays[join(path, name)] for name in _names(contents, path, "weight_names")]


def _chunked(attribute: str, names: list[str]) -> dict[str, Any]:
    if len(names) <= _NAMES_IN_AN_ATTRIBUTE:
        return {attribute: names}
    starts = enumerate(range(0, len(names), _NAMES_IN_AN_ATTRIBUTE))
    return {f"{attribute}{i}": names[start : start + _NAMES_IN_AN_ATTRIBUTE] for i, start in starts}


def _names(contents: Contents, path: str, attribute: str) -> list[str]:
    """A long list is spread over attributes numbered from 0."""
    attributes = contents.groups.get(path, {})
    keys = [attribute, *(f"{attribute}{number}" for number in range(len(attributes)))]
    return [name for key in keys for name in attributes.get(key, ())]
