"""The register-blocked matrix product that serves the forward pass and both gradients."""

from denselet.engine.cpu.llvm import bfloat16
from denselet.engine.cpu.llvm.frame import Frame
from denselet.engine.cpu.llvm.ir import Index, Value, floats
from denselet.engine.cpu.target import Target
from denselet.engine.graph import Node, Op
from denselet.engine.memory import ceil_div, padded

NARROW_HEIGHT = 8  # Enough sums to hide the latency, and whole vectors at any narrow stride.
MAX_HEIGHT = 12


def panel_vectors(target: Target, rows: int) -> int:
    """The widest tile, in vectors. With few rows, only width gives enough independent sums."""
    return 8 if rows == 1 else 4 if target.registers == 32 or rows == 2 else 2


def tile_height(target: Target, rows: int, vectors: int) -> int:
    """The height that fits the registers and wastes least on rows that do not exist."""
    tallest = min((target.registers - vectors - 1) // vectors, MAX_HEIGHT, rows)

    def cost(height: int) -> int:
        # A tile needs eight sums to keep the multipliers busy, and pays a little for its loads.
        return ceil_div(rows, height) * (4 * max(height * vectors, 8) + height + vectors)

    return min(range(max(tallest, 1), 0, -1), key=cost)


def multiply(
    frame: Frame, product: Node, top: Index, left: Index, height: int, vectors: int, lanes: int
) -> Value:
    """Compute one tile of `product` onto the stack, and return the address of row `top` there.

    for k in range(depth):
        for i in range(height):
            tile[i, :] += a[top + i, k] * b[k, left : left + vectors * lanes]
    """
    code, (a, b), vector = frame.code, product.args, floats(lanes)
    packed = a.op is Op.PACK_BFLOAT16
    # A last tile slides up, so as not to read past the end of `a`.
    first = code.minimum(top, padded(frame.layout(product.shape).rows) - height)
    sums = [
        [code.variable(code.constant(vector, 0)) for _ in range(vectors)] for _ in range(height)
    ]
    depth = frame.rows(b.shape)
    for k in code.loop(0, (depth + 1) // 2 if packed and b.shape.batched else depth):
        right = frame.address(b, k, left)
        row_of_b = [right.at(j * lanes).load(vector) for j in range(vectors)]
        if product.op is Op.MATMUL_TN:
            corner, step = frame.address(a, k, first), 1
        else:
            corner, step = frame.address(a, first, k), frame.layout(a.shape).stride
        for i, row in enumerate(sums):
            factor = corner.at(i * step).load(floats(1)).shuffle([0] * lanes)
            for total, part in zip(row, row_of_b, strict=True):
                before = total.get()
                total.set(
                    bfloat16.multiply_add(before, factor, part)
                    if packed
                    else before + factor * part
                )

    tile = code.local(vector, height * vectors)
    for position, total in enumerate(total for row in sums for total in row):
        tile.at(position * lanes).store(total.get())
    return tile.at((top - first) * (vectors * lanes))
