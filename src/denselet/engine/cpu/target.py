"""The processor to compile for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple


class Target(NamedTuple):
    triple: str
    cpu: str
    features: str

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def has_bfloat16(self) -> bool:
        return self.has("avx512bf16")

    @property
    def lanes(self) -> int:
        """The floats in one vector register."""
        return 16 if self.has("avx512f") else 8 if self.has("avx") else 4

    @property
    def registers(self) -> int:
        return 16 if self.is_x86 and not self.has("avx512f") else 32


_chosen = os.environ.get("DENSELET_TARGET", "host")


def current() -> Target:
    return _named(_chosen)


@contextmanager
def compiling_for(name: str) -> Iterator[None]:
    """Compile for "host" or "avx2" inside the block, overriding DENSELET_TARGET."""
    global _chosen
    before, _chosen = _chosen, name
    try:
        yield
    finally:
        _chosen = before


@cache
def _named(name: str) -> Target:
    from denselet.engine.cpu import jit

    host = Target(*jit.describe_host())
    if name == "host":
        return host
    if name == "avx2" and host.has("avx2"):
        return Target(host.triple, "haswell", "+avx,+avx2,+fma")
    raise ValueError(f"The target must be 'host' or, on a CPU that has it, 'avx2'; got {name!r}.")
