"""Where Keras's constructor arguments and Denselet's differ."""

from collections.abc import Collection, Mapping
from typing import Any

# Keras writes these, and Denselet may lack them. At these values they change nothing.
_NO_EFFECT: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(("autocast", "is_legacy_optimizer", "jit_compile"), (True, False)),
    **dict.fromkeys(("lora_alpha", "lora_rank", "quantization_config"), (None,)),
    **dict.fromkeys(("optional", "ragged", "sparse", "mask_zero"), (False,)),
    **dict.fromkeys(("renorm", "rms_scaling", "synchronized"), (False,)),
    **dict.fromkeys(("input_axes", "output_axes", "input_length", "mask"), (None,)),
    **dict.fromkeys(("loss_scale_factor", "renorm_clipping", "ignore_class"), (None,)),
    "axis": (-1,),
    "data_format": (None, "channels_last"),
    "decay": (None, 0),
    "dtype": (None, "float32"),
    "gradient_accumulation_steps": (None,),
    "output_shape": (None,),
    "renorm_momentum": (0.99,),
    "sorted_ids": (False,),
    "from_sorted_ids": (False,),
}
_UNUSED = {
    "keras.losses": {"label_smoothing": 0},
    "keras.metrics": {"axis": -1, "label_smoothing": 0},
}
# Keras 2's notes on where a Lambda's code came from.
_PROVENANCE = ("function_type", "module", "output_shape_type", "output_shape_module")


def to_keras(config: Mapping[str, Any], module: str) -> dict[str, Any]:
    """Leave out unused arguments that the same class may lack in Keras."""
    unused = _UNUSED.get(module, {})
    return {k: v for k, v in config.items() if k not in unused or v != unused[k]}


def from_keras(config: Mapping[str, Any], accepted: Collection[str]) -> dict[str, Any]:
    """Drop arguments that are not `accepted` and have no effect. The constructor refuses others."""
    config = dict(config)
    if isinstance(policy := config.get("dtype"), dict):
        config["dtype"] = policy["config"].get("name", policy["class_name"])
    if config.get("reduction") == "auto":
        del config["reduction"]
    if "function_type" in config:
        config = {key: value for key, value in config.items() if key not in _PROVENANCE}
    if shape := config.pop("batch_input_shape", None):
        if "batch_shape" in accepted:
            config["batch_shape"] = shape
        elif None not in shape[1:]:
            config["input_shape"] = shape[1:]
    return {k: v for k, v in config.items() if k in accepted or v not in _NO_EFFECT.get(k, ())}
