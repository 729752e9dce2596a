"""Group a graph's nodes into kernels.

A fused loop makes one pass over a matrix: at most one matrix product, then any element-wise work on
its result while that is in registers, then any reductions and stores. Each primitive that only
moves data is a kernel of its own.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from denselet.engine import graph
from denselet.engine.graph import ELEMENTWISE, PRODUCTS, REDUCTIONS, Node, Op, Shape, owner
from denselet.engine.memory import Layout

IN_REGISTERS = ELEMENTWISE | PRODUCTS
FUSIBLE = IN_REGISTERS | REDUCTIONS | {Op.ASSIGN, Op.ACCUMULATE}
WITHOUT_KERNEL = frozenset({Op.CONSTANT, Op.READ, Op.COUNTER, Op.BATCH_SIZE, Op.VIEW, Op.ADVANCE})

SMALL = 256  # Unrelated loops over this few values share a kernel, to save the call.
LARGE = 8192  # From this size, column sums get their own kernel, so threads can split the rows.


@dataclass(eq=False)
class Kernel:
    shape: Shape
    nodes: list[Node] = field(default_factory=list)

    @property
    def product(self) -> Node | None:
        return next((node for node in self.nodes if node.op in PRODUCTS), None)

    def reductions(self, axis: int) -> list[Node]:
        return [node for node in self.nodes if node.op in REDUCTIONS and node.detail == axis]


def fuse(roots: Sequence[Node], capacity: int, fusible: frozenset[Op] = FUSIBLE) -> list[Kernel]:
    """List the kernels that compute `roots`, in running order. Only `fusible` ops share one."""
    fuser = _Fuser(capacity, fusible)
    for node in fuser.kernel_roots(roots):
        fuser.place(node)
    fuser.place_assignments([root for root in roots if root.op is Op.ASSIGN])
    return fuser.kernels


def loop_shape(node: Node) -> Shape:
    """The shape that the node's kernel loops over."""
    return node.args[0].shape if node.op in REDUCTIONS else node.shape


def data_dependent(nodes: list[Node]) -> set[Node]:
    return graph.dependents(nodes, (node for node in nodes if node.op is Op.FEED))


class _Fuser:
    def __init__(self, capacity: int, fusible: frozenset[Op]) -> None:
        self.capacity, self.fusible = capacity, fusible
        self.producers, self.consumers = fusible & IN_REGISTERS, fusible - PRODUCTS
        self.kernels: list[Kernel] = []
        self.position: dict[Node, int] = {}

    def kernel_roots(self, roots: Sequence[Node]) -> list[Node]:
        """List the nodes that a kernel must finish. The rest are computed where first needed."""
        nodes = graph.toposort(roots)
        needed = {*roots, *(node for node in nodes if node.op not in self.producers)}
        for node in nodes:
            needed.update(a for a in node.args if node.op is Op.ASSIGN or not self._fuses(a, node))
        found = [n for n in nodes if n in needed and n.op not in WITHOUT_KERNEL | {Op.ASSIGN}]

        # First comes what needs no data, such as the step size, and last the updates. Nothing then
        # needs an old weight after its gradient is formed, so the update can join that kernel.
        from_data = data_dependent(nodes)
        updates = graph.dependents(nodes, (node.args[0] for node in nodes if node.op is Op.ASSIGN))
        return sorted(found, key=lambda node: 2 if node in updates else node in from_data)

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
        position = None if products or root.op not in self.fusible else self._kernel_to_join(group)
        self._add(group, position)

    def place_assignments(self, assignments: list[Node]) -> None:
        """Store each new value from its own kernel, unless the old one is needed after that."""
        last_read: dict[object, int] = defaultdict(int)
        for node, position in self.position.items():
            for arg in node.args:
                if (source := owner(arg)).op is Op.READ:
                    same_element = node.op not in PRODUCTS and arg is source
                    same_element = same_element and arg.shape == self.kernels[position].shape
                    earliest = position if same_element else position + 1
                    last_read[source.detail] = max(last_read[source.detail], earliest)
        for assignment in assignments:
            (value,) = assignment.args
            position = self.position[value]
            safe = self._fuses(value, assignment) and last_read[assignment.detail] <= position
            self._add([assignment], position if safe else None)

    def _fuses(self, value: Node, user: Node) -> bool:
        """Whether `user` could take `value` straight from a register."""
        ops_fit = value.op in self.producers and user.op in self.consumers
        return ops_fit and value.shape == loop_shape(user)

    def _unplaced(self, root: Node) -> list[Node]:
        return graph.toposort([root], lambda n: n.op in self.producers and n not in self.position)

    def _kernel_to_join(self, group: list[Node]) -> int | None:
        """Find a loop that `group` can join: its producer's, or else a small one."""
        shape = loop_shape(group[-1])
        earliest, producer = 0, None
        for node in group:
            for arg in node.args:
                if (position := self.position.get(owner(arg))) is not None:
                    fuses = self._fuses(arg, node)
                    earliest = max(earliest, position if fuses else position + 1)
                    producer = max(producer or 0, position) if fuses else producer
        size = Layout.of(shape, self.capacity).size
        if producer == earliest:
            ours, theirs = Kernel(shape, group).reductions(0), self.kernels[earliest].reductions(0)
            return producer if bool(ours) == bool(theirs) or size < LARGE else None
        if size > SMALL:
            return None
        for position in range(len(self.kernels) - 1, earliest - 1, -1):
            kernel = self.kernels[position]
            if kernel.shape == shape and kernel.nodes[0].op in self.fusible and not kernel.product:
                return position
        return None

    def _add(self, group: list[Node], position: int | None) -> None:
        if position is None:
            position = len(self.kernels)
            self.kernels.append(Kernel(loop_shape(group[-1])))
        self.kernels[position].nodes += group
        self.position.update(dict.fromkeys(group, position))
