"""The primitives. Every value is a float32 matrix, and one step of work is a graph of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple


class Shape(NamedTuple):
    """A matrix's size. A batched matrix has `rows` rows for each row of the batch."""

    rows: int
    columns: int
    batched: bool = False

    @property
    def one_row(self) -> bool:
        return self.rows == 1 and not self.batched

    def with_columns(self, columns: int) -> "Shape":
        return Shape(self.rows, columns, self.batched)


SCALAR = Shape(1, 1)


class Op(Enum):
    # Sources. `Node.detail` holds the number, or the memory that is read.
    CONSTANT = auto()
    READ = auto()
    COUNTER = auto()
    FEED = auto()
    BATCH_SIZE = auto()

    # Element-wise. An operand with one row or one column is repeated to fit. Truth is 1 or 0.
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    MAXIMUM = auto()
    MINIMUM = auto()
    LESS = auto()
    EQUAL = auto()
    WHERE = auto()
    ABS = auto()
    FLOOR = auto()
    SQRT = auto()
    EXP = auto()
    LOG = auto()
    TANH = auto()
    ERF = auto()
    SIN = auto()
    COS = auto()
    COPY = auto()
    BROADCAST = auto()
    RANDOM = auto()  # Uniform in [0, 1): a hash of a counter, `detail` and the position.

    # Reductions, along the axis in `detail`.
    REDUCE_SUM = auto()
    REDUCE_MAX = auto()

    # Matrix products. With `detail` set, the operands may be rounded to bfloat16.
    MATMUL = auto()  # a @ b
    MATMUL_TN = auto()  # a.T @ b, which sums over the batch

    # Data movement.
    TRANSPOSE = auto()
    RESHAPE = auto()
    CONCATENATE = auto()  # Along the columns.
    TAKE = auto()  # x[:, detail]
    SCATTER_COLUMNS = auto()  # out[:, detail] += x
    GATHER = auto()  # table[indices]
    SCATTER = auto()  # out[indices] += x

    # (value, x, derivative): the value, with the given derivative with respect to x.
    CUSTOM_GRADIENT = auto()

    # Effects. All reads in a step see memory as it was when the step began.
    ASSIGN = auto()
    ACCUMULATE = auto()
    ADVANCE = auto()
    OUTPUT = auto()

    # Made by the passes.
    VIEW = auto()  # The same memory under another shape.
    PACK_BFLOAT16 = auto()  # Two neighbours along the axis in `detail` to each 32 bits.


def _span(first: Op, last: Op) -> frozenset[Op]:
    return frozenset(op for op in Op if first.value <= op.value <= last.value)


ELEMENTWISE = _span(Op.ADD, Op.RANDOM)
REDUCTIONS = _span(Op.REDUCE_SUM, Op.REDUCE_MAX)
PRODUCTS = _span(Op.MATMUL, Op.MATMUL_TN)


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Node:
    """One primitive applied to earlier nodes."""

    op: Op
    args: tuple["Node", ...]
    shape: Shape
    detail: Any = None

    def __repr__(self) -> str:
        return f"<{self.op.name} {self.shape}>"

    def __add__(self, other: "Node | float") -> "Node":
        return elementwise(Op.ADD, self, other)

    def __sub__(self, other: "Node | float") -> "Node":
        return elementwise(Op.SUBTRACT, self, other)

    def __mul__(self, other: "Node | float") -> "Node":
        return elementwise(Op.MULTIPLY, self, other)

    def __truediv__(self, other: "Node | float") -> "Node":
        return elementwise(Op.DIVIDE, self, other)

    def __neg__(self) -> "Node":
        return self * -1.0


def constant(value: float) -> Node:
    return Node(Op.CONSTANT, (), SCALAR, float(value))


def batch_size() -> Node:
    """The number of rows in this step, which a last batch may leave short."""
    return Node(Op.BATCH_SIZE, (), SCALAR)


def elementwise(op: Op, *operands: Node | float) -> Node:
    args = tuple(x if isinstance(x, Node) else constant(x) for x in operands)
    return Node(op, args, common_shape(arg.shape for arg in args))


def common_shape(shapes: Iterable[Shape]) -> Shape:
    """The shape that all of `shapes` broadcast to."""
    rows, columns, batched = SCALAR
    for shape in shapes:
        if not shape.one_row:
            _require((rows, batched) in ((1, False), (shape.rows, shape.batched)))
            rows, batched = shape.rows, shape.batched
        if shape.columns != 1:
            _require(columns in (1, shape.columns))
            columns = shape.columns
    return Shape(rows, columns, batched)


def broadcast(x: Node, shape: Shape) -> Node:
    _require(common_shape((x.shape, shape)) == shape)
    return x if x.shape == shape else Node(Op.BROADCAST, (x,), shape)


