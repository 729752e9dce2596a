"""The boundary with native code. Every size is checked here, since nothing is checked beyond."""

import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from ctypes import c_int64, c_void_p
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from denselet.engine import graph, threads
from denselet.engine.cpu import cache
from denselet.engine.cpu.kernel_pool import KernelPool
from denselet.engine.cpu.llvm.random import write_shuffle
from denselet.engine.cpu.target import Target
from denselet.engine.graph import Node, Op
from denselet.engine.memory import PREFETCH_ROWS, Layout, Memory, Port, State, Total, aligned_zeros
from denselet.engine.passes.schedule import schedule, work

Table = NDArray[np.float32]

WORK_PER_ROW = 400  # For fetching it from anywhere in memory.
WORK_TO_WAKE_THREADS = 20_000_000  # A few times what waking them takes.
WORK_ALWAYS_PARALLEL = 50_000_000  # In one step.
ORDER, POOL = 1, 2  # Their indices in a program's slots.
MAX_NODES = 200_000  # A Dense layer in training takes about a hundred.
MAX_VALUES = 2**33  # In one matrix. Offsets then stay far from overflowing.


class Program:
    """Native code that carries out `effects` for batch after batch of up to `capacity` rows."""

    def __init__(self, effects: Sequence[Node], capacity: int) -> None:
        self.capacity = capacity
        self.nodes = graph.toposort(effects)
        self._require_within_limits()
        memories = (node.detail for node in self.nodes if isinstance(node.detail, Memory))
        self.slots: list[Memory | str] = ["workspace", "order", "pool", *dict.fromkeys(memories)]
        self.library = cache.library(self._structure(), partial(self._render, effects))
        self.workspace_size = self._number("workspace_size")
        self.max_threads = self._number("max_threads")
        self.entry = self.library.function("run", integers=3)

    @cached_property
    def work(self) -> int:
        """Roughly what one full step costs, in multiply-adds."""
        return work(self.nodes, self.capacity) + self.capacity * WORK_PER_ROW

    def _render(self, effects: Sequence[Node], target: Target) -> str:
        from denselet.engine.cpu.llvm.driver import write_program  # A cache hit never needs it.

        plan = schedule(effects, self.capacity, target.has_bfloat16)
        return write_program(plan, self.slots, target)

    def _require_within_limits(self) -> None:
        if len(self.nodes) > MAX_NODES:
            raise ValueError(
                f"Expected a step of up to {MAX_NODES:,} operations, but got {len(self.nodes):,}. "
                "Use fewer layers, or whole-tensor ops in place of a Python loop."
            )
        for shape in {node.shape for node in self.nodes}:
            rows, columns = Layout.of(shape, self.capacity)
            if rows * columns > MAX_VALUES:
                raise ValueError(
                    f"Expected up to {MAX_VALUES:,} values in a tensor for one batch, but got "
                    f"{rows:,} rows of {columns:,}. Use a smaller batch or a narrower layer."
                )

    def _number(self, name: str) -> int:
        return c_int64.from_address(self.library.address(name)).value

    def _structure(self) -> str:
        """The cache key. It has only the structure, so models that differ in weights share code."""
        numbers = {thing: i for i, thing in enumerate([*self.slots, *self.nodes])}
        lines = [
            (
                node.op.value,
                [numbers[arg] for arg in node.args],
                *node.shape,
                numbers[node.detail] if isinstance(node.detail, Memory) else node.detail,
            )
            for node in self.nodes
        ]
        return f"{self.capacity}{lines}"


class Order:
    """An order in which to visit rows, shuffled a range at a time as they are needed."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.rows = np.arange(count + PREFETCH_ROWS, dtype=np.int64)
        self.address = self.rows.ctypes.data
        self._library = cache.library("shuffle", write_shuffle)
        self._entry = self._library.function("run", integers=4)

    def shuffle(self, start: int, stop: int, seed: int) -> None:
        """Fill positions `start` to `stop` with rows drawn from `start` onwards."""
        if not 0 <= start <= stop <= self.count:
            raise IndexError(f"Positions {start} to {stop} are not among {self.count}.")
        self._entry(self.address, start, stop, self.count, seed)


class Runner:
    """A program with a workspace and tables to work on. It serves one thread at a time."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._workspace = aligned_zeros(program.workspace_size)
        self._addresses = (c_void_p * len(program.slots))(
            self._workspace.ctypes.data,
            *(slot.address if isinstance(slot, State) else None for slot in program.slots[1:]),
        )
        self._ports = {s: i for i, s in enumerate(program.slots) if isinstance(s, Port)}
        self._written = {node.detail for node in program.nodes if node.op is Op.OUTPUT}
        self._bound: object = None
        self._rows = 0 if self._ports else 1

    def bind(self, tables: Mapping[Port, Table], order: Order | None = None) -> None:
        """Point the ports at float32 tables, to be read in `order` if one is given."""
        self._rows = 0
        for port, position in self._ports.items():
            table = tables[port]
            fits = table.dtype == np.float32 and table.size == len(table) * port.shape.columns
            writable = table.flags.writeable or port not in self._written
            if not (fits and writable and table.flags.c_contiguous and table.flags.aligned):
                raise ValueError(f"Cannot bind {table.dtype}{table.shape} to a port {port.shape}.")
            self._addresses[position] = table.ctypes.data
        rows = min(map(len, tables.values()), default=1)
        if order and order.count != rows:
            raise ValueError(f"An order of {order.count} rows cannot serve tables of {rows}.")
        self._addresses[ORDER] = order.address if order else None
        self._bound, self._rows = (dict(tables), order), rows  # Held, so they outlive the call.

    def unbind(self) -> None:
        self._bound, self._rows = None, 0

    def run(self, start: int, stop: int, batch_size: int, serial: bool = False) -> None:
        """Do one step for each batch of the rows from `start` to `stop`."""
        if not (0 <= start <= stop <= self._rows and 0 < batch_size <= self.program.capacity):
            raise IndexError(f"Cannot run rows {start} to {stop} in batches of {batch_size}.")
        program = self.program
        if serial or program.max_threads == 1 or self._is_too_short_for_threads(stop - start):
            program.entry(self._addresses, start, stop, batch_size)
            return
        count, pool = min(program.max_threads, threads.get_num_threads()), self._pool
        parallel = program.work > WORK_ALWAYS_PARALLEL or pool.is_faster()
        began = time.perf_counter()
        with pool.running(count) if parallel else nullcontext() as self._addresses[POOL]:
            try:
                program.entry(self._addresses, start, stop, batch_size)
            finally:
                self._addresses[POOL] = None
        pool.record_time(parallel, (time.perf_counter() - began) / (stop - start))

    def run_with_new_totals(self, start: int, stop: int, batch_size: int) -> dict[Total, Total]:
        """Run on one thread, adding to new totals and not to the program's, and return those."""
        indices = {s: i for i, s in enumerate(self.program.slots) if isinstance(s, Total)}
        sums = {total: Total(np.zeros(total.values.shape)) for total in indices}
        try:
            for total, index in indices.items():
                self._addresses[index] = sums[total].address
            self.run(start, stop, batch_size, serial=True)
        finally:
            for total, index in indices.items():
                self._addresses[index] = total.address
        return sums

    def _is_too_short_for_threads(self, rows: int) -> bool:
        return self.program.work * rows < WORK_TO_WAKE_THREADS * self.program.capacity

    @cached_property
    def _pool(self) -> KernelPool:
        return KernelPool()


def run_once(effects: Sequence[Node]) -> None:
    """Carry out effects that take no rows."""
    Runner(Program(effects, capacity=1)).run(0, 1, 1)
