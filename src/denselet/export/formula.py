"""A traced prediction, reduced to what must be computed for each row."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from denselet.core.tensor import Dims
from denselet.engine import graph
from denselet.engine.folding import fixed_operands
from denselet.engine.graph import SCALAR, Node, Op
from denselet.engine.memory import Matrix
from denselet.engine.passes.rewrite import rewrite

if TYPE_CHECKING:
    from denselet.table.encoding import Encoder


class NamedTensor(NamedTuple):
    """An input or an output. Its node holds each example's values in one row."""

    name: str
    dims: Dims
    node: Node
    dtype: str = "float32"


@dataclass
class Formula:
    """A frozen graph: each node is batched, or else is a CONSTANT or a READ of fixed values."""

    inputs: list[NamedTensor]
    outputs: list[NamedTensor]
    weight_names: Mapping[Matrix, str]
    encoder: "Encoder | None" = None  # If set, the one input holds its narrow rows.
    labels: list[Any] = field(default_factory=list)  # If set, the last output is an index into it.

    @property
    def nodes(self) -> list[Node]:
        return graph.toposort(tensor.node for tensor in self.outputs)


def why_not_exportable(roots: Iterable[Node]) -> str | None:
    """What stops these nodes from being a fixed function of one example, if anything does."""
    for node in graph.toposort(roots):
        if node.op is Op.ASSIGN:
            return "changes its own state"
        if node.op in (Op.RANDOM, Op.COUNTER):
            return "draws random numbers"
        mixes_rows = not node.shape.batched and any(arg.shape.batched for arg in node.args)
        if mixes_rows or node.op is Op.BATCH_SIZE:
            return "depends on the whole batch"
    return None


def freeze_graph(roots: Sequence[Node]) -> list[Node]:
    """Fold constants, drop custom gradients, and merge equal nodes and equal weights."""
    known: dict[Hashable, Node] = {}
    constants = {}
    for node, matrix in fixed_operands(roots).items():
        source = graph.constant(matrix.values.item()) if matrix.shape == SCALAR else matrix.read()
        constants[node] = known.setdefault((matrix.shape, matrix.values.tobytes()), source)
    return rewrite(roots, [_drop_identity], constants)


def _drop_identity(node: Node) -> Node | None:
    return node.args[0] if node.op in (Op.CUSTOM_GRADIENT, Op.COPY) else None
