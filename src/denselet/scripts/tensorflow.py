"""As much of TensorFlow as a Keras script touches: seeds, arithmetic and set-up lines."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any, NamedTuple

import denselet
from denselet import activations, backend, ops, random
from denselet._random import seed_denselet
from denselet.core.tensor import Tensor
from denselet.scripts import tensorflow_ops
from denselet.scripts.scope import OWN_DATA, OWN_LOOP, left_out

_SAME_IN_OPS = """abs add broadcast_to cast ceil convert_to_tensor cos divide divide_no_nan einsum
    equal erf exp expand_dims expm1 eye floor greater greater_equal less less_equal linspace log
    log1p logical_and logical_not logical_or maximum minimum multiply negative not_equal one_hot
    ones ones_like reciprocal reshape round rsqrt shape sigmoid sign sin size softplus sqrt square
    squeeze stack stop_gradient subtract tanh tensordot tile transpose where zeros zeros_like"""
_RESTATED = "argmax clip_by_value confusion_matrix gather matmul norm split squared_difference"

_OPS = {name: name for name in _SAME_IN_OPS.split()} | {
    "is_nan": "isnan",
    "concat": "concatenate",
    "constant": "convert_to_tensor",
    "pow": "power",
    "range": "arange",
    "reduce_all": "all",
    "reduce_any": "any",
    "reduce_logsumexp": "logsumexp",
    "reduce_max": "max",
    "reduce_mean": "mean",
    "reduce_min": "min",
    "reduce_prod": "prod",
    "reduce_std": "std",
    "reduce_sum": "sum",
    "reduce_variance": "var",
}

_ACTIVATIONS = "elu gelu log_softmax relu relu6 selu sigmoid silu softmax softplus softsign tanh"


class PhysicalDevice(NamedTuple):
    name: str = "/physical_device:CPU:0"
    device_type: str = "CPU"


def _op(function: Callable[..., Any]) -> Callable[..., Any]:
    """Call an op, without the label that TensorFlow gives a node in its graph."""
    return lambda *args, name=None, **kwargs: function(*args, **kwargs)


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


_math = {
    **{theirs: _op(getattr(ops, ours)) for theirs, ours in _OPS.items()},
    **{name: _op(getattr(tensorflow_ops, name)) for name in _RESTATED.split()},
    "l2_normalize": _op(backend.l2_normalize),
}
_logging = _settings(
    "set_verbosity", **{name: getattr(logging, name) for name in ("ERROR", "FATAL", "INFO", "WARN")}
)

tensorflow = SimpleNamespace(
    __version__="2.20.0",
    version=SimpleNamespace(VERSION="2.20.0"),
    keras=denselet,
    python=SimpleNamespace(keras=denselet),
    initializers=denselet.initializers,
    losses=denselet.losses,
    metrics=denselet.metrics,
    optimizers=denselet.optimizers,
    # Arithmetic.
    **_math,
    **{dtype: dtype for dtype in ("bool", "float32", "float64", "int32", "int64")},
    Tensor=Tensor,
    is_tensor=lambda x: isinstance(x, Tensor),
    newaxis=None,
    math=SimpleNamespace(**_math),
    linalg=SimpleNamespace(**{name: _math[name] for name in ("l2_normalize", "matmul", "norm")}),
    nn=SimpleNamespace(
        **{name: activations.get(name) for name in _ACTIVATIONS.split()},
        leaky_relu=activations.leaky_relu,
        l2_normalize=_math["l2_normalize"],
        moments=_op(ops.moments),
        sigmoid_cross_entropy_with_logits=_op(tensorflow_ops.sigmoid_cross_entropy_with_logits),
        weighted_cross_entropy_with_logits=_op(tensorflow_ops.weighted_cross_entropy_with_logits),
        swish=activations.silu,
    ),
    # Seeds.
    set_random_seed=seed_denselet,
    random=SimpleNamespace(
        set_seed=seed_denselet,
        set_random_seed=seed_denselet,
        normal=_draw("normal"),
        uniform=_draw("uniform"),
    ),
    # Set-up.
    autograph=_settings("set_verbosity"),
    config=_settings(
        "run_functions_eagerly set_visible_devices",
        list_physical_devices=_devices,
        list_logical_devices=_devices,
        experimental=_settings(
            "enable_op_determinism set_memory_growth set_visible_devices",
            list_physical_devices=_devices,
        ),
        threading=_settings("set_inter_op_parallelism_threads set_intra_op_parallelism_threads"),
    ),
    debugging=_settings("set_log_device_placement"),
    device=nullcontext,
    disable_eager_execution=_no_effect,
    executing_eagerly=lambda: True,
    function=_function,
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
            OWN_LOOP: "GradientTape Session Variable estimator gradients placeholder train",
            "it computes on one CPU": "distribute",
            "save the model as a `.keras` file": "lite saved_model",
        }.items()
        for name in names.split()
    },
)
tensorflow.compat = SimpleNamespace(v1=tensorflow, v2=tensorflow)
