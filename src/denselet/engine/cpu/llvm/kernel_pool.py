"""Write the native side of `KernelPool`, whose module describes the protocol."""

from collections.abc import Callable
from enum import IntEnum

from denselet.engine.cpu.llvm.floating_point import denormals_flushed
from denselet.engine.cpu.llvm.ir import I64, POINTER, Function, Index, Module, Value
from denselet.engine.cpu.target import Target

JOB = (POINTER, POINTER, I64, I64, I64)  # kernel, addresses, first row, rows, parts
SPINS = 64  # Between yields of the processor: a microsecond or two.
SPACING = 16  # Between int64s that different threads write, to avoid false sharing.


class SharedState(IntEnum):
    """The index of each field in the array of int64s that the threads share."""

    DISPATCH = 0  # The function with which a program posts a kernel.
    YIELD = 1  # The system's function for giving up the processor.
    THREADS = 2
    GENERATION = 3  # Workers return when this changes.
    JOB = SPACING  # The kernel, its three arguments, and the number of parts.
    DONE = 2 * SPACING  # The number of finished parts.
    PENDING = 3 * SPACING  # A flag for each part, `SPACING` apart.


def write_pool(target: Target) -> str:
    module = Module()
    _write_dispatch(module, target)
    _write_worker(module, target)
    return module.render(target.lanes)


def _write_dispatch(module: Module, target: Target) -> None:
    """`dispatch(state, kernel, addresses, first, rows, max_parts)` returns when all is done."""
    code = Function(module)
    state = code.parameter(POINTER)
    *job, max_parts = map(code.parameter, JOB)
    parts = code.integer(code.minimum(max_parts, _field(state, SharedState.THREADS).load(I64)))
    for i, value in enumerate([*job, parts]):
        _field(state, SharedState.JOB + i).store(value)
    _field(state, SharedState.DONE).store(code.integer(1))
    for part in code.loop(1, parts):
        _pending(state, part).store_release(1)
    code.call(job[0].name, *job[1:], code.integer(0), parts)
    for part in code.loop(1, parts):
        _try_part(state, part)
    _wait(state, target, lambda: _field(state, SharedState.DONE).load_acquire().equals(parts))
    code.finish("dispatch")


def _write_worker(module: Module, target: Target) -> None:
    """`worker(state, index, generation)` does parts of kernels until the generation changes."""
    code = Function(module)
    state, index, generation = map(code.parameter, (POINTER, I64, I64))
    count = _field(state, SharedState.THREADS).load(I64)

    def over() -> Value:
        return _field(state, SharedState.GENERATION).load_acquire().not_equals(generation)

    def has_part() -> Value:
        return _pending(state, index).load_acquire().not_equals(0)

    with denormals_flushed(code, target):
        for _ in code.until(over):
            _wait(state, target, lambda: has_part() | over())
            for step in code.loop(0, count):
                _try_part(state, (index + step) % count)
    code.finish("worker")


def _try_part(state: Value, part: Index) -> None:
    """Only a thread that holds a part reads the job, which cannot change until that is done."""
    code, pending = state.code, _pending(state, part)
    for _ in code.when(pending.load_acquire().not_equals(0)):
        for _ in code.when(pending.atomic("xchg", 0).not_equals(0)):
            fields = enumerate(JOB, start=SharedState.JOB)
            kernel, *job, parts = (_field(state, i).load(type) for i, type in fields)
            code.call(kernel.name, *job, code.integer(part), parts)
            _field(state, SharedState.DONE).atomic("add", 1)


def _wait(state: Value, target: Target, ready: Callable[[], Value]) -> None:
    code = state.code
    spins = code.variable(code.integer(0))
    for _ in code.until(ready):
        spins.set(spins.get() + 1)
        if target.is_x86:
            code.call("@llvm.x86.sse2.pause")
        for _ in code.when((spins.get() % SPINS).equals(0)):
            code.call(_field(state, SharedState.YIELD).load(POINTER).name)


def _field(state: Value, position: Index) -> Value:
    return state.at(position, "i64")


def _pending(state: Value, part: Index) -> Value:
    return _field(state, part * SPACING + SharedState.PENDING)
