"""Saving, loading, copying, and what a bad file may not do."""

import copy
import io
import json
import pickle
import zipfile

import h5py
import numpy as np
import pytest

import denselet as keras
from denselet import layers
from denselet.models import clone_model, load_model
from denselet.saving import archive, model_from_bytes, model_to_bytes

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(16, 3)).astype("float32"), RNG.normal(size=(16, 1))
QUIET = {"batch_size": 8, "shuffle": False, "verbose": 0}


def cubic(y_true, y_pred):
    return abs(y_true - y_pred) ** 3


def network(loss="mse", last=1):
    model = keras.Sequential(
        [keras.Input((3,)), layers.Dense(4, "relu"), layers.Dropout(0.5), layers.Dense(last)]
    )
    model.compile("adam", loss, metrics=["mae"])
    return model


def assert_equal_weights(a, b):
    np.testing.assert_equal(a.get_weights(), b.get_weights())


def through(path):
    def reload(model):
        model.save(path)
        return load_model(path, {"cubic": cubic})

    return reload


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def edited(change, member="config.json"):
    members = archive.unpack(model_to_bytes(network()))
    if member == "config.json":
        change((config := json.loads(members[member]))["config"]["layers"])
        return archive.pack(members | {member: json.dumps(config).encode()})
    with h5py.File(buffer := io.BytesIO(members[member]), "r+") as file:
        del file["layers/dense/vars/0"]
        change(file["layers/dense/vars"])
    return archive.pack(members | {member: buffer.getvalue()})


@pytest.mark.parametrize("way", ["m.keras", pickled, copy.deepcopy])
def test_resumed_training_equals_uninterrupted_training(way, tmp_path):
    model = network(cubic)
    model.fit(X, Y, **QUIET)
    twin = (way if callable(way) else through(tmp_path / way))(model)
    assert twin.fit(X, Y, **QUIET).history == model.fit(X, Y, **QUIET).history
    assert_equal_weights(twin, model)


@pytest.mark.parametrize("way", ["m.keras", "m.h5", pickled, copy.deepcopy, clone_model])
def test_unbuilt_cut_and_deep_models_survive(way, tmp_path):
    way = way if callable(way) else through(tmp_path / way)
    assert way(keras.Sequential([layers.Dense(2)]))(X).shape == (16, 2)
    model = network()
    assert way(keras.Model(model.layers[0].output, model.output)).count_params() == 5
    x = entry = keras.Input((3,))
    for _ in range(600):
        x = layers.Activation("relu")(x) + 1
    deep = way(keras.Model(entry, x))
    assert len(keras.Model(deep.input, deep.layers[-1].output).layers) == 601


def test_saving_changes_nothing_in_training():
    def trained(after_epoch):
        keras.utils.set_random_seed(0)
        model = network()
        callback = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: after_epoch(model))
        model.fit(X, Y, batch_size=4, epochs=3, callbacks=[callback], verbose=0)
        return model

    assert_equal_weights(trained(model_to_bytes), trained(id))


def test_an_h5_file_takes_any_number_of_layers(tmp_path, monkeypatch):
    assert through(tmp_path / "m.h5")(keras.Sequential()).layers == []
    monkeypatch.setattr("denselet.saving.legacy._NAMES_IN_AN_ATTRIBUTE", 2)
    assert_equal_weights(through(tmp_path / "m.h5")(model := network()), model)


@pytest.mark.parametrize("name", [".", "/a", "top_level_model_weights", "x" * 5000], ids=len)
def test_a_name_that_an_h5_file_would_lose_is_refused(name, tmp_path):
    model = keras.Sequential([keras.Input((3,)), layers.Dense(2, name=name)])
    with pytest.raises(ValueError, match=r"layer called|4,096 characters"):
        model.save(tmp_path / "m.h5")
    assert not list(tmp_path.iterdir())
    assert_equal_weights(through(tmp_path / "m.keras")(model), model)


