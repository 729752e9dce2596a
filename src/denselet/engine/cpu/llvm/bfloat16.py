"""Products in bfloat16. Two neighbours along the summed axis are packed into 32 bits."""

from denselet.engine.cpu.llvm.frame import Frame
from denselet.engine.cpu.llvm.ir import Index, Type, Value, floats
from denselet.engine.graph import Node

LANES = 16
PAIRS = Type("bfloat", 2 * LANES)


def multiply_add(total: Value, a: Value, b: Value) -> Value:
    a, b = (total.code.value(PAIRS, f"bitcast {x} to {PAIRS}") for x in (a, b))
    return total.code.call("@llvm.x86.avx512bf16.dpbf16ps.512", total, a, b, returns=total.type)


def pack(frame: Frame, node: Node) -> None:
    """Round to bfloat16, pairing rows (axis 0) or columns. An odd one out is paired with zero."""
    code, (x,), vector = frame.code, node.args, floats(LANES)
    rows, columns = frame.rows(x.shape), x.shape.columns

    def round_into(row: Index, column: Index, low: Value, high: Value, order: list[int]) -> None:
        pairs = code.call("@llvm.x86.avx512bf16.cvtne2ps2bf16.512", high, low, returns=PAIRS)
        frame.address(node, row, column).store(pairs.shuffle(order))

    if node.detail == 0:
        interleaved = [lane // 2 + lane % 2 * LANES for lane in range(2 * LANES)]
        for row in code.loop(*frame.thread_range((rows + 1) // 2)):
            partner = code.minimum(2 * row + 1, rows - 1)
            has_partner = code.integer(partner) > 2 * row
            for left in code.loop(0, columns, LANES):
                low, high = (frame.address(x, r, left).load(vector) for r in (2 * row, partner))
                round_into(row, left, low, has_partner.select(high, 0), interleaved)
        return

    def masked_load(row: Index, left: int) -> Value:
        zeros = code.constant(vector, 0)
        valid = code.constant(Type("i1", LANES), [left + lane < columns for lane in range(LANES)])
        return (
            valid.select(frame.address(x, row, left).load(vector), 0) if left < columns else zeros
        )

    whole, in_order = columns // (2 * LANES) * (2 * LANES), list(range(2 * LANES))
    for row in code.loop(*frame.thread_range(rows)):
        for left in code.loop(0, whole, 2 * LANES):
            low, high = (frame.address(x, row, left + offset).load(vector) for offset in (0, LANES))
            round_into(row, left // 2, low, high, in_order)
        if whole < columns:
            low, high = masked_load(row, whole), masked_load(row, whole + LANES)
            round_into(row, whole // 2, low, high, in_order)
