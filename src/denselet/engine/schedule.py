"""Fuse a graph into a list of kernels, and find room for the values that pass between them.

A *sweep* makes one pass over a matrix: at most one product, then any element-wise work on its
result while that is in registers, then any reductions and stores. A *move* is one primitive that
rearranges memory.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from denselet.engine import graph
from denselet.engine.graph import ELEMENTWISE, PRODUCTS, REDUCTIONS, Node, Op, Shape
from denselet.engine.memory import LINE, Layout, ceil_div
from denselet.engine.simplify import is_batch_invariant

IN_REGISTERS = ELEMENTWISE | PRODUCTS
SWEPT = IN_REGISTERS | REDUCTIONS | {Op.ASSIGN, Op.ACCUMULATE}
WITHOUT_KERNEL = frozenset({Op.CONSTANT, Op.READ, Op.COUNTER, Op.BATCH_SIZE, Op.VIEW, Op.ADVANCE})

COSTS = dict.fromkeys((Op.DIVIDE, Op.SQRT), 8)
COSTS |= dict.fromkeys((Op.EXP, Op.LOG, Op.TANH, Op.ERF, Op.SIN, Op.COS, Op.RANDOM), 16)

SMALL = 256  # Unrelated sweeps over this few values share a kernel, to save the call.
LARGE = 8192  # From this size, sums down the columns stand apart, so threads can part the rows.
WORK_PER_THREAD = 150_000  # About two microseconds, below which a thread costs more than it gives.
WORK_PER_SHARED_STEP = 2_000_000


@dataclass(eq=False)
class Kernel:
    shape: Shape
    nodes: list[Node] = field(default_factory=list)

    @property
    def is_sweep(self) -> bool:
        return self.nodes[0].op in SWEPT

    @property
    def product(self) -> Node | None:
        return next((node for node in self.nodes if node.op in PRODUCTS), None)

    def reductions(self, axis: int) -> list[Node]:
        return [node for node in self.nodes if node.op in REDUCTIONS and node.detail == axis]


@dataclass
class Schedule:
    """One step: its kernels in order, and each stored value's offset in the workspace."""

    capacity: int
    batch_invariant: bool
    kernels: list[Kernel]
    offsets: dict[Node, int]
    workspace_size: int
    fenced: set[Node]  # Rounded before use, and so never part of a fused multiply-add.

    def layout(self, shape: Shape) -> Layout:
        return Layout.of(shape, self.capacity)

    def most_parts(self, kernel: Kernel) -> int:
        """How many threads could usefully share a kernel."""
        if self.work < WORK_PER_SHARED_STEP or (kernel.reductions(0) and kernel.reductions(1)):
            return 1
        return max(1, work(kernel.nodes, self.capacity) // WORK_PER_THREAD)

    @cached_property
    def work(self) -> int:
        return sum(work(kernel.nodes, self.capacity) for kernel in self.kernels)


def schedule(effects: Sequence[Node], capacity: int) -> Schedule:
    fuser, nodes = _Fuser(capacity), graph.ancestry(effects)
    for root in _roots(nodes):
        fuser.place(root)
    fuser.place_assignments([effect for effect in effects if effect.op is Op.ASSIGN])
    offsets, size = _allocate(fuser.kernels, capacity)
    invariant = is_batch_invariant(effects)
    fenced = _movable(nodes) if invariant else set()
    return Schedule(capacity, invariant, fuser.kernels, offsets, size, fenced)


def work(nodes: Iterable[Node], capacity: int) -> int:
    """Roughly what computing `nodes` costs, in the time of one multiply-add of a product."""
    total = 0
    for node in nodes:
        if node.op not in WITHOUT_KERNEL:
            rows, columns = Layout.of(_domain(node), capacity)
            if node.op in PRODUCTS:
                total += rows * max(columns, LINE) * Layout.of(node.args[1].shape, capacity).rows
            else:
                total += rows * columns * COSTS.get(node.op, 1 if node.op in ELEMENTWISE else 4)
    return total


def owner(node: Node) -> Node:
    """The node whose memory holds this one's value."""
    while node.op is Op.VIEW:
        (node,) = node.args
    return node


def _domain(node: Node) -> Shape:
    return node.args[0].shape if node.op in REDUCTIONS else node.shape


def _can_fuse(value: Node, user: Node) -> bool:
    """Whether `user` could take `value` straight from a register."""
    takes_registers = user.op in SWEPT and user.op not in PRODUCTS
    return takes_registers and value.op in IN_REGISTERS and value.shape == _domain(user)


def _downstream(nodes: list[Node], sources: Iterable[Node]) -> set[Node]:
    """The `sources`, and all that is computed from them."""
    found = set(sources)
    for node in nodes:
        if not found.isdisjoint(node.args):
            found.add(node)
    return found


def _seeing_data(nodes: list[Node]) -> set[Node]:
    return _downstream(nodes, (node for node in nodes if node.op is Op.FEED))


def _movable(nodes: list[Node]) -> set[Node]:
    """The values that may share a user's kernel at one capacity, and not at another.

    They have several users, or come from the weights alone and so have the shape of one row.
    """
    users = Counter(arg for node in nodes for arg in set(node.args))
    sees_data = _seeing_data(nodes)
    fixed = {arg for node in sees_data for arg in node.args} - sees_data
    return fixed | {node for node in nodes if users[node] > 1}


def _roots(nodes: list[Node]) -> list[Node]:
    """List the nodes that some kernel must finish. The rest are computed where first needed."""
    needed = {node for node in nodes if node.op not in IN_REGISTERS}
    for node in nodes:
        needed.update(arg for arg in node.args if node.op is Op.ASSIGN or not _can_fuse(arg, node))
    roots = [n for n in nodes if n in needed and n.op not in WITHOUT_KERNEL | {Op.ASSIGN}]

    # First comes what needs no data, such as the step size, and last the updates. When a weight's
    # gradient is formed, nothing then needs the old weight, and the update can join its sweep.
    sees_data = _seeing_data(nodes)
    updates = _downstream(nodes, (node.args[0] for node in nodes if node.op is Op.ASSIGN))
    return sorted(roots, key=lambda root: 2 if root in updates else root in sees_data)


class _Fuser:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.kernels: list[Kernel] = []
        self.position: dict[Node, int] = {}

    def place(self, root: Node) -> None:
        """Put `root`, and what it needs that is not yet placed, into one kernel."""
        if root in self.position:
            return
        group = self._unplaced(root)
        products = [node for node in group if node.op in PRODUCTS]
        if len(products) > 1:
            for product in products[:-1]:
                self.place(product)
            group = self._unplaced(root)
        position = None if products or root.op not in SWEPT else self._host(group)
        self._add(group, position)

    def place_assignments(self, assignments: list[Node]) -> None:
        """Store each new value from its own kernel, unless the old one is needed after that."""
        last_read: dict[object, int] = defaultdict(int)
        for node, position in self.position.items():
            for arg in node.args:
                if (source := owner(arg)).op is Op.READ:
                    in_step = node.op not in PRODUCTS and arg is source
                    in_step = in_step and arg.shape == self.kernels[position].shape
                    earliest = position if in_step else position + 1
                    last_read[source.detail] = max(last_read[source.detail], earliest)
        for assignment in assignments:
            (value,) = assignment.args
            safe = _can_fuse(value, assignment) and (
                last_read[assignment.detail] <= self.position[value]
            )
            self._add([assignment], self.position[value] if safe else None)

    def _unplaced(self, root: Node) -> list[Node]:
        return graph.ancestry([root], lambda n: n.op in IN_REGISTERS and n not in self.position)

    def _host(self, group: list[Node]) -> int | None:
        """Find a sweep that `group` can join: its producer's, or else a small one."""
        shape = _domain(group[-1])
        earliest, producer = 0, None
        for node in group:
            for arg in node.args:
                if (position := self.position.get(owner(arg))) is not None:
                    fuses = _can_fuse(arg, node)
                    earliest = max(earliest, position if fuses else position + 1)
                    producer = max(producer or 0, position) if fuses else producer
        size = Layout.of(shape, self.capacity).size
        if producer == earliest:
            alike = bool(self.kernels[earliest].reductions(0)) == bool(
                Kernel(shape, group).reductions(0)
            )
            return producer if alike or size < LARGE else None
        if size > SMALL:
            return None
        for position in range(len(self.kernels) - 1, earliest - 1, -1):
            kernel = self.kernels[position]
            if kernel.shape == shape and kernel.is_sweep and not kernel.product:
                return position
        return None

    def _add(self, group: list[Node], position: int | None) -> None:
        if position is None:
            position = len(self.kernels)
            self.kernels.append(Kernel(_domain(group[-1])))
        self.kernels[position].nodes += group
        self.position.update(dict.fromkeys(group, position))


def _allocate(kernels: list[Kernel], capacity: int) -> tuple[dict[Node, int], int]:
    """Give each stored value an offset, reusing room that is still warm in the cache."""
    last_user: dict[Node, Kernel] = {}
    for kernel in kernels:
        members = set(kernel.nodes)
        for node in kernel.nodes:
            last_user.update({owner(arg): kernel for arg in node.args if arg not in members})

    def room(node: Node) -> int:
        return ceil_div(Layout.of(node.shape, capacity).size, LINE) * LINE

    offsets: dict[Node, int] = {}
    vacant: dict[int, list[int]] = defaultdict(list)
    expiring: dict[Kernel, list[Node]] = defaultdict(list)
    end = 0
    for kernel in kernels:
        for node in filter(last_user.__contains__, kernel.nodes):
            if not vacant[room(node)]:
                vacant[room(node)].append(end)
                end += room(node)
            offsets[node] = vacant[room(node)].pop()
            expiring[last_user[node]].append(node)
        for node in expiring[kernel]:
            vacant[room(node)].append(offsets[node])
    return offsets, end + LINE
