"""Output paced by the clock, so that printing never outlasts the work it reports."""

import math
from time import monotonic

from denselet._console import printable

INTERVAL = 0.05  # Seconds between writes.

_interactive = True


def enable_interactive_logging() -> None:
    """Print progress, summaries and what callbacks report. This is the default."""
    global _interactive
    _interactive = True


def disable_interactive_logging() -> None:
    """Send progress, summaries and what callbacks report to `logging`, at the level INFO."""
    global _interactive
    _interactive = False


def is_interactive_logging_enabled() -> bool:
    return _interactive


def show(text: str, flush: bool = False) -> None:
    if _interactive:
        print(printable(text), end="", flush=flush)
    else:
        import logging

        logging.getLogger("denselet").info(text.rstrip())


class Screen:
    """Finished lines, held until a write is due, above one status line that is redrawn."""

    def __init__(self) -> None:
        self._held: list[str] = []
        self._status_width = 0
        self._written_at = -math.inf

    @property
    def due(self) -> bool:
        """Whether the last write is long enough ago for another."""
        return monotonic() - self._written_at >= INTERVAL

    def add(self, line: str) -> None:
        """Queue a finished line."""
        self._held.append(line + "\n")

    def write(self, status: str = "", flush: bool = True) -> None:
        """Replace the status line with the queued lines and a new `status`."""
        # Spaces erase the old line, because notebooks ignore a terminal's code for that.
        erase = f"\r{' ' * self._status_width}\r" if self._status_width else ""
        text = erase + "".join(self._held) + status
        self._held.clear()
        self._status_width = len(status)
        if text:
            show(text, flush)
            if flush:
                self._written_at = monotonic()
