"""Write the kernels that only move data."""

import math
from collections.abc import Callable, Iterator
from itertools import groupby

from denselet.engine.cpu.llvm import bfloat16
from denselet.engine.cpu.llvm.frame import FIRST_ROW, Frame
from denselet.engine.cpu.llvm.ir import I64, POINTER, Index, Type, Value, floats
from denselet.engine.graph import Node, Op
from denselet.engine.memory import LINE, PREFETCH_ROWS, padded

UNROLLED = 4  # More vectors or runs than this get a loop, which keeps compile time flat.


def feed(frame: Frame, node: Node) -> None:
    """Collect a batch from the caller's table, in the given order or else in sequence."""
    code, columns = frame.code, node.shape.columns
    table, order, first = map(frame.operand, (node.detail, "order", FIRST_ROW))
    shuffled = order.is_null() ^ 1
    for _ in code.when(shuffled):
        for row in frame.row_loop(node.shape):
            now, soon = (order.at(first + row + i, "i64").load(I64) for i in (0, PREFETCH_ROWS))
            for column in range(0, min(columns, UNROLLED * LINE), LINE):
                table.at(soon * columns + column).prefetch()
            _copy(frame, table.at(now * columns), frame.address(node, row), columns)
    for _ in code.when(shuffled ^ 1):
        for row in frame.row_loop(node.shape):
            _copy(frame, table.at((first + row) * columns), frame.address(node, row), columns)


def output(frame: Frame, node: Node) -> None:
    table, columns = frame.operand(node.detail), node.shape.columns
    for row in frame.row_loop(node.shape):
        dest = table.at((frame.operand(FIRST_ROW) + row) * columns)
        _copy(frame, frame.address(node.args[0], row), dest, columns)


def transpose(frame: Frame, node: Node) -> None:
    """Transpose blocks in registers: each round of interleaving moves one bit of the row number."""
    (x,) = node.args
    rows, columns = frame.layout(x.shape)
    height, width = (min(padded(side), frame.target.lanes) for side in (rows, columns))
    interleaved = [lane // 2 + lane % 2 * width for lane in range(2 * width)]
    for top in frame.code.loop(*frame.thread_range(rows, height), height):
        for left in frame.code.loop(0, columns, width):
            block = [frame.address(x, top + i, left).load(floats(width)) for i in range(height)]
            for _ in range(height.bit_length() - 1):
                pairs = zip(block[: height // 2], block[height // 2 :], strict=True)
                halves = interleaved[:width], interleaved[width:]
                block = [a.shuffle(half, b) for a, b in pairs for half in halves]
            for position, vector in enumerate(block):
                i, j = divmod(position * width, height)
                frame.address(node, left + i, top + j).store(vector)


def reshape(frame: Frame, node: Node) -> None:
    (x,) = node.args
    before, after = x.shape.columns, node.shape.columns
    run, period = math.gcd(before, after), math.lcm(before, after)
    for block in frame.code.loop(*frame.thread_range(frame.rows(x.shape) * before // period)):
        for start in frame.code.loop(0, period, run):
            source = frame.address(x, block * (period // before) + start // before, start % before)
            dest = frame.address(node, block * (period // after) + start // after, start % after)
            _copy(frame, source, dest, run)


def concatenate(frame: Frame, node: Node) -> None:
    for row in frame.row_loop(node.shape):
        left = 0
        for part in node.args:
            columns = part.shape.columns
            _copy(frame, frame.address(part, row), frame.address(node, row, left), columns)
            left += columns


def take(frame: Frame, node: Node) -> None:
    for row in frame.row_loop(node.shape):
        for index, column, length in _runs(frame, node.detail):
            source = frame.address(node.args[0], row, column)
            _copy(frame, source, frame.address(node, row, index), length)


def scatter_columns(frame: Frame, node: Node) -> None:
    for row in frame.code.loop(*_clear(frame, node)):
        for index, column, length in _runs(frame, node.detail):
            source = frame.address(node.args[0], row, index)
            _copy(frame, source, frame.address(node, row, column), length, add=True)


def gather(frame: Frame, node: Node) -> None:
    table, indices = node.args
    for row in frame.row_loop(node.shape):
        source = frame.address(table, _index(frame, indices, row, table.shape.rows))
        _copy(frame, source, frame.address(node, row), node.shape.columns)


def scatter(frame: Frame, node: Node) -> None:
    x, indices = node.args
    top, bottom = _clear(frame, node)
    for row in frame.code.loop(0, frame.rows(x.shape)):
        index = frame.code.integer(_index(frame, indices, row, node.shape.rows))
        for _ in frame.code.when((index > top - 1) & (index < bottom)):
            dest = frame.address(node, index)
            _copy(frame, frame.address(x, row), dest, node.shape.columns, add=True)


MOVES: dict[Op, Callable[[Frame, Node], None]] = {
    Op.FEED: feed,
    Op.OUTPUT: output,
    Op.TRANSPOSE: transpose,
    Op.RESHAPE: reshape,
    Op.CONCATENATE: concatenate,
    Op.TAKE: take,
    Op.SCATTER_COLUMNS: scatter_columns,
    Op.GATHER: gather,
    Op.SCATTER: scatter,
    Op.PACK_BFLOAT16: bfloat16.pack,
}


def _copy(frame: Frame, source: Value, dest: Value, count: int, add: bool = False) -> None:
    """Copy or add exactly `count` floats: the caller's tables have no padding to spill into."""

    def move(start: Index, lanes: int) -> None:
        value = source.at(start).load(floats(lanes))
        dest.at(start).store(value + dest.at(start).load(value.type) if add else value)

    lanes = frame.target.lanes
    done = count // lanes * lanes
    loop = frame.code.loop if done > UNROLLED * lanes else range
    for start in loop(0, done, lanes):
        move(start, lanes)
    while done < count:
        lanes = 1 << (count - done).bit_length() - 1
        move(done, lanes)
        done += lanes


def _clear(frame: Frame, node: Node) -> tuple[Index, Index]:
    """Zero this thread's rows, and return where they start and stop."""
    layout = frame.layout(node.shape)
    top, bottom = frame.thread_range(frame.rows(node.shape), grain=LINE)
    zeros = frame.code.constant(floats(min(frame.target.lanes, layout.size)), 0)
    for start in frame.code.loop(top * layout.stride, bottom * layout.stride, zeros.type.lanes):
        frame.address(node, 0, start).store(zeros)
    return top, bottom


def _runs(frame: Frame, columns: tuple[int, ...]) -> Iterator[tuple[Index, Index, int]]:
    """Yield (index in `columns`, column, length) for each run of consecutive columns."""
    runs = [list(run) for _, run in groupby(enumerate(columns), lambda pair: pair[1] - pair[0])]
    if len(runs) <= UNROLLED:
        yield from ((*run[0], len(run)) for run in runs)
        return
    length = math.gcd(*map(len, runs))
    starts = [f"i64 {column}" for column in columns[::length]]
    definition = f"@@ = private constant [{len(starts)} x i64] [{', '.join(starts)}]"
    table = Value(frame.code, POINTER, frame.code.module.define(definition))
    for run in frame.code.loop(0, len(starts)):
        yield run * length, table.at(run, "i64").load(I64), length


def _index(frame: Frame, indices: Node, row: Index, limit: int) -> Index:
    """Read a row number, clamped so that no value, not even NaN, reaches outside the table."""
    number = frame.address(indices, row).load(Type("float"))
    number = ((number > 0) & (number < 2.0**62)).select(number, 0)
    return frame.code.minimum(number.convert("fptosi", "i64"), limit - 1)
