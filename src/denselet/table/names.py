"""Check and match the column names that a user gave, and list names in a message."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

_MOST_LISTED = 10
_SPACING = re.compile(r"(?<!\d)[\s_.-]++|[\s_.-]++(?!\d)")  # "1.5" is not "15".


def require_columns(wanted: Iterable[str], names: Sequence[str], table: str) -> None:
    for name in wanted:
        if name not in names:
            close = difflib.get_close_matches(str(name).lower(), set(map(str.lower, names)))
            nearest = [other for match in close for other in names if other.lower() == match]
            hint = f"Did you mean {some(nearest)}?" if close else f"It has {some(names)}."
            raise ValueError(f"{table} has no column named {name!r}. {hint}")


def respellings(names: Collection[str], wanted: Collection[str]) -> dict[str, str]:
    """The `wanted` name that each of `names` stands for, as "Unit Price" does for "unit_price"."""
    lacking = set(wanted).difference(names)
    spare = [name for name in names if name not in wanted] if lacking else []
    meant, offered = _by_gist(lacking), _by_gist(spare)
    return {name: meant[gist] for gist, name in offered.items() if gist in meant}


def _by_gist(names: Iterable[str]) -> dict[str, str]:
    """Names without their case and spacing, but for those that would then be confused."""
    gists = {n: _SPACING.sub("", unicodedata.normalize("NFKC", n).casefold()) for n in names}
    counts = Counter(gists.values())
    return {gist: name for name, gist in gists.items() if gist and counts[gist] == 1}


def words_of(name: object) -> str:
    """A name as lower-case words: "PassengerId" is "passenger id"."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+", str(name))).lower()


def some(names: Sequence[object]) -> str:
    listed = ", ".join(map(repr, names[:_MOST_LISTED]))
    return listed + (f" and {rest:,} more" if (rest := len(names[_MOST_LISTED:])) else "")
