"""Helpers for scripts."""

from denselet._random import set_random_seed
from denselet.backend import clear_session
from denselet.callbacks.screen import (
    disable_interactive_logging,
    enable_interactive_logging,
    is_interactive_logging_enabled,
)
from denselet.compat.imports import module_getattr
from denselet.data.streams import PyDataset
from denselet.saving.registry import (
    CustomObjectScope,
    custom_object_scope,
    get_custom_objects,
    register_keras_serializable,
)
from denselet.utils import legacy
from denselet.utils.categorical import to_categorical
from denselet.utils.drawing import plot_model
from denselet.utils.norms import normalize

__all__ = [
    "CustomObjectScope",
    "PyDataset",
    "clear_session",
    "custom_object_scope",
    "disable_interactive_logging",
    "enable_interactive_logging",
    "get_custom_objects",
    "is_interactive_logging_enabled",
    "legacy",
    "normalize",
    "plot_model",
    "register_keras_serializable",
    "set_random_seed",
    "to_categorical",
]

__getattr__ = module_getattr(__name__)