def test_an_inner_model_may_take_several_arguments():
    class Gate(keras.Model):
        def __init__(self):
            super().__init__()
            self.dense = layers.Dense(3)

        def call(self, x, gate):
            return self.dense(x) * gate

    model = keras.Model(entry := keras.Input((3,)), Gate()(entry, entry))
    assert_equal_weights(model_from_bytes(model_to_bytes(model), {"Gate": Gate}), model)


def test_a_model_that_shapes_cannot_build_is_saved_with_a_warning(tmp_path):
    class Scaled(keras.Model):
        def call(self, x, scale=None):
            return x * float(scale)

    (model := Scaled())(X, scale=2)
    with pytest.warns(UserWarning, match="only with `load_weights`"):
        model.save(tmp_path / "m.keras")


def test_layers_that_feed_each_other_are_refused():
    config = keras.Model(x := keras.Input((3,)), layers.Dense(3, name="a")(x)).get_config()
    config["layers"][1]["inbound_nodes"][0]["args"][0]["config"]["keras_history"][0] = "a"
    with pytest.raises(ValueError, match="Nothing leads to the input of 'a'"):
        keras.Model.from_config(config)


def test_a_history_is_pickled():
    history = network().fit(X, Y, **QUIET)
    assert pickled(history).history == history.history


def test_a_layer_shared_with_a_nested_model_stays_shared():
    shared, entry = layers.Dense(3), keras.Input((3,))
    model = keras.Model(entry, shared(keras.Sequential([keras.Input((3,)), shared])(entry)))
    loaded = model_from_bytes(model_to_bytes(model))
    assert len(loaded.weights) == 2
    np.testing.assert_array_equal(loaded(X), model(X))


def test_clones_have_new_weights_and_keep_lambdas():
    entry = keras.Input((3,))
    model = keras.Model(entry, layers.Lambda(lambda x: x + 1)(layers.Dense(2)(entry))[:, :1])
    for clone in clone_model(model), clone_model(model, keras.Input((3,))):
        assert not np.array_equal(clone.get_weights()[0], model.get_weights()[0])
        clone.set_weights(model.get_weights())
        np.testing.assert_array_equal(clone(X), model(X))


def test_configs_and_bytes_repeat():
    model = network()
    assert keras.Sequential.from_config(model.get_config()).to_json() == model.to_json()
    assert model_to_bytes(model_from_bytes(data := model_to_bytes(model))) == data


def test_own_functions_are_found_only_by_name():
    data = model_to_bytes(network(cubic))
    with pytest.raises(ValueError, match=r"custom_objects.*cubic.*compile=False"):
        model_from_bytes(data)
    assert not model_from_bytes(data, compile=False).compiled
    with keras.utils.custom_object_scope({"cubic": cubic}):
        assert model_from_bytes(data).loss is cubic
    with pytest.warns(UserWarning, match="custom_objects={'loss'"):
        data = model_to_bytes(network(lambda a, b: a - b))
    assert model_from_bytes(data, {"loss": cubic}).loss is cubic


def test_registered_functions_need_no_custom_objects(monkeypatch):
    monkeypatch.setattr("denselet.saving.registry.user_objects", {})
    keras.saving.register_keras_serializable("mine")(cubic)
    assert model_from_bytes(model_to_bytes(network(cubic))).loss is cubic


def test_a_file_as_keras_2_wrote_it(tmp_path):
    def dense(name, source):
        fill = {"class_name": "GlorotUniform", "config": {"seed": None}}
        config = {"name": name, "dtype": "float32", "units": 1, "kernel_initializer": fill}
        nodes = [[[source, 0, 0, {}]]]
        return {"class_name": "Dense", "name": name, "config": config, "inbound_nodes": nodes}

    start = {"batch_input_shape": [None, 1], "dtype": "float32", "sparse": False, "name": "x"}
    entry = {"class_name": "InputLayer", "name": "x", "config": start, "inbound_nodes": []}
    graph = {"name": "model", "layers": [entry, dense("d", "x")]}
    graph |= {"input_layers": [["x", 0, 0]], "output_layers": [["d", 0, 0]]}
    adam = {"class_name": "Adam", "config": {"name": "Adam", "learning_rate": 0.5, "decay": 0.0}}
    slots = {"iter:0": 7, "k/m:0": [[1.0]], "b/m:0": [2.0], "k/v:0": [[3.0]], "b/v:0": [4.0]}
    groups = {"model_weights/d": {"d/kernel:0": [[2.0]], "d/bias:0": [1.0]}}
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file.attrs["model_config"] = json.dumps({"class_name": "Model", "config": graph})
        file.attrs["training_config"] = json.dumps({"loss": "mse", "optimizer_config": adam})
        for path, arrays in (groups | {"optimizer_weights": slots}).items():
            file.create_group(path).attrs["weight_names"] = np.array(list(arrays), "S")
            file[path].update(arrays)
        file["model_weights"].attrs["layer_names"] = np.array(["x", "d"], "S")
    model = load_model(tmp_path / "m.h5")
    assert model(np.array([[3.0]])) == 7
    assert [float(v) for v in model.optimizer.variables] == [7, 0.5, 1, 3, 2, 4]


