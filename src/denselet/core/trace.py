"""The record of everything a formula does besides returning a value."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from denselet.engine.graph import Node
from denselet.engine.memory import Counter, Matrix
from denselet.engine.program import run_once

if TYPE_CHECKING:
    from denselet.core.tensor import Tensor


class IndexCheck(NamedTuple):
    """A demand on the data: whole numbers from 0 up to, and not including, `limit`."""

    indices: "Tensor"
    limit: int
    what: str
    advice: str


@dataclass
class Trace:
    training: bool = False
    assigned: dict[Matrix, Node] = field(default_factory=dict)
    other_effects: list[Node] = field(default_factory=list)
    penalties: list["Tensor"] = field(default_factory=list)
    added_by: dict["Tensor", object] = field(default_factory=dict)  # The layer behind a penalty.
    checks: list[IndexCheck] = field(default_factory=list)
    # The input of each sigmoid and softmax, by its output, for the cross-entropies.
    logits: dict[Node, "Tensor"] = field(default_factory=dict)
    # How many times each counter was drawn from, so that no two draws in a step are alike.
    draws: dict[Counter, int] = field(default_factory=dict)

    @property
    def effects(self) -> list[Node]:
        assignments = (matrix.assign(value) for matrix, value in self.assigned.items())
        return [*self.other_effects, *assignments, *(counter.advance() for counter in self.draws)]


_active: ContextVar[Trace | None] = ContextVar("trace", default=None)
active = _active.get


def current() -> Trace:
    """The active trace or, outside of one, a blank that nobody will read."""
    return active() or Trace()


@contextmanager
def recording(training: bool = False) -> Iterator[Trace]:
    with _activated(trace := Trace(training)):
        yield trace


@contextmanager
def _activated(trace: Trace | None) -> Iterator[None]:
    token = _active.set(trace)
    try:
        yield
    finally:
        _active.reset(token)


@contextmanager
def paused() -> Iterator[None]:
    """Let assignments act at once, as they must while a layer makes its weights."""
    with _activated(None):
        yield


def perform(effect: Node) -> None:
    """Add an effect to the active trace or, outside of one, carry it out now."""
    if trace := active():
        trace.other_effects.append(effect)
    else:
        run_once([effect])
