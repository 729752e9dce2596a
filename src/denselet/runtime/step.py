"""A formula over one batch, traced once and compiled for whatever batch sizes are asked of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet import ops
from denselet.core import nest, trace
from denselet.core.tensor import Dims, Tensor, known_size
from denselet.core.variable import Variable
from denselet.engine import graph
from denselet.engine.graph import Op
from denselet.engine.memory import Port, ceil_div
from denselet.engine.program import Program, Runner

ROWS_PER_PREDICTION = 96  # Whole tiles for every product, and few enough to stay in the cache.


def placeholder(dims: Dims) -> tuple[Port, Tensor]:
    """A new port, and the tensor that each batch from it fills."""
    port = Port(known_size(dims))
    return port, ops.reshape(Tensor(port.feed(), (None, port.shape.columns)), dims)


def placeholders(shapes: Any) -> Any:
    """A batched tensor for a shape, or for each in a list or a dict."""
    if isinstance(shapes, dict):
        return {key: placeholders(shape) for key, shape in shapes.items()}
    if isinstance(shapes[0], list | tuple | dict):
        return [placeholders(shape) for shape in shapes]
    return placeholder((None, *shapes[1:]))[1]


@dataclass
class UnbatchedOutput:
    """An output with no batch axis, which the formula leaves in a variable."""

    variable: Variable


class Step:
    """Feeds `formula` one tensor for each of `shapes`, and writes out the tensors it returns."""

    def __init__(
        self, formula: Callable[..., Any], shapes: Sequence[Dims], training: bool = False
    ) -> None:
        self.shapes = shapes
        with trace.recording(training) as recording:
            ports, self.inputs = zip(*map(placeholder, shapes), strict=True)
            self.outputs = formula(*self.inputs)
            self.results = [
                x for x in nest.flatten(self.outputs) if not isinstance(x, UnbatchedOutput | None)
            ]
            self.ports: list[Port] = [*ports, *(Port(known_size(x.shape)) for x in self.results)]
            for port, result in zip(self.ports[len(shapes) :], self.results, strict=True):
                trace.perform(port.output(_as_rows(result).node))
        self.effects, self.checks = recording.effects, recording.checks
        self.is_read_only = all(e.op in (Op.OUTPUT, Op.ACCUMULATE) for e in self.effects)
        self._programs: dict[int, Program] = {}
        self._idle: dict[Program, list[Runner]] = {}

    @cached_property
    def is_row_independent(self) -> bool:
        """Whether the outputs are the same however the rows are cut into batches."""
        nodes = graph.toposort(effect for effect in self.effects if effect.op is not Op.ACCUMULATE)
        return not any(
            node.op in (Op.ASSIGN, Op.ADVANCE, Op.RANDOM, Op.BATCH_SIZE)
            or (not node.shape.batched and any(arg.shape.batched for arg in node.args))
            for node in nodes
        )

    def program(self, batch_size: int) -> Program:
        capacity = _round_up(batch_size)
        if capacity not in self._programs:
            self._programs[capacity] = Program(self.effects, capacity)
        return self._programs[capacity]

    def acquire(self, batch_size: int) -> Runner:
        """Take a runner that no other thread is using."""
        program = self.program(batch_size)
        try:
            return self._idle[program].pop()
        except LookupError:
            return Runner(program)

    def release(self, runner: Runner) -> None:
        runner.unbind()
        self._idle.setdefault(runner.program, []).append(runner)

    def empty_results(self, rows: int) -> list[NDArray[np.float32]]:
        return [np.empty((rows, *x.shape[1:]), np.float32) for x in self.results]


def _as_rows(result: Any) -> Tensor:
    is_tensor = isinstance(result, Tensor)
    if not is_tensor or None not in result.shape or result.matrix_size != known_size(result.shape):
        raise ValueError(f"Expected an output with one entry for each row, but got {result!r}.")
    return ops.reshape(result, (None, result.matrix_size))


def _round_up(batch_size: int) -> int:
    """Large batches of nearly equal size share their code."""
    grain = 1 << max(batch_size.bit_length() - 3, 0) if batch_size > 64 else 1
    return ceil_div(batch_size, grain) * grain