@pytest.mark.parametrize("name", ["m.weights.h5", "m.h5"])
def test_weights_load_whole_or_not_at_all(name, tmp_path):
    source, same, other = network(), network(), network(last=2)
    source.save_weights(tmp_path / name)
    same.load_weights(tmp_path / name)
    assert_equal_weights(same, source)
    before = copy.deepcopy(other)
    with pytest.raises(ValueError, match="expected weights of shapes"):
        other.load_weights(tmp_path / name)
    assert_equal_weights(other, before)
    with pytest.warns(UserWarning, match="skipped"):
        other.load_weights(tmp_path / name, skip_mismatch=True)
    assert_equal_weights(other.layers[0], source.layers[0])


@pytest.mark.parametrize("name", ["m.keras", "m.h5"])
def test_truncated_and_foreign_files_are_refused(name, tmp_path):
    network().save(path := tmp_path / name)
    whole = path.read_bytes()
    cuts = [whole[:length] for length in range(0, len(whole), 997)]
    for data in [*cuts, b"a,b\n1,2\n", pickle.dumps([]), archive.pack({"a": b""})]:
        path.write_bytes(data)
        with pytest.raises(ValueError, match=f"Cannot load .*{name}"):
            load_model(path)


@pytest.mark.parametrize(
    ("index", "change", "message"),
    [
        (1, {"units": 2**28}, "file holds only"),
        (0, {"batch_shape": [None, 2**20, 2**20]}, "up to 4,194,304"),
        (1, {"lora_rank": 4}, "lora_rank"),
        (1, {"dtype": {"class_name": "DTypePolicy", "config": {"name": "float16"}}}, "float16"),
        (
            1,
            {"activation": {"module": "os", "class_name": "function", "config": "getcwd"}},
            "getcwd",
        ),
    ],
)
def test_configs_that_ask_too_much_are_refused(index, change, message):
    with pytest.raises(ValueError, match=message):
        model_from_bytes(edited(lambda entries: entries[index]["config"].update(change)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda group, _: group.create_dataset("0", (2**20, 2**20), "f"), "more than the file"),
        (lambda group, p: group.update({"0": h5py.ExternalLink(p, "/")}), "not a saved model"),
        (lambda group, _: group.update({"0": h5py.SoftLink("/")}), "never followed"),
        (lambda group, _: group.create_dataset("0", data=X, compression=1), "uncompressed"),
        (lambda group, p: group.create_dataset("0", (3, 4), "f", external=p), "outside the file"),
        (lambda group, _: group.update({"0": group.parent}), "link to another group"),
    ],
)
def test_weights_that_are_not_in_the_file_are_refused(change, message, tmp_path):
    data = edited(lambda group: change(group, str(tmp_path / "other")), "model.weights.h5")
    with pytest.raises(ValueError, match=message):
        model_from_bytes(data)


def test_archives_are_read_under_limits(tmp_path):
    archive.write(path := tmp_path / "a.zip", {"a": b"1", "b/c": b""})
    assert archive.read(path) == {"a": b"1", "b/c": b""}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("config.json", bytes(2**25))
    with pytest.raises(ValueError, match="past the limit"):
        archive.read(path)
