"""Write a whole program: its kernels, and the loop that calls them for batch after batch."""

from collections.abc import Sequence

from denselet.engine.cpu.llvm.floating_point import denormals_flushed
from denselet.engine.cpu.llvm.frame import NUMBERS, PART, Frame, Operand
from denselet.engine.cpu.llvm.fused_loop import FusedLoop
from denselet.engine.cpu.llvm.ir import I64, POINTER, Function, Module, Value
from denselet.engine.cpu.llvm.kernel_pool import SharedState
from denselet.engine.cpu.llvm.movement import MOVES
from denselet.engine.cpu.target import Target
from denselet.engine.graph import Node, Op
from denselet.engine.memory import Memory
from denselet.engine.passes.fusion import Kernel
from denselet.engine.passes.schedule import Schedule, work

WORK_PER_THREAD = 150_000  # About two microseconds, below which a thread costs more than it gives.
WORK_PER_PARALLEL_STEP = 2_000_000


def write_program(plan: Schedule, slots: Sequence[Memory | str], target: Target) -> str:
    """Write `run(addresses, start, stop, batch_size)`, where `addresses` follows `slots`."""
    program, max_parts = _Program(plan, slots, target), _max_parts(plan)
    code = Function(program.module)
    addresses, start, stop, batch_size = map(code.parameter, (POINTER, I64, I64, I64))
    with denormals_flushed(code, target):
        for first in map(code.integer, code.loop(start, stop, batch_size)):
            rows = code.integer(code.minimum(batch_size, stop - first))
            for kernel in plan.kernels:
                program.call(kernel, max_parts[kernel], addresses, first, rows)
            for effect in plan.effects:
                if effect.op is Op.ADVANCE:
                    counter = program.find(effect.detail, addresses)
                    counter.store(counter.load(I64) + 1)
    code.finish("run")

    max_threads = max(max_parts.values(), default=1)
    program.module.define(f"@@ = constant i64 {max_threads}", "max_threads")
    program.module.define(f"@@ = constant i64 {plan.workspace_size}", "workspace_size")
    return program.module.render(target.lanes)


def _max_parts(plan: Schedule) -> dict[Kernel, int]:
    """How many threads could usefully share each kernel. Sums along both axes cannot be split."""
    costs = {kernel: work(kernel.nodes, plan.capacity) for kernel in plan.kernels}
    parts = dict.fromkeys(plan.kernels, 1)
    if sum(costs.values()) >= WORK_PER_PARALLEL_STEP:
        for kernel, cost in costs.items():
            if not (kernel.reductions(0) and kernel.reductions(1)):
                parts[kernel] = max(1, cost // WORK_PER_THREAD)
    return parts


class _Program:
    def __init__(self, plan: Schedule, slots: Sequence[Memory | str], target: Target) -> None:
        self.plan, self.target, self.module = plan, target, Module()
        self.positions = {slot: position for position, slot in enumerate(slots)}

    def find(self, operand: Operand, addresses: Value) -> Value:
        if isinstance(operand, Node):
            return self.find("workspace", addresses).at(self.plan.offsets[operand])
        return addresses.at(self.positions[operand], "ptr").load(POINTER)

    def call(self, kernel: Kernel, parts: int, addresses: Value, first: Value, rows: Value) -> None:
        """Write a kernel, and a call that runs it directly or, if it is large, in the pool."""
        code, node = addresses.code, kernel.nodes[0]
        frame = Frame(self.module, self.plan, self.target, parallel=parts > 1)
        if node.op in MOVES:
            MOVES[node.op](frame, node)
        else:
            FusedLoop(frame, kernel).write()
        name = frame.code.finish()

        def call_from(addresses: Value, first: Value, rows: Value, *part: Value) -> None:
            numbers: dict[Operand, Value] = dict(zip(NUMBERS, (first, *part), strict=False))
            operands = [numbers.get(key) or self.find(key, addresses) for key in frame.operands]
            addresses.code.call(name, rows, *operands)

        if PART not in frame.operands:
            call_from(addresses, first, rows)
            return
        job = Function(self.module)
        call_from(*map(job.parameter, (POINTER, I64, I64, I64, I64)))
        entry, state = Value(code, POINTER, job.finish()), self.find("pool", addresses)
        for _ in code.when(state.is_null()):
            code.call(entry.name, addresses, first, rows, code.integer(0), code.integer(1))
        for _ in code.when(state.is_null() ^ 1):
            dispatch = state.at(SharedState.DISPATCH, "i64").load(POINTER)
            code.call(dispatch.name, state, entry, addresses, first, rows, code.integer(parts))
