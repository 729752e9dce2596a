"""Write a whole program: its kernels, and the loop that calls them for batch after batch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from denselet.engine import graph
from denselet.engine.graph import Node, Op
from denselet.engine.llvm import functions
from denselet.engine.llvm.frame import Frame
from denselet.engine.llvm.moves import MOVES
from denselet.engine.llvm.sweep import Sweep
from denselet.engine.llvm.text import I64, POINTER, Function, Module, Type, Value
from denselet.engine.memory import Memory
from denselet.engine.schedule import schedule
from denselet.engine.simplify import simplify
from denselet.engine.target import Target


def write_program(
    effects: Sequence[Node], slots: Sequence[Memory | str], capacity: int, target: Target
) -> str:
    """Write `run(addresses, start, stop, batch_size)`, where `addresses` follows `slots`."""
    effects = simplify(effects, capacity)
    plan = schedule(effects, capacity)
    module = Module()
    module.define(f"@@ = constant i64 {plan.workspace_size}", "workspace_size")
    code = Function(module)
    addresses, start, stop, batch_size = map(code.parameter, (POINTER, I64, I64, I64))
    positions = {slot: position for position, slot in enumerate(slots)}

    def find(operand: Node | Memory | str) -> Value:
        if isinstance(operand, Node):
            return find("workspace").at(plan.offsets[operand])
        return addresses.at(positions[operand], "ptr").load(POINTER)

    with _denormals_flushed(code, target):
        for first in code.loop(start, stop, batch_size):
            rows = code.integer(code.minimum(batch_size, stop - first))
            for kernel in plan.kernels:
                frame = Frame(module, plan, target)
                if kernel.is_sweep:
                    Sweep(frame, kernel).write()
                else:
                    MOVES[kernel.nodes[0].op](frame, kernel.nodes[0])
                operands = [
                    code.integer(first) if o == "first" else find(o) for o in frame.operands
                ]
                code.call(frame.code.finish(), rows, *operands)
            for effect in graph.ancestry(effects):
                if effect.op is Op.ADVANCE:
                    counter = find(effect.detail)
                    counter.store(counter.load(I64) + 1)
    code.finish("run")
    return _with_attributes(module, target)


def write_shuffle(target: Target) -> str:
    """Write `run(order, start, stop, count, seed)`: that stretch of a Fisher-Yates shuffle."""
    code = Function(Module())
    order, start, stop, count, seed = map(code.parameter, (POINTER, I64, I64, I64, I64))
    for i in code.loop(start, stop):
        bits, choices = (
            x.convert("zext", "i128") for x in (functions.scramble(seed + i), count - i)
        )
        j = i + (bits * choices >> 64).convert("trunc", "i64")
        here, there = order.at(i, "i64"), order.at(j, "i64")
        mine, theirs = here.load(I64), there.load(I64)
        here.store(theirs)
        there.store(mine)
    code.finish("run")
    return _with_attributes(code.module, target)


@contextmanager
def _denormals_flushed(code: Function, target: Target) -> Iterator[None]:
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


def _with_attributes(module: Module, target: Target) -> str:
    bits = target.lanes * 32  # Unless told, LLVM splits 512-bit vectors on some processors.
    width = f'"min-legal-vector-width"="{bits}" "prefer-vector-width"="{bits}"'
    return f"{module}\nattributes #0 = {{ noinline {width} }}"
