"""Write a fused loop: the kernel that makes one pass over a matrix.

    for each panel of a few vectors' width:
        for each tile of rows:
            multiply, if there is a product
            for each row of the tile:
                do the element-wise work, add to the reductions, store

One vector covers part of a wide row, or several whole narrow rows. So a layer that is one or two
units wide runs with its lanes along the batch, from the same code.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

from denselet.engine.cpu.llvm import elementwise, matmul, random
from denselet.engine.cpu.llvm.frame import Frame
from denselet.engine.cpu.llvm.ir import I64, Index, Type, Value, Variable, floats
from denselet.engine.graph import ELEMENTWISE, Node, Op
from denselet.engine.memory import ceil_div, padded
from denselet.engine.passes.fusion import Kernel


class Reduction(NamedTuple):
    combine: Callable[[Value, Value], Value]
    identity: float


REDUCERS = {
    Op.REDUCE_SUM: Reduction(operator.add, 0),
    Op.REDUCE_MAX: Reduction(elementwise.maximum, -math.inf),
}


class Panel(NamedTuple):
    left: Index
    vectors: int
    columns: int  # Fewer than the vectors hold, at the matrix's right edge.


class FusedLoop:
    def __init__(self, frame: Frame, kernel: Kernel) -> None:
        self.frame, self.code, self.kernel = frame, frame.code, kernel
        self.layout = frame.layout(kernel.shape)
        self.rows = frame.rows(kernel.shape)
        self.lanes = min(frame.target.lanes, padded(self.layout.rows) * padded(self.layout.columns))
        # One vector covers `down` rows by `across` columns.
        self.across = min(self.lanes, self.layout.stride)
        self.down = self.lanes // self.across
        self.vectors, self.chunk = self._panel_width()
        self.height = self._tile_height()
        # Threads split the rows if they can, as each then keeps its rows from layer to layer.
        few_rows = self.layout.rows * 8 < self.layout.columns and not kernel.reductions(axis=1)
        self.splits_columns = few_rows or bool(kernel.reductions(axis=0))
        self.keys = {n: self._random_key(n) for n in kernel.nodes if n.op is Op.RANDOM}

    def write(self) -> None:
        if self.kernel.product or self.kernel.reductions(axis=0):
            for panel in self._panels():
                self._down_panel(panel)
        else:  # In the order of memory.
            for row in self._row_loop(self.down):
                for panel in self._panels():
                    self._row(row, panel, {}, None)

    def _panel_width(self) -> tuple[int, int]:
        """The vectors across a panel, and across each chunk in which a row is reduced."""
        target, (rows, columns) = self.frame.target, self.layout
        vectors = ceil_div(columns, self.across)
        widest = matmul.panel_vectors(target, rows) if self.kernel.product else 4
        # Panels are wider for few rows. Chunks that stay the same keep the order of a sum.
        fixed = self.frame.schedule.batch_invariant and self.kernel.reductions(axis=1)
        most = matmul.panel_vectors(target, matmul.MAX_HEIGHT) if fixed else widest
        chunk = ceil_div(vectors, ceil_div(vectors, most))
        return min(widest // chunk * chunk, vectors) if fixed else chunk, chunk

    def _tile_height(self) -> int:
        if self.down > 1:
            return min(matmul.NARROW_HEIGHT, padded(self.layout.rows))
        return matmul.tile_height(self.frame.target, self.layout.rows, self.vectors)

    def _panels(self) -> Iterator[Panel]:
        """Loop over panels of even width. A ragged last one gets code of its own."""
        columns = self.layout.columns
        width = self.vectors * self.across
        ragged = columns % width
        start, stop = (
            self.frame.thread_range(columns, width) if self.splits_columns else (0, columns)
        )
        if columns >= width:
            for left in self.code.loop(start, self.code.minimum(stop, columns - ragged), width):
                yield Panel(left, width // self.across, width)
        for _ in self.code.when(ragged > 0 and stop > columns - ragged):
            yield Panel(columns - ragged, ceil_div(ragged, self.across), ragged)

    def _row_loop(self, step: int) -> Iterator[Index]:
        if self.frame.parallel and not self.splits_columns:
            return self.code.loop(*self.frame.thread_range(self.rows, step), step)
        return iter([0]) if self.layout.rows <= step else self.code.loop(0, self.rows, step)

    def _down_panel(self, panel: Panel) -> None:
        totals = {
            node: [self.code.variable(self._identity(node)) for _ in range(panel.vectors)]
            for node in self.kernel.reductions(axis=0)
        }
        for row, products in self._rows_of(panel):
            self._row(row, panel, totals, products)
        for node, variables in totals.items():
            for j, variable in enumerate(variables):
                total = _fold(variable.get(), REDUCERS[node.op], self.lanes, self.across)
                self.frame.address(node, 0, panel.left + j * self.across).store(total)

    def _rows_of(self, panel: Panel) -> Iterator[tuple[Index, Value | None]]:
        """Loop over a panel's rows, each with the address of its finished products, if any."""
        if not (node := self.kernel.product):
            yield from ((row, None) for row in self._row_loop(self.down))
            return
        height = self.height
        for top in self._row_loop(height):
            tile = matmul.multiply(
                self.frame, node, top, panel.left, height, panel.vectors, self.across
            )
            count = 1 if height == self.down else self.code.minimum(height, self.rows - top)
            for i in self.code.loop(0, count, self.down):
                yield top + i, tile.at(i * (panel.vectors * self.across))

    def _row(
        self, row: Index, panel: Panel, totals: dict[Node, list[Variable]], products: Value | None
    ) -> None:
        """Do the work for one vector's height of a panel."""
        across_row: dict[Node, Value] = {}
        for j in range(panel.vectors):
            start = j * self.across
            known: dict[Node, Value] = {}
            if products and self.kernel.product:
                known[self.kernel.product] = products.at(start).load(floats(self.lanes))
            self._vector(row, panel.left + start, known)
            for node, variables in totals.items():
                value = self._mask_rows(known[node.args[0]], node, row)
                variables[j].set(REDUCERS[node.op].combine(variables[j].get(), value))
            for node in self.kernel.reductions(axis=1):
                value = self._mask_columns(known[node.args[0]], node, panel.columns - start)
                combine = REDUCERS[node.op].combine
                across_row[node] = combine(across_row[node], value) if j % self.chunk else value
                if (j + 1) % self.chunk == 0 or j + 1 == panel.vectors:
                    self._reduce_chunk(node, across_row[node], row, panel, j < self.chunk)

    def _reduce_chunk(
        self, node: Node, value: Value, row: Index, panel: Panel, opens_panel: bool
    ) -> None:
        """Join a chunk of a row to the result of those on its left."""
        total = _fold(value, REDUCERS[node.op], self.across, 1)
        address = self.frame.address(node, row)
        if not opens_panel or panel.columns < self.layout.columns:
            so_far = REDUCERS[node.op].combine(address.load(total.type), total)
            follows = self.code.integer(panel.left) > 0
            total = follows.select(so_far, total) if opens_panel else so_far
        address.store(total)

    def _vector(self, row: Index, column: Index, known: dict[Node, Value]) -> None:
        """Compute one vector of each node into `known`, and store those that others need."""
        for node in self.kernel.nodes:
            if node.op is Op.RANDOM:
                known[node] = self._random(node, row, column)
            elif node is not self.kernel.product:
                known |= {a: self._load(a, row, column) for a in node.args if a not in known}
                if node.op in ELEMENTWISE:
                    known[node] = self._elementwise(node, [known[a] for a in node.args])
        for node in self.kernel.nodes:
            if node.op is Op.ASSIGN:
                self.frame.address(node, row, column).store(known[node.args[0]])
            elif node.op is Op.ACCUMULATE:
                offset = row * self.layout.stride + column
                total = self.frame.address(node).at(offset, "double")
                value = known[node.args[0]].convert("fpext", "double")
                total.store(total.load(value.type) + value)
            elif node in known and node in self.frame.schedule.offsets:
                self.frame.address(node, row, column).store(known[node])

    def _elementwise(self, node: Node, operands: list[Value]) -> Value:
        value = elementwise.FUNCTIONS[node.op](*operands)
        fenced = node in self.frame.schedule.fenced and not value.is_constant
        return value.intrinsic("arithmetic.fence") if fenced else value

    def _load(self, node: Node, row: Index, column: Index) -> Value:
        """Load an operand, repeating it along any side where it has length one."""
        if node.op is Op.CONSTANT:
            return self.code.constant(floats(self.lanes), node.detail)
        if node.op in (Op.BATCH_SIZE, Op.COUNTER):
            counter = node.op is Op.COUNTER
            count = self.frame.address(node).load(I64) if counter else self.frame.batch_size
            return count.convert("sitofp", "float").splat(self.lanes)
        down, row = (1, 0) if node.shape.one_row else (self.down, row)
        across, column = (1, 0) if node.shape.columns == 1 else (self.across, column)
        block = self.frame.address(node, row, column).load(floats(down * across))
        positions = (divmod(lane, self.across) for lane in range(self.lanes))
        return block.shuffle(i % down * across + j % across for i, j in positions)

    def _random_key(self, node: Node) -> Value:
        step = random.splitmix64(self.frame.address(node.args[0]).load(I64))
        return random.splitmix64(step + node.detail)

    def _random(self, node: Node, row: Index, column: Index) -> Value:
        first = self._splat(row * self.layout.stride + column)
        lanes = self.code.constant(first.type, range(self.lanes))
        return random.uniform(self.keys[node], first + lanes)

    def _mask_rows(self, value: Value, reduction: Node, row: Index) -> Value:
        if self.down == 1:
            return value
        rows = [lane // self.across for lane in range(self.lanes)]
        real = self.code.constant(Type("i32", self.lanes), rows) < self._splat(self.rows - row)
        return real.select(value, self._identity(reduction))

    def _mask_columns(self, value: Value, reduction: Node, columns: int) -> Value:
        if columns >= self.across:
            return value
        real = [lane % self.across < columns for lane in range(self.lanes)]
        mask = self.code.constant(Type("i1", self.lanes), real)
        return mask.select(value, self._identity(reduction))

    def _identity(self, reduction: Node) -> Value:
        return self.code.constant(floats(self.lanes), REDUCERS[reduction.op].identity)

    def _splat(self, index: Index) -> Value:
        return self.code.integer(index).convert("trunc", "i32").splat(self.lanes)


def _fold(value: Value, reduction: Reduction, group: int, remaining: int) -> Value:
    """Combine the halves of each `group` of lanes, again and again, until `remaining` are left."""
    while group > remaining:
        lower = [lane for lane in range(value.type.lanes) if lane % group < group // 2]
        group //= 2
        upper = [lane + group for lane in lower]
        value = reduction.combine(value.shuffle(lower), value.shuffle(upper))
    return value
