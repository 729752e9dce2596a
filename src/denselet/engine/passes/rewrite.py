"""Apply rewrite rules to a graph, and eliminate common subexpressions."""

from collections.abc import Callable, Hashable, Mapping, Sequence

from denselet.engine import graph
from denselet.engine.graph import Node

Rule = Callable[[Node], Node | None]  # Returns a replacement, or None if it does not apply.


def rewrite(
    roots: Sequence[Node], rules: Sequence[Rule], replacements: Mapping[Node, Node] = {}
) -> list[Node]:
    """Apply the first rule that fits until none does. `replacements` are used as they are."""
    done = {node: node for node in replacements.values()} | dict(replacements)
    merged: dict[Hashable, Node] = {}

    def visit(node: Node) -> Node:
        if node not in done:
            fresh = Node(node.op, tuple(map(visit, node.args)), node.shape, node.detail)
            rewritten = next(filter(None, (rule(fresh) for rule in rules)), None)
            identity = fresh.op, fresh.args, fresh.shape, fresh.detail
            result = visit(rewritten) if rewritten else merged.setdefault(identity, fresh)
            done[node] = done[result] = result
        return done[node]

    for node in graph.toposort(roots):  # In this order, `visit` never recurses deeply.
        visit(node)
    return [done[root] for root in roots]
