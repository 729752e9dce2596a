"""Write a whole program: its kernels, and the loop that calls them for batch after batch."""

from collections.abc import Sequence

from denselet.engine.crew import Board
from denselet.engine.graph import Node, Op
from denselet.engine.llvm import crew, functions
from denselet.engine.llvm.floating_point import denormals_flushed
from denselet.engine.llvm.frame import FIRST_ROW, PART, PARTS, Frame, Operand
from denselet.engine.llvm.moves import MOVES
from denselet.engine.llvm.sweep import Sweep
from denselet.engine.llvm.text import I64, POINTER, Function, Module, Value
from denselet.engine.memory import Memory
from denselet.engine.passes.fusion import Kernel
from denselet.engine.passes.schedule import Schedule, work
from denselet.engine.target import Target

WORK_PER_THREAD = 150_000  # About two microseconds, below which a thread costs more than it gives.
WORK_PER_PARALLEL_STEP = 2_000_000


def write_program(plan: Schedule, slots: Sequence[Memory | str], target: Target) -> str:
    """Write `run(addresses, start, stop, batch_size)`, where `addresses` follows `slots`."""
    program, most_parts = _Program(plan, slots, target), _most_parts(plan)
    code = Function(program.module)
    addresses, start, stop, batch_size = map(code.parameter, (POINTER, I64, I64, I64))
    with denormals_flushed(code, target):
        for first in map(code.integer, code.loop(start, stop, batch_size)):
            rows = code.integer(code.minimum(batch_size, stop - first))
            for kernel in plan.kernels:
                program.call(kernel, most_parts[kernel], addresses, first, rows)
            for effect in plan.effects:
                if effect.op is Op.ADVANCE:
                    counter = program.find(effect.detail, addresses)
                    counter.store(counter.load(I64) + 1)
    code.finish("run")

    most_threads = max(most_parts.values(), default=1)
    program.module.define(f"@@ = constant i64 {most_threads}", "most_threads")
    program.module.define(f"@@ = constant i64 {plan.workspace_size}", "workspace_size")
    return with_attributes(program.module, target)


def _most_parts(plan: Schedule) -> dict[Kernel, int]:
    """How many threads could usefully share each kernel."""
    costs = {kernel: work(kernel.nodes, plan.capacity) for kernel in plan.kernels}
    is_small = sum(costs.values()) < WORK_PER_PARALLEL_STEP
    return {
        k: 1 if is_small or (k.reductions(0) and k.reductions(1)) else cost // WORK_PER_THREAD or 1
        for k, cost in costs.items()
    }


class _Program:
    def __init__(self, plan: Schedule, slots: Sequence[Memory | str], target: Target) -> None:
        self.plan, self.target, self.module = plan, target, Module()
        self.positions = {slot: position for position, slot in enumerate(slots)}

    def find(self, operand: Operand, addresses: Value) -> Value:
        if isinstance(operand, Node):
            return self.find("workspace", addresses).at(self.plan.offsets[operand])
        return addresses.at(self.positions[operand], "ptr").load(POINTER)

    def call(self, kernel: Kernel, parts: int, addresses: Value, first: Value, rows: Value) -> None:
        """Write a kernel, and a call that runs it alone or, if it is large, with the crew."""
        code, node = addresses.code, kernel.nodes[0]
        frame = Frame(self.module, self.plan, self.target, shared=parts > 1)
        if node.op in MOVES:
            MOVES[node.op](frame, node)
        else:
            Sweep(frame, kernel).write()
        name = frame.code.finish()

        def call_from(addresses: Value, first: Value, rows: Value, *part: Value) -> None:
            numbers: dict[Operand, Value] = dict(
                zip((FIRST_ROW, PART, PARTS), (first, *part), strict=False)
            )
            operands = [numbers.get(key) or self.find(key, addresses) for key in frame.operands]
            addresses.code.call(name, rows, *operands)

        if PART not in frame.operands:
            call_from(addresses, first, rows)
            return
        job = Function(self.module)
        call_from(*map(job.parameter, (POINTER, I64, I64, I64, I64)))
        entry, board = Value(code, POINTER, job.finish()), self.find("crew", addresses)
        for _ in code.when(board.is_null()):
            code.call(entry.name, addresses, first, rows, code.integer(0), code.integer(1))
        for _ in code.when(board.is_null() ^ 1):
            share = board.at(Board.SHARE, "i64").load(POINTER)
            code.call(share.name, board, entry, addresses, first, rows, code.integer(parts))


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
    return with_attributes(code.module, target)


def write_crew(target: Target) -> str:
    module = Module()
    crew.write_share(module, target)
    crew.write_help(module, target)
    return with_attributes(module, target)


def with_attributes(module: Module, target: Target) -> str:
    bits = target.lanes * 32  # Unless told, LLVM splits 512-bit vectors on some processors.
    width = f'"min-legal-vector-width"="{bits}" "prefer-vector-width"="{bits}"'
    return f"{module}\nattributes #0 = {{ noinline {width} }}"
