"""Constant folding: compute once what does not depend on the data. The weights must not change."""

from collections.abc import Sequence

import numpy as np

from denselet.engine import graph
from denselet.engine.graph import Node, Op
from denselet.engine.memory import Matrix
from denselet.engine.program import run_once

_CHANGING = (Op.BATCH_SIZE, Op.COUNTER)


def fixed_operands(roots: Sequence[Node]) -> dict[Node, Matrix]:
    """The value of each node that is the same for all batches, and feeds one that is not."""
    nodes = graph.toposort(roots)
    varying = graph.dependents(nodes, (n for n in nodes if n.shape.batched or n.op in _CHANGING))
    operands = (arg for node in nodes if node in varying for arg in node.args)
    values: dict[Node, Matrix] = {}
    effects = []
    for node in dict.fromkeys(arg for arg in operands if arg not in varying):
        if node.op is Op.READ:
            values[node] = node.detail
        elif node.op is Op.CONSTANT:
            with np.errstate(over="ignore"):
                values[node] = Matrix(node.detail)
        else:
            values[node] = Matrix(np.zeros(node.shape[:2]))
            effects.append(values[node].assign(node))
    if effects:
        run_once(effects)
    return values


def folded(root: Node) -> Node:
    """`root`, with all that depends only on the weights replaced by its value."""
    values = fixed_operands([root])
    return graph.substitute(root, {x: values[x].read() for x in values if x.args})
