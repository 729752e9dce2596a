"""`keras.config`: the settings of the whole process."""

from denselet.backend import backend, epsilon, floatx, set_floatx
from denselet.callbacks.screen import (
    disable_interactive_logging,
    enable_interactive_logging,
    is_interactive_logging_enabled,
)
from denselet.compat.imports import module_getattr
from denselet.mixed_precision import (
    global_policy as dtype_policy,
    set_global_policy as set_dtype_policy,
)

__all__ = [
    "backend",
    "disable_interactive_logging",
    "disable_traceback_filtering",
    "dtype_policy",
    "enable_interactive_logging",
    "enable_unsafe_deserialization",
    "epsilon",
    "floatx",
    "is_interactive_logging_enabled",
    "set_dtype_policy",
    "set_floatx",
]


def disable_traceback_filtering() -> None:
    """Denselet's tracebacks are whole already."""


def enable_unsafe_deserialization() -> None:
    """A file never runs code, even so. Loading one that holds some says what to pass instead."""


__getattr__ = module_getattr(__name__)
