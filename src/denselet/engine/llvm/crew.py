"""Write the two functions by which threads share a kernel. `engine/crew.py` tells the protocol."""

from collections.abc import Callable

from denselet.engine.crew import SEAT, Board
from denselet.engine.llvm.floating_point import denormals_flushed
from denselet.engine.llvm.text import I64, POINTER, Function, Index, Module, Value
from denselet.engine.target import Target

JOB = (POINTER, POINTER, I64, I64, I64)  # kernel, addresses, first row, rows, parts
SPINS = 64  # Between offers to give up the processor: a microsecond or two.


def write_share(module: Module, target: Target) -> None:
    """`share(board, kernel, addresses, first, rows, most_parts)` returns when all is done."""
    code = Function(module)
    board = code.parameter(POINTER)
    *job, most_parts = map(code.parameter, JOB)
    parts = code.integer(code.minimum(most_parts, _place(board, Board.THREADS).load(I64)))
    for i, value in enumerate([*job, parts]):
        _place(board, Board.JOB + i).store(value)
    _place(board, Board.DONE).store(code.integer(1))
    for part in code.loop(1, parts):
        _offer(board, part).publish(1)
    code.call(job[0].name, *job[1:], code.integer(0), parts)
    for part in code.loop(1, parts):
        _try_part(board, part)
    _wait(board, target, lambda: _place(board, Board.DONE).observe().equals(parts))
    code.finish("share")


def write_help(module: Module, target: Target) -> None:
    """`help(board, seat, shift)` does parts of kernels until the shift is over."""
    code = Function(module)
    board, seat, shift = map(code.parameter, (POINTER, I64, I64))
    count = _place(board, Board.THREADS).load(I64)

    def over() -> Value:
        return _place(board, Board.SHIFT).observe().differs(shift)

    with denormals_flushed(code, target):
        for _ in code.until(over):
            _wait(board, target, lambda: _offer(board, seat).observe().differs(0) | over())
            for step in code.loop(0, count):
                _try_part(board, (seat + step) % count)
    code.finish("help")


def _try_part(board: Value, part: Index) -> None:
    """Only a thread that holds a part reads the job, which cannot change until that is done."""
    code, offer = board.code, _offer(board, part)
    for _ in code.when(offer.observe().differs(0)):
        for _ in code.when(offer.update("xchg", 0).differs(0)):
            kernel, *job, parts = (_place(board, Board.JOB + i).load(t) for i, t in enumerate(JOB))
            code.call(kernel.name, *job, code.integer(part), parts)
            _place(board, Board.DONE).update("add", 1)


def _wait(board: Value, target: Target, ready: Callable[[], Value]) -> None:
    code = board.code
    spins = code.variable(code.integer(0))
    for _ in code.until(ready):
        spins.set(spins.get() + 1)
        if target.is_x86:
            code.call("@llvm.x86.sse2.pause")
        for _ in code.when((spins.get() % SPINS).equals(0)):
            code.call(_place(board, Board.YIELD).load(POINTER).name)


def _place(board: Value, position: Index) -> Value:
    return board.at(position, "i64")


def _offer(board: Value, part: Index) -> Value:
    return _place(board, part * SEAT + Board.OFFERS)
