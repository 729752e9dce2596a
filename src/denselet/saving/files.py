"""Whole models and their weights, to and from files."""

import json
import os
import time
import warnings
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Any

import denselet  # For the public `Model`, which is found by name like all that a file names.
from denselet._hooks import LOADING, overrides
from denselet._version import __version__
from denselet._warnings import warn
from denselet.compat.imports import KERAS_VERSION
from denselet.core.budget import LimitError
from denselet.saving import archive, assets, hdf5, legacy, limits, state, weights
from denselet.saving.archive import FilePath
from denselet.saving.objects import Config, describe, rebuild, serialization_context
from denselet.saving.registry import CustomObjects, custom_object_scope
from denselet.saving.saveable import Saveable

_CONFIG, _METADATA, _WEIGHTS = "config.json", "metadata.json", "model.weights.h5"
_HDF5_ENDINGS = (".h5", ".hdf5")


def save_model(
    model: Saveable,
    filepath: FilePath,
    overwrite: bool = True,
    include_optimizer: bool = True,
    save_format: str | None = None,
) -> None:
    """Write a model's layers, weights and training state. This is also `Model.save`.

    Args:
        filepath (str or path): Ends in `.keras` or, for the older layout, `.h5`.
        overwrite (bool, default True): If False, an existing file raises `FileExistsError`.
        include_optimizer (bool, default True): Keep the `compile` arguments and optimizer state.
        save_format ("keras" or "h5", default None): Must agree with the file's ending.
    """
    ending = _require_ending(filepath, (".keras", *_HDF5_ENDINGS), overwrite)
    if save_format not in (None, "keras" if ending == ".keras" else "h5"):
        raise ValueError(f"The name {filepath} sets the format. Leave out `save_format`.")
    if ending == ".keras":
        data = model_to_bytes(model, include_optimizer, time.strftime("%Y-%m-%d@%H:%M:%S"))
    else:
        data = hdf5.encode(legacy.gather(model, _describe(model, include_optimizer)))
    archive.write_bytes(filepath, data)


def load_model(
    filepath: FilePath,
    custom_objects: CustomObjects = None,
    compile: bool = True,
    safe_mode: bool = True,
) -> "denselet.Model":
    """Read a model. No code is run from the file, whatever `safe_mode` says.

    Args:
        filepath (str or path): A `.keras` or `.h5` file.
        custom_objects (dict, default None): Your own classes and functions, by name.
        compile (bool, default True): Restore the loss, metrics and optimizer.
    """
    return model_from_bytes(archive.read_bytes(filepath), custom_objects, compile, filepath)


def model_to_bytes(
    model: Saveable, include_optimizer: bool = True, date: str | None = None
) -> bytes:
    """Return the content of a `.keras` file. Equal models give equal bytes."""
    entry = _describe(model, include_optimizer)
    contents = weights.gather(model, include_optimizer)
    limits.require_stored(model, contents.size)
    metadata = {"keras_version": KERAS_VERSION, "denselet_version": __version__, "date_saved": date}
    return archive.pack(
        {
            _METADATA: json.dumps(metadata).encode(),
            _CONFIG: json.dumps(entry).encode(),
            _WEIGHTS: hdf5.encode(contents),
            **assets.gather(weights.parts(model, include_optimizer)),
        }
    )


def model_from_bytes(
    data: bytes,
    custom_objects: CustomObjects = None,
    compile: bool = True,
    source: object = "the model",
) -> "denselet.Model":
    """Read the content of a `.keras` or `.h5` file. Errors call it `source`."""
    with archive.loading(source), ExitStack() as stack:
        config, contents, files = _open(data)
        entry = legacy.entry_in(contents) if config is None else json.loads(config)
        with limits.enforced(contents.size):
            model = _rebuild(entry, custom_objects, compile)
        if model.optimizer and model.built:
            model.optimizer.build(model.trainable_weights)
        if config is None:
            state.execute(legacy.plan(model, contents))
            if model.optimizer:
                state.execute(legacy.plan_optimizer(model.optimizer.variables, contents))
        else:
            root = None
            if files and _with_hook(model, "load_assets"):
                assets.extract(files, root := stack.enter_context(TemporaryDirectory()))
            _execute(model, weights.plan(model, contents, assets_root=root))
        weights.resume_random_streams(model, contents)
        return model


def save_weights(model: Saveable, filepath: FilePath, overwrite: bool = True) -> None:
    """Write a `.weights.h5` file or, under any other `.h5` name, Keras 2's layout."""
    _require_built(model)
    if _require_ending(filepath, (".weights.h5", *_HDF5_ENDINGS), overwrite) == ".weights.h5":
        contents = weights.gather(model)
        _warn_of_assets(model, "save_assets", "save")
    else:
        contents = legacy.gather(model, None)
    archive.write_bytes(filepath, hdf5.encode(contents))


