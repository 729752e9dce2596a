"""What a model from a file may ask for. Tensors and ops are charged before they take memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MAX_ROW_SIZE = 2**22
MAX_CALLS = 10_000
MAX_VALUES = 2**25  # In one row of all the tensors together.


class LimitError(ValueError):
    """The model asks for more than loading allows."""


class Budget:
    calls: float = 0
    values: float = 0

    def spend(self, calls: float = 0, values: float = 0) -> None:
        self.calls += calls
        self.values += values
        if self.calls > MAX_CALLS:
            raise LimitError(f"Expected up to {MAX_CALLS:,} uses of layers and ops, but got more.")
        if self.values > MAX_VALUES:
            raise LimitError(f"Expected up to {MAX_VALUES:,} values in a row of all its layers.")


_active: ContextVar[Budget | None] = ContextVar("budget", default=None)


@contextmanager
def charging(budget: Budget | None) -> Iterator[None]:
    """Charge what this block makes to `budget`. With None, it is free."""
    token = _active.set(budget)
    try:
        yield
    finally:
        _active.reset(token)


def require_row(what: str, size: float) -> None:
    """Call this before making `size` values for each row, or an index array as large."""
    if size > MAX_ROW_SIZE and _active.get():
        raise LimitError(
            f"Expected {what} to make up to {MAX_ROW_SIZE:,} values in a row, but got {size:.3g}."
        )


def charge(what: str, size: float) -> None:
    """As `require_row`, for values that are kept and so count towards the model's total."""
    if budget := _active.get():
        require_row(what, size)
        budget.spend(values=size)
