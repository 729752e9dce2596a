"""What a kernel's function can see: its operands' addresses and the size of the batch."""

from collections.abc import Iterator

from denselet.engine.cpu.llvm.ir import I64, POINTER, Function, Index, Module, Value
from denselet.engine.cpu.target import Target
from denselet.engine.graph import Node, Shape, owner
from denselet.engine.memory import Layout, Memory
from denselet.engine.passes.schedule import Schedule

Operand = Node | Memory | str
FIRST_ROW, PART, PARTS = NUMBERS = "first row", "part", "parts"


class Frame:
    """Each address is a parameter, so that the equal layers of a deep network share code."""

    def __init__(self, module: Module, schedule: Schedule, target: Target, parallel: bool) -> None:
        self.schedule = schedule
        self.target = target
        self.parallel = parallel
        self.code = Function(module)
        self.batch_size = self.code.parameter(I64)
        self.operands: dict[Operand, Value] = {}

    def address(self, node: Node, row: Index = 0, column: Index = 0) -> Value:
        """The address of an element of a node's value, or of the memory that it reads or writes."""
        source = owner(node)
        stored = source in self.schedule.offsets
        base = self.operand(source if stored else source.detail)
        return base.at(row * self.layout(node.shape).stride + column)

    def operand(self, key: Operand) -> Value:
        if key not in self.operands:
            self.operands[key] = self.code.parameter(I64 if key in NUMBERS else POINTER)
        return self.operands[key]

    def thread_range(self, count: Index, grain: int = 1) -> tuple[Index, Index]:
        """This thread's range among `count` items, cut at multiples of `grain`.

        Each thread computes different outputs. No sum is split, so results do not depend on the
        thread count.
        """
        if not self.parallel:
            return 0, count
        part, parts = self.operand(PART), self.operand(PARTS)
        grains = (count + (grain - 1)) // grain
        start, stop = (grains * cut // parts * grain for cut in (part, part + 1))
        return start, self.code.minimum(stop, count)

    def row_loop(self, shape: Shape) -> Iterator[Index]:
        """Loop over this thread's rows."""
        return self.code.loop(*self.thread_range(self.rows(shape)))

    def layout(self, shape: Shape) -> Layout:
        return Layout.of(shape, self.schedule.capacity)

    def rows(self, shape: Shape) -> Index:
        """The rows in use in this step."""
        return self.batch_size * shape.rows if shape.batched else shape.rows
