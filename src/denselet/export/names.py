"""Generate unique names."""

from collections import Counter
from collections.abc import Iterable


class Names:
    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)
        self._repeats: Counter[str] = Counter()

    def claim(self, preferred: str) -> str:
        """`preferred` if it is free, and otherwise `preferred_2`, `preferred_3` and so on."""
        name = preferred
        while name in self._taken:
            self._repeats[preferred] += 1
            name = f"{preferred}_{self._repeats[preferred] + 1}"
        self._taken.add(name)
        return name
