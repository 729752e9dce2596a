"""What settles a spelling that a column's own cells leave open."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from denselet.table.columns.cells import Text

Choice = TypeVar("Choice", str, bool)


@dataclass
class Clues:
    """One table's conventions, as the user states them and as the table shows them."""

    decimal: str | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()
    year_first: bool | None = None
    separator: str | None = None
    quotes_na: bool = False  # R and databases quote NA only when it is a word.
    neighbours: Sequence[Text] = ()  # The first rows of every text column.
    shown: dict[str, set[object]] = field(default_factory=dict)  # What the neighbours prove.
    chosen: dict[str, object] = field(default_factory=dict)

    def hold(self, name: str, choice: Choice, option: str) -> Choice:
        """Hold a column to one reading through all the chunks of a file."""
        if self.chosen.setdefault(name, choice) != choice:
            raise ValueError(
                f"Column {name!r} is spelt one way in early rows and another way later; "
                f"pass {option}."
            )
        return choice
