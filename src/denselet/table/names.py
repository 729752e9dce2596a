"""Check the column names that a user gave, and list names in a message."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path

_MOST_LISTED = 10


def require_columns(wanted: Iterable[str], names: Sequence[str], file: Path) -> None:
    for name in wanted:
        if name not in names:
            close = difflib.get_close_matches(name.lower(), {other.lower() for other in names})
            nearest = [other for match in close for other in names if other.lower() == match]
            hint = f"Did you mean {some(nearest)}?" if close else f"It has {some(names)}."
            raise ValueError(f"{file.name} has no column named {name!r}. {hint}")


def some(names: Sequence[object]) -> str:
    listed = ", ".join(map(repr, names[:_MOST_LISTED]))
    return listed + (f" and {rest:,} more" if (rest := len(names[_MOST_LISTED:])) else "")
