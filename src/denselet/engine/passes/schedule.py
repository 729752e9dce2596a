"""Run the passes on one step, to give a back end its kernels and their memory."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from denselet.engine import graph
from denselet.engine.graph import ELEMENTWISE, PRODUCTS, Node, Op, Shape
from denselet.engine.memory import LINE, Layout, ceil_div
from denselet.engine.passes.allocation import allocate
from denselet.engine.passes.fusion import WITHOUT_KERNEL, Kernel, data_dependent, fuse, loop_shape
from denselet.engine.passes.simplify import is_batch_invariant, simplify

COSTS = dict.fromkeys((Op.DIVIDE, Op.SQRT), 8)
COSTS |= dict.fromkeys((Op.EXP, Op.LOG, Op.TANH, Op.ERF, Op.SIN, Op.COS, Op.RANDOM), 16)


class Schedule(NamedTuple):
    """All that a back end needs to render one step."""

    effects: list[Node]
    capacity: int
    batch_invariant: bool
    kernels: list[Kernel]  # In running order.
    offsets: dict[Node, int]  # Of each stored value in the workspace, in floats.
    workspace_size: int
    fenced: set[Node]  # Rounded before use, and so never part of a fused multiply-add.


def schedule(effects: Sequence[Node], capacity: int, bfloat16: bool) -> Schedule:
    """Plan for batches of up to `capacity` rows, on a back end that may have `bfloat16`."""

    def whole_lines(shape: Shape) -> int:
        return ceil_div(Layout.of(shape, capacity).size, LINE) * LINE

    effects = simplify(effects, capacity, bfloat16)
    kernels = fuse(effects, capacity)
    buffers, sizes = allocate(kernels, whole_lines)
    starts = [0, *accumulate(sizes)]
    offsets = {node: starts[index] for node, index in buffers.items()}
    invariant = is_batch_invariant(effects)
    fenced = _fused_at_some_capacities(graph.toposort(effects)) if invariant else set()
    return Schedule(effects, capacity, invariant, kernels, offsets, starts[-1] + LINE, fenced)


def work(nodes: Iterable[Node], capacity: int) -> int:
    """Estimate the cost of computing `nodes`. The unit is one multiply-add of a matrix product."""
    total = 0
    for node in nodes:
        if node.op not in WITHOUT_KERNEL:
            rows, columns = Layout.of(loop_shape(node), capacity)
            if node.op in PRODUCTS:
                total += rows * max(columns, LINE) * Layout.of(node.args[1].shape, capacity).rows
            else:
                total += rows * columns * COSTS.get(node.op, 1 if node.op in ELEMENTWISE else 4)
    return total


def _fused_at_some_capacities(nodes: list[Node]) -> set[Node]:
    """The values that may share a user's kernel at one capacity, and not at another.

    They have several users, or come from the weights alone and so have the shape of one row.
    """
    users = Counter(arg for node in nodes for arg in set(node.args))
    from_data = data_dependent(nodes)
    fixed = {arg for node in from_data for arg in node.args} - from_data
    return fixed | {node for node in nodes if users[node] > 1}
