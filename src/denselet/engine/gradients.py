"""Reverse-mode differentiation: one table, with a rule for each primitive."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate

from denselet.engine import graph
from denselet.engine.graph import ELEMENTWISE, Node, Op, Shape, elementwise as apply

# A rule takes the gradient g of a node y, y itself and its arguments, and returns the gradient of
# each argument. Primitives that are absent, such as comparisons, have none.
RULES: dict[Op, Callable[..., Sequence[Node | None]]] = {
    Op.ADD: lambda g, y, a, b: (g, g),
    Op.SUBTRACT: lambda g, y, a, b: (g, -g),
    Op.MULTIPLY: lambda g, y, a, b: (g * b, g * a),
    Op.DIVIDE: lambda g, y, a, b: (g / b, -(g / b) * y),
    # Ties go to the first operand. Comparing with y, not b, means relu need not store its input.
    Op.MAXIMUM: lambda g, y, a, b: _route(g, apply(Op.LESS, a, y))[::-1],
    Op.MINIMUM: lambda g, y, a, b: _route(g, apply(Op.LESS, y, a))[::-1],
    Op.WHERE: lambda g, y, condition, a, b: (None, *_route(g, condition)),
    Op.ABS: lambda g, y, x: (g * (apply(Op.LESS, 0, x) - apply(Op.LESS, x, 0)),),
    Op.SQRT: lambda g, y, x: (g * 0.5 / y,),
    Op.EXP: lambda g, y, x: (g * y,),
    Op.LOG: lambda g, y, x: (g / x,),
    Op.TANH: lambda g, y, x: (g - g * y * y,),
    Op.ERF: lambda g, y, x: (g * apply(Op.EXP, -x * x) * (2 / math.sqrt(math.pi)),),
    Op.SIN: lambda g, y, x: (g * apply(Op.COS, x),),
    Op.COS: lambda g, y, x: (-g * apply(Op.SIN, x),),
    Op.BROADCAST: lambda g, y, x: (g,),
    Op.REDUCE_SUM: lambda g, y, x: (graph.broadcast(g, x.shape),),
    Op.REDUCE_MAX: lambda g, y, x: (g * _split_ties(apply(Op.EQUAL, x, y), axis=y.detail),),
    Op.MATMUL: lambda g, y, a, b: (_times_transposed(g, b, y), graph.matmul_tn(a, g, y.detail)),
    Op.MATMUL_TN: lambda g, y, a, b: (_times_transposed(b, g, y), graph.matmul(a, g, y.detail)),
    Op.TRANSPOSE: lambda g, y, x: (graph.transpose(g),),
    Op.RESHAPE: lambda g, y, x: (graph.reshape(g, x.shape),),
    Op.CONCATENATE: lambda g, y, *parts: _split(g, [part.shape.columns for part in parts]),
    Op.TAKE: lambda g, y, x: (graph.scatter_columns(g, y.detail, x.shape.columns),),
    Op.SCATTER_COLUMNS: lambda g, y, x: (graph.take(g, y.detail),),
    Op.GATHER: lambda g, y, table, at: (graph.scatter(g, at, table.shape.rows), None),
    Op.SCATTER: lambda g, y, x, at: (graph.gather(g, at), None),
    Op.CUSTOM_GRADIENT: lambda g, y, value, *rule: (None, g * rule[1], None) if rule else (None,),
}


def gradients(loss: Node, sources: Sequence[Node]) -> list[Node | None]:
    """Differentiate the sum of `loss`. A source that the loss does not depend on gets None."""
    nodes = graph.toposort([loss])
    varying = graph.dependents(nodes, sources)
    found = {loss: graph.broadcast(graph.constant(1), loss.shape)}
    for node in reversed(nodes):
        if node not in found or node not in varying or node.op not in RULES:
            continue
        parts = RULES[node.op](found[node], node, *node.args)
        for arg, part in zip(node.args, parts, strict=True):
            if part is not None and arg in varying:
                part = _sum_to(part, arg.shape) if node.op in ELEMENTWISE else part
                found[arg] = found[arg] + part if arg in found else part
    return [found.get(source) for source in sources]


def _times_transposed(a: Node, b: Node, like: Node) -> Node:
    return graph.matmul(a, graph.transpose(b), allow_bfloat16=like.detail)


def _route(gradient: Node, condition: Node) -> tuple[Node, Node]:
    return apply(Op.WHERE, condition, gradient, 0), apply(Op.WHERE, condition, 0, gradient)


def _split_ties(is_max: Node, axis: int) -> Node:
    return is_max / graph.reduce(Op.REDUCE_SUM, is_max, axis)


def _split(gradient: Node, widths: list[int]) -> list[Node]:
    ends = zip(widths, accumulate(widths), strict=True)
    return [graph.take(gradient, range(end - width, end)) for width, end in ends]


def _sum_to(gradient: Node, shape: Shape) -> Node:
    """Undo broadcasting: a repeated value collects the gradients of all its copies."""
    if shape.one_row:
        gradient = graph.reduce(Op.REDUCE_SUM, gradient, axis=0)
    if shape.columns == 1:
        gradient = graph.reduce(Op.REDUCE_SUM, gradient, axis=1)
    return gradient
