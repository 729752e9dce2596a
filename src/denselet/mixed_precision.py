"""`keras.mixed_precision`: let Dense layers multiply in bfloat16, on a processor that can.

Only the operands of large products are rounded. Sums, weights and all else stay float32.
"""

from typing import NamedTuple

from denselet._warnings import warn
from denselet.engine.cpu import target

NAMES = ("float32", "mixed_bfloat16")


class Policy(NamedTuple):
    name: str

    @property
    def variable_dtype(self) -> str:
        return "float32"

    @property
    def compute_dtype(self) -> str:
        return self.name.removeprefix("mixed_")


DTypePolicy = Policy
_global = Policy("float32")


def global_policy() -> Policy:
    return _global


def set_global_policy(policy: str | Policy | None) -> None:
    """Choose the policy of the layers made from now on."""
    global _global
    _global = as_policy(policy or "float32")
    if _global.name == "mixed_bfloat16" and not target.current().has_bfloat16:
        warn("This processor has no bfloat16 instructions, so 'mixed_bfloat16' runs in float32.")


def as_policy(dtype: object) -> Policy:
    """Read a layer's `dtype` argument."""
    if dtype is None:
        return _global
    name = str(getattr(dtype, "__name__", None) or getattr(dtype, "name", dtype))
    if name not in NAMES:
        raise ValueError(f"Denselet computes in {' or '.join(NAMES)}, but {dtype!r} was asked for.")
    return Policy(name)
