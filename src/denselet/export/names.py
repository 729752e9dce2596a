"""Hand out names, none of them twice."""

from collections import Counter
from collections.abc import Iterable


class Names:
    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)
        self._repeats: Counter[str] = Counter()

    def claim(self, wish: str) -> str:
        """`wish` if it is free, and otherwise `wish_2`, `wish_3` and so on."""
        name = wish
        while name in self._taken:
            self._repeats[wish] += 1
            name = f"{wish}_{self._repeats[wish] + 1}"
        self._taken.add(name)
        return name
