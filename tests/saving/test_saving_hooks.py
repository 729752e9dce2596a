"""State that a layer saves itself."""

import copy
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest

import denselet as keras
from denselet.saving import archive

X = np.zeros((1, 1), np.float32)


class Shift(keras.layers.Dense):
    offset = 0.0

    def call(self, inputs):
        return super().call(inputs) + self.offset

    def save_own_variables(self, store):
        super().save_own_variables(store)
        store["offset"], store["is_set"] = self.offset, True

    def load_own_variables(self, store):
        self.kernel.assign(store["0"])
        self.offset = float(store["offset"][()]) * bool(store["is_set"])


PlainShift = type("Shift", (keras.layers.Dense,), {})  # A version without the hooks.


class Noted(keras.layers.Identity):
    note = "lost"

    def save_assets(self, folder):
        Path(folder, "deep").mkdir()
        Path(folder, "deep", "note").write_text(self.note)

    def load_assets(self, folder):
        self.note = Path(folder, "deep", "note").read_text()


def line(*layers, **attributes):
    vars(layers[-1]).update(attributes)
    return keras.Sequential([keras.Input((1,)), *layers])


def load(path):
    return keras.models.load_model(path, {"Shift": Shift, "Noted": Noted})


def test_variables_and_assets_come_back_to_their_own_layers(tmp_path):
    parts = [line(Noted(), note="a"), line(Shift(1), offset=5), line(Noted(), note="b")]
    line(*parts).save(tmp_path / "m.keras")
    model = load(tmp_path / "m.keras")
    assert model.predict(X, verbose=0) == 5
    assert [model.layers[i].layers[0].note for i in (0, 2)] == ["a", "b"]


@pytest.mark.parametrize("name", ["m.keras", "m.weights.h5"])
def test_loaded_weights_reach_a_model_that_has_predicted(name, tmp_path):
    saved, model = line(Shift(1), offset=5), line(Shift(1))
    (saved.save if name == "m.keras" else saved.save_weights)(tmp_path / name)
    assert [model.predict(X, verbose=0) for _ in range(3)] == [0, 0, 0]
    model.load_weights(tmp_path / name)
    assert model.predict(X, verbose=0) == 5


def test_a_failing_hook_changes_nothing_unless_it_is_skipped(tmp_path):
    line(keras.layers.Dense(1), PlainShift(1)).save_weights(path := tmp_path / "m.weights.h5")
    model = line(keras.layers.Dense(1), Shift(1))
    before = model.get_weights()
    with pytest.raises(ValueError, match=r"Shift\.load_own_variables raised KeyError"):
        model.load_weights(path)
    np.testing.assert_equal(model.get_weights(), before)
    with pytest.warns(UserWarning, match="skipped"):
        model.load_weights(path, skip_mismatch=True)
    assert model.get_weights()[0] != before[0]
    np.testing.assert_equal(model.get_weights()[2:], before[2:])


def test_entries_that_no_hook_reads_are_refused(tmp_path):
    line(Shift(1)).save(tmp_path / "m.keras")
    with pytest.raises(ValueError, match=r"offset.*need a `load_own_variables`"):
        keras.models.load_model(tmp_path / "m.keras", {"Shift": PlainShift})


def test_a_model_that_would_not_load_is_not_saved(tmp_path):
    class Forgetful(keras.layers.Dense):
        def save_own_variables(self, store):
            """Stores nothing."""

    class Wordy(keras.layers.Identity):
        def save_own_variables(self, store):
            store["word"] = "five"

    with pytest.raises(ValueError, match="to store numbers"):
        line(Wordy()).save(tmp_path / "m.keras")
    with pytest.raises(ValueError, match="stores only 0 values"):
        line(Forgetful(2**20)).save(tmp_path / "m.keras")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("make", [lambda: Shift(1, use_bias=False), Noted])
def test_the_older_layout_refuses_hooks(make, tmp_path):
    line(keras.layers.Dense(1, use_bias=False)).save_weights(tmp_path / "plain.h5")
    model = line(make())
    for call, name in [(model.save, "m"), (model.save_weights, "m"), (model.load_weights, "plain")]:
        with pytest.raises(ValueError, match=r"no place for .* Use a \.keras file"):
            call(tmp_path / f"{name}.h5")


def test_weights_alone_warn_that_assets_are_left_out(tmp_path):
    model = line(Noted())
    for call in (model.save_weights, model.load_weights):
        with pytest.warns(UserWarning, match=r"Noted\.\w+_assets` is not called"):
            call(tmp_path / "m.weights.h5")


def test_copies_keep_the_state_and_a_clone_starts_afresh():
    model = line(Shift(1), offset=5)
    twins = pickle.loads(pickle.dumps(model)), copy.deepcopy(model), keras.models.clone_model(model)
    assert [twin.predict(X, verbose=0) for twin in twins] == [5, 5, 0]


@pytest.mark.parametrize(
    "name",
    ["../out", "a/../../out", "..\\out", "{tmp}/out", "C:out", "a/.. /out", "a/" * 200 + "b"],
)
def test_an_asset_cannot_leave_its_folder(name, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    line(Noted()).save(path := tmp_path / "m.keras")
    archive.write(path, archive.read(path) | {f"assets/{name.format(tmp=tmp_path)}": b"x"})
    with pytest.raises(ValueError, match=r"stay in its folder|folders deep"):
        load(path)
    assert list(tmp_path.iterdir()) == [path]


class Grown(keras.layers.Layer):
    """Its weight's size is in no argument of its constructor."""

    size = 1

    def build(self, input_shape):
        self.table = self.add_weight((input_shape[-1], self.size), "ones")

    def call(self, inputs):
        return inputs @ self.table

    def get_build_config(self):
        return super().get_build_config() | {"size": self.size}

    def build_from_config(self, config):
        self.size = config["size"]
        super().build_from_config(config)


def test_a_layer_is_built_from_its_build_config_within_the_limits(tmp_path):
    line(Grown(), size=7).save(path := tmp_path / "m.keras")
    assert keras.models.load_model(path, {"Grown": Grown}).output_shape == (None, 7)
    members = archive.read(path)
    members["config.json"] = members["config.json"].replace(b'"size": 7', b'"size": 1000000000')
    archive.write(path, members)
    with pytest.raises(ValueError, match="the file holds only"):
        keras.models.load_model(path, {"Grown": Grown})