def reduce(op: Op, x: Node, axis: int) -> Node:
    """Reduce axis 0 to one row, or axis 1 to one column."""
    shape = x.shape.with_columns(1) if axis else Shape(1, x.shape.columns)
    return x if shape == x.shape else Node(op, (x,), shape, axis)


def matmul(a: Node, b: Node, allow_bfloat16: bool = False) -> Node:
    _require(a.shape.columns == b.shape.rows and not b.shape.batched)
    return Node(Op.MATMUL, (a, b), a.shape.with_columns(b.shape.columns), allow_bfloat16)


def matmul_tn(a: Node, b: Node, allow_bfloat16: bool = False) -> Node:
    _require(a.shape.with_columns(1) == b.shape.with_columns(1))
    return Node(Op.MATMUL_TN, (a, b), Shape(a.shape.columns, b.shape.columns), allow_bfloat16)


def transpose(x: Node) -> Node:
    _require(not x.shape.batched)
    return Node(Op.TRANSPOSE, (x,), Shape(x.shape.columns, x.shape.rows))


def reshape(x: Node, shape: Shape) -> Node:
    rows, columns, batched = x.shape
    _require(rows * columns == shape.rows * shape.columns and batched == shape.batched)
    if x.op is Op.RESHAPE:
        (x,) = x.args
    return x if x.shape == shape else Node(Op.RESHAPE, (x,), shape)


def concatenate(parts: Sequence[Node]) -> Node:
    _require(len({part.shape.with_columns(1) for part in parts}) == 1)
    shape = parts[0].shape.with_columns(sum(part.shape.columns for part in parts))
    return parts[0] if len(parts) == 1 else Node(Op.CONCATENATE, tuple(parts), shape)


def take(x: Node, columns: Iterable[int]) -> Node:
    chosen = tuple(columns)
    _require(bool(chosen) and min(chosen) >= 0 and max(chosen) < x.shape.columns)
    if chosen == tuple(range(x.shape.columns)):
        return x
    return Node(Op.TAKE, (x,), x.shape.with_columns(len(chosen)), chosen)


def scatter_columns(x: Node, columns: Iterable[int], width: int) -> Node:
    chosen = tuple(columns)
    _require(len(chosen) == x.shape.columns and min(chosen) >= 0 and max(chosen) < width)
    return Node(Op.SCATTER_COLUMNS, (x,), x.shape.with_columns(width), chosen)


def gather(table: Node, indices: Node) -> Node:
    """Look up one row of `table` for each index. Indices out of range are clamped."""
    _require(indices.shape.columns == 1 and not table.shape.batched)
    return Node(Op.GATHER, (table, indices), indices.shape.with_columns(table.shape.columns))


def scatter(x: Node, indices: Node, rows: int) -> Node:
    _require(indices.shape == x.shape.with_columns(1))
    return Node(Op.SCATTER, (x, indices), Shape(rows, x.shape.columns))


def custom_gradient(value: Node, x: Node | None = None, derivative: Node | None = None) -> Node:
    """Give `value` a derivative in closed form or, without one, stop gradients at it."""
    args = (value,) if x is None or derivative is None else (value, x, derivative)
    return Node(Op.CUSTOM_GRADIENT, args, value.shape)


def toposort(roots: Iterable[Node], follow: Callable[[Node], bool] | None = None) -> list[Node]:
    """List `roots` and their ancestors, arguments first. Only those that pass `follow` count."""
    ordered: list[Node] = []
    seen: set[Node] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, ready = stack.pop()
        if ready:
            ordered.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack += [(arg, False) for arg in filter(follow, reversed(node.args))]
    return ordered


def dependents(nodes: Iterable[Node], sources: Iterable[Node]) -> set[Node]:
    """The `sources`, and all of `nodes` (in topological order) that are computed from them."""
    found = set(sources)
    for node in nodes:
        if not found.isdisjoint(node.args):
            found.add(node)
    return found


def owner(node: Node) -> Node:
    """The node whose memory holds this one's value."""
    while node.op is Op.VIEW:
        (node,) = node.args
    return node


def substitute(root: Node, swaps: Mapping[Node, Node]) -> Node:
    """Copy `root`'s graph with some nodes exchanged for others of the same shape."""
    copies = dict(swaps)
    for node in toposort([root]):
        if node not in copies:
            args = tuple(copies[arg] for arg in node.args)
            copies[node] = Node(node.op, args, node.shape, node.detail)
    return copies[root]


def _require(shapes_fit: bool) -> None:
    # The last line of defence for memory safety. Callers check first, and explain better.
    if not shapes_fit:
        raise ValueError("The shapes of these operands do not fit together.")
