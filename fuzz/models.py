"""Load saved models whose bytes, JSON or HDF5 structure were changed."""

import copy
import json
import tempfile
from pathlib import Path

import atheris
import numpy as np
import pandas as pd

from fuzz.harness import run

with atheris.instrument_imports(include=["denselet.saving", "pyfive"]):
    import pyfive  # noqa: F401

    import denselet
    from denselet import layers, ops, saving
    from denselet.saving import archive, files, hdf5, legacy  # noqa: F401

NUMBERS = [0, 1, -1, 2, 3, 2000, 60_000, 2**22, 2**31, 2**64, -(2**40), 0.5, 1e308, float("nan")]
ODDITIES = [None, True, "", "x", [], {}, [None, 2000, 2000], [1, 60_000, 60_000], [[[]]]]
NAMES = [
    *(name for name in dir(layers) if name[0].isupper()),
    *(name.title().replace("_", "") for name in ops.__all__),
    *ops.__all__,
    *("__lambda__", "__numpy__", "__slice__", "__tuple__", "function", "Sequential", "eval"),
]


def network():
    numbers, codes = denselet.Input((4,)), denselet.Input((2,))
    inner = denselet.Sequential([layers.Dense(4, "relu"), layers.BatchNormalization()])
    x = layers.Reshape((2, 2))(layers.Dropout(0.1)(inner(inner(numbers))))
    x = ops.tile(x, (1, 2, 1))[:, :2] * layers.Embedding(5, 2)(codes)
    x = layers.Lambda(ops.repeat, arguments={"repeats": 2, "axis": 1})(x)
    model = denselet.Model([numbers, codes], layers.Dense(1)(layers.Flatten()(x)))
    model.compile("adam", "mse", metrics=["mae", denselet.metrics.AUC()])
    return model


def pick(data, choices):
    return choices[data.ConsumeIntInRange(0, len(choices) - 1)]


def flipped(data, original):
    """Most of an HDF5 file is padding, so aim at bytes that are near others."""
    changed = bytearray(original)
    busy = np.flatnonzero(np.convolve(np.frombuffer(original, np.uint8) > 0, np.ones(5), "same"))
    for _ in range(data.ConsumeIntInRange(1, 8)):
        changed[pick(data, busy)] = data.ConsumeIntInRange(0, 255)
    return bytes(changed)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 20)):
            yield value, key
            yield from places(value[key])


def reworded(data, text):
    document = json.loads(text)
    found = list(places(document))
    for _ in range(data.ConsumeIntInRange(1, 3)):
        (holder, key), (other, other_key) = pick(data, found), pick(data, found)
        alike = NAMES if isinstance(holder[key], str) else NUMBERS
        choices = pick(data, [alike, alike, ODDITIES, [other[other_key]]])
        holder[key] = copy.deepcopy(pick(data, choices))
    return json.dumps(document).encode()


def rearranged(data, original):
    contents = hdf5.decode(original, legacy.ATTRIBUTES)
    if "model_config" in (root := contents.groups[""]) and data.ConsumeBool():
        name = pick(data, sorted(root))
        root[name] = reworded(data, root[name]).decode()
    else:
        path = pick(data, sorted(contents.arrays))
        array = contents.arrays.pop(path)
        odd = [array.T, array.ravel(), array > 0, np.empty((0, 2**40)), np.array(b"x"), np.nan]
        contents.arrays[path + pick(data, ["", "", "0", "/0"])] = pick(data, odd)
    return hdf5.encode(contents)


def mutated(data, name, original):
    if name.endswith(".json"):
        return reworded(data, original)
    if not data.ConsumeIntInRange(0, 3 if name.endswith(".h5") else 9):
        return flipped(data, original)
    if name.endswith(".h5"):
        return pick(data, [flipped, rearranged])(data, original)
    members = archive.unpack(original)
    member = pick(data, sorted(members.keys() - {"metadata.json"}))
    return archive.pack(members | {member: mutated(data, member, members[member])})


def require_round_trip(model, path):
    """Saving may refuse a model, but whatever it writes must load."""
    try:
        model.save(path)
    except (TypeError, ValueError):
        return
    try:
        saving.load_model(path, compile=False)  # A learning rate may have become NaN.
    except ValueError as error:
        raise AssertionError(f"It saved, but: {error}") from error


def main(folder):
    model = network()
    model.save(folder / "m.keras")
    model.save(folder / "m.h5")
    model.save_weights(folder / "m.weights.h5")
    frame = pd.DataFrame({"x": np.arange(30.0) % 7, "c": list("abc") * 10})
    estimator = denselet.TableClassifier(preset="fast", epochs=1).fit(frame, [0, 1] * 15)
    estimator.save(folder / "m.denselet")
    loaders = {
        "m.keras": saving.load_model,
        "m.h5": saving.load_model,
        "m.weights.h5": model.load_weights,
        "m.denselet": denselet.load,
    }
    originals = {name: (folder / name).read_bytes() for name in loaders}

    def target(data):
        name = pick(data, list(loaders))
        (folder / name).write_bytes(mutated(data, name, originals[name]))
        if isinstance(loaded := loaders[name](folder / name), denselet.Model):
            require_round_trip(loaded, folder / f"again-{name}")

    run(target)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
