"""A traced prediction, cut down to what must be worked out afresh for each row."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from denselet.core.tensor import Dims
from denselet.engine import graph
from denselet.engine.folding import fixed_operands
from denselet.engine.graph import SCALAR, Node, Op
from denselet.engine.memory import Matrix

if TYPE_CHECKING:
    from denselet.table.encoding import Encoder


class End(NamedTuple):
    """An input or an output. Its node holds each example's values in one row."""

    name: str
    dims: Dims
    node: Node
    dtype: str = "float32"


@dataclass
class Formula:
    """Each node is batched or else, as a CONSTANT or a READ, simply has its numbers."""

    inputs: list[End]
    outputs: list[End]
    weight_names: Mapping[Matrix, str]
    encoder: "Encoder | None" = None  # If set, the one input holds its narrow rows.
    labels: list[Any] = field(default_factory=list)  # If set, the last output is a place here.

    @property
    def nodes(self) -> list[Node]:
        return graph.ancestry(end.node for end in self.outputs)


def obstacle(roots: Iterable[Node]) -> str | None:
    """What stops these nodes from being a fixed function of one example, if anything does."""
    for node in graph.ancestry(roots):
        if node.op is Op.ASSIGN:
            return "changes its own state"
        if node.op in (Op.RANDOM, Op.COUNTER):
            return "draws random numbers"
        mixes_rows = not node.shape.batched and any(arg.shape.batched for arg in node.args)
        if mixes_rows or node.op is Op.BATCH_SIZE:
            return "depends on the whole batch"
    return None


def distil(roots: Sequence[Node]) -> list[Node]:
    """Fold all that does not depend on the input, drop derivatives, and merge equal nodes."""
    varying = graph.ancestry(roots, lambda arg: arg.shape.batched)
    done = _as_sources(fixed_operands(roots))
    merged: dict[Hashable, Node] = {}
    for node in varying:
        args = tuple(done[arg] for arg in node.args)
        if node.op in (Op.SLOPE, Op.COPY):
            done[node] = args[0]
        else:
            identity = node.op, args, node.shape, node.detail
            done[node] = merged.setdefault(identity, Node(*identity) if args else node)
    return [done[root] for root in roots]


def _as_sources(values: Mapping[Node, Matrix]) -> dict[Node, Node]:
    """Equal values become one node."""
    known: dict[Hashable, Node] = {}

    def source(matrix: Matrix) -> Node:
        node = graph.constant(matrix.values.item()) if matrix.shape == SCALAR else matrix.read()
        return known.setdefault((matrix.shape, matrix.values.tobytes()), node)

    return {node: source(matrix) for node, matrix in values.items()}
