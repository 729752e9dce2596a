"""Check the column names that a user gave, and list names in a message."""

import difflib
from collections.abc import Iterable, Sequence

_MOST_LISTED = 10


def require_columns(wanted: Iterable[str], names: Sequence[str], table: str) -> None:
    for name in wanted:
        if name not in names:
            close = difflib.get_close_matches(str(name).lower(), set(map(str.lower, names)))
            nearest = [other for match in close for other in names if other.lower() == match]
            hint = f"Did you mean {some(nearest)}?" if close else f"It has {some(names)}."
            raise ValueError(f"{table} has no column named {name!r}. {hint}")


def some(names: Sequence[object]) -> str:
    listed = ", ".join(map(repr, names[:_MOST_LISTED]))
    return listed + (f" and {rest:,} more" if (rest := len(names[_MOST_LISTED:])) else "")
