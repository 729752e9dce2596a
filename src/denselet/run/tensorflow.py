"""As much of TensorFlow as a Keras script touches: seeds, arithmetic and set-up lines."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any, NamedTuple

import denselet
from denselet import initializers, random
from denselet._random import seed_denselet
from denselet.compat.scope import NO_BRANCHES, OWN_DATA, OWN_LOOP, left_out
from denselet.core.tensor import Tensor, TensorShape
from denselet.core.variable import FreeVariable
from denselet.run.tensorflow_ops import MATH, NN


class PhysicalDevice(NamedTuple):
    name: str = "/physical_device:CPU:0"
    device_type: str = "CPU"


class _Strategy:
    """Whatever a script would spread its work over, here it finds one CPU."""

    num_replicas_in_sync = 1
    scope = nullcontext

    def __init__(self, *devices: Any, **how_to_share: Any) -> None:
        pass


def _no_tpu(*args: Any, **kwargs: Any) -> None:
    raise ValueError("Denselet has no TPU.")  # Notebooks catch this, and carry on without one.


_no_tpu.connect = _no_tpu  # type: ignore[attr-defined]


def _session(*args: Any, **how_to_run: Any) -> SimpleNamespace:
    """Keras 2's scripts make one to set threads and memory, and only hand it to Keras."""
    return _settings("close", run=left_out("tf.Session.run", OWN_LOOP))


def _variable(
    initial_value: Any, trainable: bool = True, *, name: str | None = None, dtype: object = None
) -> FreeVariable:
    value = initial_value() if callable(initial_value) else initial_value
    return FreeVariable(value, dtype=dtype, trainable=trainable, name=name)


def _draw(ours: str) -> Callable[..., Any]:
    """Unlike in Keras, a seeded draw in TensorFlow moves on with each step."""

    def draw(*args: Any, seed: int | None = None, name: object = None, **kwargs: Any) -> Any:
        return getattr(random, ours)(*args, seed=random.SeedGenerator(seed), **kwargs)

    return draw


def _devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return [PhysicalDevice()] if device_type in (None, "CPU") else []


def _function(func: Any = None, **how_to_compile: Any) -> Any:
    """Whatever a model calls is compiled anyway."""
    return func or _function


def _no_effect(*args: Any, **kwargs: Any) -> None:
    """Denselet is already quiet, deterministic and on the CPU."""


def _settings(names: str, **others: Any) -> SimpleNamespace:
    return SimpleNamespace(**dict.fromkeys(names.split(), _no_effect), **others)


_logging = _settings(
    "set_verbosity", **{name: getattr(logging, name) for name in ("ERROR", "FATAL", "INFO", "WARN")}
)

tensorflow = SimpleNamespace(
    __version__="2.20.0",
    version=SimpleNamespace(VERSION="2.20.0"),
    keras=denselet,
    python=SimpleNamespace(
        keras=denselet,
        client=SimpleNamespace(device_lib=SimpleNamespace(list_local_devices=_devices)),
    ),
    initializers=initializers,
    losses=denselet.losses,
    metrics=denselet.metrics,
    optimizers=denselet.optimizers,
    # Arithmetic.
    **MATH,
    **{dtype: dtype for dtype in ("bool", "float32", "float64", "int32", "int64")},
    double="float64",
    Tensor=Tensor,
    TensorShape=TensorShape,
    is_tensor=lambda x: isinstance(x, Tensor),
    newaxis=None,
    math=SimpleNamespace(**MATH),
    linalg=SimpleNamespace(
        **{
            name: MATH[name]
            for name in ("einsum", "eye", "l2_normalize", "matmul", "norm", "tensordot")
        }
    ),
    nn=SimpleNamespace(**NN),
    # Weights.
    Variable=_variable,
    constant_initializer=initializers.Constant,
    ones_initializer=initializers.Ones,
    random_normal_initializer=initializers.RandomNormal,
    random_uniform_initializer=initializers.RandomUniform,
    zeros_initializer=initializers.Zeros,
    # Seeds.
    set_random_seed=seed_denselet,
    random=SimpleNamespace(
        set_seed=seed_denselet,
        set_random_seed=seed_denselet,
        normal=_draw("normal"),
        truncated_normal=_draw("truncated_normal"),
        uniform=_draw("uniform"),
    ),
    # Set-up.
    ConfigProto=lambda **how_to_run: SimpleNamespace(gpu_options=SimpleNamespace()),
    Session=_session,
    autograph=_settings("set_verbosity"),
    config=_settings(
        "run_functions_eagerly set_visible_devices",
        list_physical_devices=_devices,
        list_logical_devices=_devices,
        experimental=_settings(
            "enable_op_determinism set_memory_growth set_visible_devices",
            list_physical_devices=_devices,
        ),
        optimizer=_settings("set_jit"),
        threading=_settings("set_inter_op_parallelism_threads set_intra_op_parallelism_threads"),
    ),
    debugging=_settings("set_log_device_placement"),
    device=nullcontext,
    disable_eager_execution=_no_effect,
    distribute=SimpleNamespace(
        **dict.fromkeys(("MirroredStrategy", "OneDeviceStrategy", "get_strategy"), _Strategy),
        cluster_resolver=SimpleNamespace(TPUClusterResolver=_no_tpu),
    ),
    disable_v2_behavior=_no_effect,
    executing_eagerly=lambda: True,
    function=_function,
    get_default_graph=_no_effect,
    get_logger=lambda: logging.getLogger("tensorflow"),
    logging=_logging,
    name_scope=nullcontext,
    reset_default_graph=_no_effect,
    test=SimpleNamespace(
        gpu_device_name=lambda: "",
        is_built_with_cuda=lambda: False,
        is_gpu_available=lambda *args, **kwargs: False,
    ),
    # Left out.
    **{
        name: left_out(f"tf.{name}", reason)
        for reason, names in {
            OWN_DATA: "data feature_column image io",
            OWN_LOOP: "GradientTape estimator gradients placeholder train",
            NO_BRANCHES: "boolean_mask cond map_fn while_loop",
            "a step cannot call Python, so do that in a `Callback`": "numpy_function py_function",
            "record the training with `CSVLogger`": "summary",
            "save the model as a `.keras` file": "lite saved_model",
        }.items()
        for name in names.split()
    },
)
tensorflow.compat = SimpleNamespace(v1=tensorflow, v2=tensorflow)
