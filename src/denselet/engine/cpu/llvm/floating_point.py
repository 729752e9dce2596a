"""The processor's floating-point mode."""

from collections.abc import Iterator
from contextlib import contextmanager

from denselet.engine.cpu.llvm.ir import I64, Function, Type
from denselet.engine.cpu.target import Target


@contextmanager
def denormals_flushed(code: Function, target: Target) -> Iterator[None]:
    """Optimizer moments decay into denormals, which are slow. The caller's mode is put back."""
    if target.is_x86:
        saved, flushing = code.local(Type("i32")), code.local(Type("i32"))
        code.call("@llvm.x86.sse.stmxcsr", saved)
        flushing.store(saved.load(Type("i32")) | 0x8040)
        code.call("@llvm.x86.sse.ldmxcsr", flushing)
        yield
        code.call("@llvm.x86.sse.ldmxcsr", saved)
    elif target.triple.startswith(("aarch64", "arm64")):
        saved = code.call("@llvm.aarch64.get.fpcr", returns=I64)
        code.call("@llvm.aarch64.set.fpcr", saved | 1 << 24)
        yield
        code.call("@llvm.aarch64.set.fpcr", saved)
    else:
        yield