def load_weights(
    model: Saveable, filepath: FilePath, skip_mismatch: bool = False, by_name: bool = False
) -> None:
    """Take the weights from any kind of saved file: all of them or, on an error, none."""
    _require_built(model)
    data = archive.read_bytes(filepath)
    with archive.loading(filepath):
        _, contents, _ = _open(data)
        if legacy.is_layout_of(contents):
            plan = legacy.plan(model, contents, skip_mismatch, by_name)
        elif by_name:
            raise ValueError("`by_name` needs the older `.h5` layout. Try `skip_mismatch=True`.")
        else:
            plan = weights.plan(model, contents, skip_mismatch)
        _warn_of_assets(model, "load_assets", "load_model")
        _execute(model, plan)


def model_to_json(model: Saveable, **kwargs: Any) -> str:
    """Describe the layers, without weights. `kwargs` go to `json.dumps`."""
    return json.dumps(_describe(model, include_optimizer=False), **kwargs)


def model_from_json(
    json_string: str | bytes, custom_objects: CustomObjects = None
) -> "denselet.Model":
    """Build a model with new weights from what `to_json` returned."""
    with archive.loading("the JSON"), limits.enforced():
        return _rebuild(json.loads(json_string), custom_objects, compile=True)


def _describe(model: Saveable, include_optimizer: bool) -> Config:
    with serialization_context() as context, limits.enforced():
        try:
            entry: Config = describe(model)
            if include_optimizer and model.compiled:
                entry["compile_config"] = model.get_compile_config()
            context.warnings += limits.dry_run(context.described)
        except LimitError as error:
            raise ValueError(
                f"Cannot save {model.name}, as it would be too large to load. {error} "
                "Keep it as a pickle."
            ) from None
    if include_optimizer and model.optimizer and model.built:
        model.optimizer.build(model.trainable_weights)  # Keras expects every slot.
    for message in context.warnings:
        warnings.warn(message, stacklevel=4)
    return entry


def _rebuild(entry: Config, custom_objects: CustomObjects, compile: bool) -> "denselet.Model":
    with serialization_context(), custom_object_scope(custom_objects):
        if not isinstance(model := rebuild(entry), denselet.Model):
            raise ValueError(f"Expected it to describe a model, but got a {type(model).__name__}.")
        if compile and entry.get("compile_config"):
            try:
                model.compile_from_config(entry["compile_config"])
            except ValueError as error:
                raise ValueError(f"{error} To predict only, pass compile=False.") from error
    return model


def _with_hook(model: Saveable, hook: str) -> list[Any]:
    return [part for _, part in weights.parts(model) if overrides(part, hook)]


def _warn_of_assets(model: Saveable, hook: str, whole: str) -> None:
    for part in _with_hook(model, hook)[:1]:
        warn(
            f"Weights alone leave out assets, so `{type(part).__name__}.{hook}` is not called. "
            f"To include them, use `{whole}` with a .keras file."
        )


def _execute(model: Saveable, plan: state.Plan) -> None:
    if not any(_with_hook(model, hook) for hook in LOADING):
        state.execute(plan)
        return
    parts = [part for _, part in weights.parts(model)]
    with state.undone_on_error(parts):
        state.execute(plan)
    for part in parts:
        if isinstance(part, Saveable):
            part._forget_steps()  # They hold the attributes that the hooks have just changed.


def _open(data: bytes) -> tuple[bytes | None, hdf5.Contents, dict[str, bytes]]:
    """Return a `.keras` file's config, weights and assets, or an HDF5 file's contents."""
    if data.startswith(hdf5.SIGNATURE):
        return None, hdf5.decode(data, legacy.ATTRIBUTES), {}
    members = archive.unpack(data)
    if missing := sorted({_CONFIG, _WEIGHTS} - members.keys()):
        raise ValueError(f"It is a zip file, but not a Keras model: it lacks {missing}.")
    return members[_CONFIG], hdf5.decode(members[_WEIGHTS], ()), assets.among(members)


def _require_ending(path: FilePath, endings: tuple[str, ...], overwrite: bool) -> str:
    if not overwrite and os.path.exists(path):
        raise FileExistsError(f"{path} exists. Choose another name, or pass overwrite=True.")
    for ending in endings:
        if os.fspath(path).endswith(ending):
            return ending
    raise ValueError(f"Expected a file name that ends in {' or '.join(endings)}, but got {path}.")


def _require_built(model: Saveable) -> None:
    if not model.built:
        raise ValueError(
            f"{model.name} has no weights yet. Give it an `Input`, or call it on data."
        )
