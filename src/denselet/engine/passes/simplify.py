"""Rewrite a graph into a cheaper one with the same values."""

from collections.abc import Sequence
from functools import partial

from denselet.engine import graph
from denselet.engine.graph import ELEMENTWISE, PRODUCTS, REDUCTIONS, Node, Op, Shape
from denselet.engine.memory import Layout, ceil_div
from denselet.engine.passes.rewrite import Rule, rewrite

IDENTITY = {Op.ADD: 0, Op.SUBTRACT: 0, Op.MULTIPLY: 1, Op.DIVIDE: 1}


def is_batch_invariant(effects: Sequence[Node]) -> bool:
    """Whether the step predicts, and so must give a row the same bits at any batch size."""
    return any(effect.op is Op.OUTPUT for effect in effects)


def simplify(effects: Sequence[Node], capacity: int, bfloat16: bool) -> list[Node]:
    """Simplify for batches of up to `capacity` rows, on a back end that may have `bfloat16`."""
    rules: list[Rule] = [_drop_no_op, _delay_broadcast, _thin_product]
    invariant = is_batch_invariant(effects)
    if not invariant:
        rules.append(_row_times_transpose)
    rules += [_narrow_product, _move_to_view, _copy_operands]
    if capacity == 1:
        rules.insert(0, _unbatch)
    if bfloat16:
        rules.append(partial(_bfloat16_product, capacity, invariant))
    return rewrite(effects, rules)


def _unbatch(node: Node) -> Node | None:
    """With batches of one row, every shape is fixed, and products become thin."""
    if node.op is Op.BATCH_SIZE:
        return graph.constant(1)
    if node.shape.batched:
        return Node(node.op, node.args, Shape(node.shape.rows, node.shape.columns), node.detail)
    return None


def _drop_no_op(node: Node) -> Node | None:
    match node.op, node.args:
        case Op.CUSTOM_GRADIENT, (value, *_):
            return value
        case op, (x, Node(Op.CONSTANT, detail=number)) if number == IDENTITY.get(op):
            return x
        case (Op.ADD | Op.MULTIPLY) as op, (Node(Op.CONSTANT) as c, x) if c.detail == IDENTITY[op]:
            return x
        case Op.WHERE, (_, a, b) if a is b:
            return graph.broadcast(a, node.shape)
        case op, (x,) if op in (*REDUCTIONS, Op.BROADCAST, Op.VIEW) and x.shape == node.shape:
            return x
    return None


def _delay_broadcast(node: Node) -> Node | None:
    """Compute on the small operand and repeat the result, not the other way round."""
    if node.op not in ELEMENTWISE or all(arg.op is not Op.BROADCAST for arg in node.args):
        return None
    args = [arg.args[0] if arg.op is Op.BROADCAST else arg for arg in node.args]
    return graph.broadcast(graph.elementwise(node.op, *args), node.shape)


def _thin_product(node: Node) -> Node | None:
    """A product with a side of length one would waste its vectors, so do it element-wise."""
    match node.op, node.args:
        case Op.MATMUL, (a, b) if a.shape.columns == 1:
            return a * b
        case Op.MATMUL, (a, b) if b.shape.columns == 1:
            return graph.reduce(Op.REDUCE_SUM, a * graph.transpose(b), axis=1)
        case Op.MATMUL_TN, (a, b) if a.shape.one_row:
            return graph.transpose(a) * b
        case Op.MATMUL_TN, (a, b) if a.shape.columns == 1:
            return graph.reduce(Op.REDUCE_SUM, a * b, axis=0)
        case Op.MATMUL_TN, (a, b) if b.shape.columns == 1:
            return graph.transpose(graph.reduce(Op.REDUCE_SUM, a * b, axis=0))
    return None


def _row_times_transpose(node: Node) -> Node | None:
    """One row is not worth a transpose. This sums in another order than the product would."""
    match node.op, node.args:
        case Op.MATMUL, (a, Node(Op.TRANSPOSE, (b,))) if a.shape.one_row:
            return graph.transpose(graph.reduce(Op.REDUCE_SUM, b * a, axis=1))
    return None


def _narrow_product(node: Node) -> Node | None:
    """When a wide layer feeds a narrow one, run the vectors along the wide side."""
    if node.op not in PRODUCTS or node.args[0].shape.columns < 48:
        return None
    a, b = node.args
    if node.op is Op.MATMUL_TN:
        return graph.transpose(graph.matmul_tn(b, a)) if b.shape.columns <= 8 else None
    if b.shape.columns > 4:
        return None
    return graph.concatenate([graph.matmul(a, graph.take(b, [j])) for j in range(b.shape.columns)])


def _bfloat16_product(capacity: int, invariant: bool, node: Node) -> Node | None:
    """Use bfloat16 where it is allowed, and the product is large enough to gain from it."""
    if node.op not in PRODUCTS or not node.detail:
        return None
    a, b = node.args
    rows, columns = Layout.of(node.shape, capacity)
    if min(columns, Layout.of(b.shape, capacity).rows) < 32 or (rows < 32 and not invariant):
        return None
    left = _pack(a, axis=0 if node.op is Op.MATMUL_TN else 1)
    right = graph.transpose(_pack(b.args[0], axis=1)) if b.op is Op.TRANSPOSE else _pack(b, axis=0)
    return Node(node.op, (left, right), node.shape, False)


def _pack(x: Node, axis: int) -> Node:
    rows, columns, batched = x.shape
    if axis == 1:
        return Node(Op.PACK_BFLOAT16, (x,), Shape(rows, ceil_div(columns, 2), batched), axis)
    return Node(
        Op.PACK_BFLOAT16, (x,), x.shape if batched else Shape(ceil_div(rows, 2), columns), axis
    )


def _move_to_view(node: Node) -> Node | None:
    """A transpose or reshape that leaves every value at its address needs no kernel."""
    if node.op not in (Op.TRANSPOSE, Op.RESHAPE):
        return None
    (x,) = node.args
    before, after = Layout.of(x.shape), Layout.of(node.shape)
    vectors = 1 in before and 1 in after and not node.shape.batched
    unpadded = node.op is Op.RESHAPE and all(m.stride == m.columns for m in (before, after))
    return Node(Op.VIEW, (x,), node.shape) if vectors or unpadded else None


def _copy_operands(node: Node) -> Node | None:
    """Copy an operand that has no address to read from, or that this step may overwrite."""
    if node.op in ELEMENTWISE or node.op is Op.ACCUMULATE:
        return None
    needs_copy = {Op.CONSTANT, Op.BATCH_SIZE, Op.COUNTER}
    needs_copy |= {Op.READ, Op.VIEW} if node.op is Op.ASSIGN else set()
    args = tuple(
        graph.elementwise(Op.COPY, arg) if arg.op in needs_copy else arg for arg in node.args
    )
    return None if args == node.args else Node(node.op, args, node.shape, node.detail)
