"""`denselet run`, on scripts written as users of Keras 2 and 3 write them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).with_name("scripts")

# What each script prints, as one number or the range that it must lie in.
EXPECTED = {
    "autoencoder": {"code width": 16, "unexplained": (0, 0.35)},
    "checkpoints": {
        "auc": (0.95, 1),
        "short of best": 0,
        "epochs not logged": 0,
        "twin differs": 0,
    },
    "cross_validation": {"folds": 3, "training": (0.85, 1), "accuracy": (0.9, 1)},
    "custom_loss": {"covered": (0.87, 0.93), "error": (0.3, 0.5)},
    "embeddings": {"films": 30, "loss": (0, 0.05)},
    "gan": {"mean": (2, 4)},
    "generators": {"generator": (0, 1e-3), "sequence": (0, 1e-3), "slope": (-2.01, -1.99)},
    "grid_search": {"best rate": 0.02, "accuracy": (0.9, 1), "score": (-0.1, -0.02)},
    "snapshots": {"halfway rate": 0.05, "accuracy": (0.95, 1)},
    "stacked_ensemble": {"trainable": 4, "accuracy": (0.75, 1)},
    "transfer": {"moved": 0, "accuracy": (0.9, 1)},
    "variational": {"unexplained": (0, 0.65), "drawn": 5},
    "wide_and_deep": {"GPUs": 0, "rmse": (0, 0.15)},
}


@pytest.fixture
def run(tmp_path):
    def run(script, *arguments):
        if isinstance(script, str):
            (tmp_path / "script.py").write_text(script)
            script = "script.py"
        command = [sys.executable, "-m", "denselet", "run", script, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("name", EXPECTED)
def test_script(run, name):
    done = run(SCRIPTS / f"{name}.py")
    assert (done.returncode, done.stderr) == (0, "")
    printed = dict(re.findall(r"^([\w ]+): (\S+)$", done.stdout, re.MULTILINE))
    for label, wanted in EXPECTED[name].items():
        low, high = wanted if isinstance(wanted, tuple) else (wanted - 1e-6, wanted + 1e-6)
        assert low <= float(printed[label]) <= high, label


def test_a_script_gets_its_arguments_neighbours_and_exit_code(run, tmp_path):
    (tmp_path / "neighbour.py").write_text("from keras.layers import Dense")
    script = "import sys, neighbour; print(__name__, neighbour.Dense, sys.argv[1:]); sys.exit(7)"
    done = run(script, "--help", "-x", "--", "a b")
    assert done.returncode == 7
    assert done.stdout.startswith("__main__ <class 'denselet.")
    assert done.stdout.endswith("['--help', '-x', '--', 'a b']\n")


def test_every_route_leads_to_the_same_class(run):
    done = run("""
import denselet, keras.layers.core, tensorflow.python.keras.layers, tensorflow as tf
from tensorflow.compat.v1.keras.layers import Dense
routes = keras.layers.core, tf.keras.layers, tf.python.keras.layers, denselet.layers
print({layers.Dense for layers in routes} == {Dense}, keras.__version__[0], tf.__version__[0])
""")
    assert done.stdout == "True 3 2\n"


def test_a_traceback_starts_at_the_script(run):
    done = run("1 / 0")
    assert done.returncode == 1
    assert "script.py" in done.stderr.splitlines()[1]
    assert done.stderr.splitlines()[-1].startswith("ZeroDivisionError")


def test_a_missing_script_is_a_usage_error(run):
    done = run(Path("absent.py"))
    assert done.returncode == 2
    assert "absent.py" in done.stderr


@pytest.mark.parametrize(
    ("imports", "use", "name"),
    [
        ("from keras.layers.convolutional import Conv2D", "Conv2D(3, 3)", "layers.Conv2D"),
        ("from keras.datasets import mnist", "mnist.load_data()", "datasets.mnist.load_data"),
        ("import tensorflow as tf", "tf.data.Dataset.range(3)", "tf.data.Dataset.range"),
        ("from tensorflow import GradientTape", "GradientTape()", "tf.GradientTape"),
    ],
)
def test_what_is_left_out_gets_one_sentence_where_it_is_used(run, imports, use, name):
    done = run(f"{imports}\n{use}")
    assert done.returncode == 1
    assert re.fullmatch(rf"script.py, line 2: Denselet has no `{name}`: .*\.\n", done.stderr)


def test_spawned_workers_get_denselet(run):
    done = run("""
import multiprocessing, keras

def home():
    return keras.Model.__module__

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(home))
""")
    assert done.stdout.startswith("denselet.")


def test_tensorflows_seed_spares_numpy(run):
    done = run("""
import numpy as np, tensorflow as tf

def draws(seed):
    np.random.seed(0)
    tf.random.set_seed(seed)
    return np.random.rand(), float(tf.random.normal([1]).numpy()[0])

assert draws(1) == draws(1) != draws(2) and draws(1)[0] == draws(2)[0]
assert tf.argmax(tf.constant([[1, 5, 2], [3, 4, 0]])).numpy().tolist() == [1, 0, 0]
""")
    assert (done.returncode, done.stderr) == (0, "")


def test_setting_up_devices_ends_at_the_cpu(run):
    done = run("""
import tensorflow as tf
from tensorflow.python.client import device_lib
config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1)
config.gpu_options.allow_growth = True
tf.keras.backend.set_session(tf.compat.v1.Session(graph=tf.get_default_graph(), config=config))
try:
    tf.distribute.cluster_resolver.TPUClusterResolver.connect()
except ValueError:
    strategy = tf.distribute.get_strategy()
with strategy.scope():
    print(strategy.num_replicas_in_sync, device_lib.list_local_devices()[0].device_type)
""")
    assert done.stdout == "1 CPU\n"


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "denselet", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "run" in done.stdout
    assert not re.search("numpy|llvmlite|sklearn", done.stderr)


def test_a_star_import_brings_the_left_out_modules(run):
    done = run("from keras import *\nprint(layers.Dense.__name__)\napplications.VGG16()")
    assert done.stdout == "Dense\n"
    assert "line 3: Denselet has no `applications.VGG16`" in done.stderr


def test_an_old_metric_name_in_a_copy_of_the_history_is_explained(run):
    done = run("{'val_mae': [0.1]}['val_mean_absolute_error']")
    assert "try 'val_mae'" in done.stderr
