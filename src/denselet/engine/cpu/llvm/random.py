"""Counter-based random numbers, and the shuffle that uses them."""

from denselet.engine.cpu.llvm.ir import I64, POINTER, Function, Module, Value
from denselet.engine.cpu.target import Target


def uniform(key: Value, positions: Value) -> Value:
    """Hash 32-bit positions, under a 64-bit key, to floats in [0, 1)."""
    low, high = (
        half.convert("trunc", "i32").splat(positions.type.lanes) for half in (key, key >> 32)
    )
    x = positions + low
    x = (x ^ (x >> 16)) * 0x7FEB352D
    x = (x ^ (x >> 15) ^ high) * 0x846CA68B
    return ((x ^ (x >> 16)) >> 8).convert("sitofp", "float") * 2.0**-24


def splitmix64(x: Value) -> Value:
    """Turn a count into 64 random bits."""
    x = x * 0x9E3779B97F4A7C15
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB
    return x ^ (x >> 31)


def write_shuffle(target: Target) -> str:
    """Write `run(order, start, stop, count, seed)`: those steps of a Fisher-Yates shuffle."""
    code = Function(Module())
    order, start, stop, count, seed = map(code.parameter, (POINTER, I64, I64, I64, I64))
    for i in code.loop(start, stop):
        bits, choices = (x.convert("zext", "i128") for x in (splitmix64(seed + i), count - i))
        j = i + (bits * choices >> 64).convert("trunc", "i64")
        here, there = order.at(i, "i64"), order.at(j, "i64")
        mine, theirs = here.load(I64), there.load(I64)
        here.store(theirs)
        there.store(mine)
    code.finish("run")
    return code.module.render(target.lanes)
