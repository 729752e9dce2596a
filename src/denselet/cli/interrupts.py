"""Ctrl-C while a command works. Until then, the package's `__init__` handles it."""

import _thread
import os
import signal
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

import typer

_PATIENCE_SECONDS, _RETRY_SECONDS = 2, 0.01


@contextmanager
def unwinding_on_interrupt() -> Iterator[None]:
    """Make Ctrl-C a KeyboardInterrupt, so that drafts and locks are tidied away.

    It waits for an import to end, which could swallow it, print it or make it an ImportError.
    """
    deadline = None

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal deadline
        deadline = deadline or time.monotonic() + _PATIENCE_SECONDS
        files = (each.f_code.co_filename for each, _ in traceback.walk_stack(frame))
        if not any(file.startswith("<frozen importlib") for file in files):
            raise KeyboardInterrupt
        if time.monotonic() > deadline:
            os._exit(130)
        _thread.start_new_thread(_interrupt_soon, ())

    if not _is_ours():
        yield
        return
    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        if deadline:
            raise typer.Exit(130)


def restore_default() -> None:
    """Give a user's script the handler that Python would."""
    if _is_ours():
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _is_ours() -> bool:
    """A program that calls `app` itself keeps its own handler."""
    return getattr(signal.getsignal(signal.SIGINT), "__module__", None) == "denselet"


def _interrupt_soon() -> None:
    time.sleep(_RETRY_SECONDS)
    _thread.interrupt_main()
