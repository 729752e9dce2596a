"""The hooks that real Keras calls, and the files that they write."""

import inspect
from pathlib import Path

import numpy as np
import pytest
from subclasses import BASES, base, documented, run_workflow

import denselet


@pytest.mark.filterwarnings("ignore:`compile..` was not called")
def test_the_manual_lists_every_method_that_keras_calls(real_keras, tmp_path):
    def methods(kind):
        found = inspect.getmembers(base(real_keras, kind), inspect.isroutine)
        return [name for name, _ in found if name[0] != "_"]

    called = run_workflow(real_keras, {kind: methods(kind) for kind in BASES}, tmp_path)
    listed = {kind: set().union(*columns) for kind, columns in documented(real_keras).items()}
    listed["Model"] |= listed["Layer"] | {"fit", "predict", "summary"}  # The workflow calls these.
    assert [(kind, hook) for kind in BASES for hook in called[kind] - listed[kind]] == []
    assert "train_step" in called["Model"]


def stateful(keras):
    class Stateful(keras.layers.Dense):
        offset, note, size = 0.0, "lost", 0

        def call(self, inputs):
            return super().call(inputs) + self.offset

        def save_own_variables(self, store):
            store["kernel"], store["bias"] = self.kernel, self.bias
            store["offset"] = np.float32(self.offset)

        def load_own_variables(self, store):
            self.kernel.assign(store["kernel"])
            self.bias.assign(store["bias"])
            self.offset = float(store["offset"][()])

        def save_assets(self, folder):
            Path(folder, "note").write_text(self.note)

        def load_assets(self, folder):
            self.note = Path(folder, "note").read_text()

        def get_build_config(self):
            return super().get_build_config() | {"size": self.size}

        def build_from_config(self, config):
            self.size = config["size"]
            super().build_from_config(config)

    return Stateful


@pytest.mark.parametrize("direction", [1, -1], ids=["from Keras", "to Keras"])
def test_own_state_passes_between_the_libraries(real_keras, direction, tmp_path):
    writer, reader = [real_keras, denselet][::direction]
    kind, x = stateful(writer), np.ones((2, 3), np.float32)
    model = writer.Sequential([writer.Input((3,)), kind(2), kind(1)])
    for number, layer in enumerate(model.layers, 1):
        layer.offset, layer.note, layer.size = 5.0 * number, f"note {number}", number
    model.save(tmp_path / "m.keras")
    loaded = reader.models.load_model(tmp_path / "m.keras", {"Stateful": stateful(reader)})
    assert [(layer.note, layer.size) for layer in loaded.layers] == [("note 1", 1), ("note 2", 2)]
    np.testing.assert_allclose(loaded.predict(x, verbose=0), model.predict(x, verbose=0), 1e-5)
