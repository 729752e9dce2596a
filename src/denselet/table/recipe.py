"""What to train: one rule, driven by the table's size."""

from dataclasses import dataclass
from typing import Any, NamedTuple

PRESETS = ("fast", "default", "best")


@dataclass(frozen=True)
class Recipe:
    """One network, and how to train it."""

    widths: tuple[int, ...] = (256, 256, 256)
    activation: str = "mish"
    dropout: float = 0.1
    learning_rate: float = 0.003
    weight_decay: float = 0.1
    epochs: int = 30
    batch_size: int = 256
    bins: int = 48
    number_width: int = 4
    category_width: int = 8
    number_rate: float = 1
    category_rate: float = 10
    scale_rate: float = 10
    unknown_rate: float = 0.02
    patience: float = 1
    # Set for a plain network, which has no embeddings and keeps its optimizer's own settings.
    optimizer: Any = None
    network: Any = None


class Plan(NamedTuple):
    """A recipe for each network. They take the folds in turn."""

    folds: int
    recipes: list[Recipe]
    seconds: float | None = None


def plain(rows: int) -> Plan:
    """One network, which stops when a tenth of the rows, held out, no longer improve."""
    batch_size = 32 if rows < 20_000 else 256
    return Plan(10, [Recipe((64, 64), "relu", 0, epochs=200, batch_size=batch_size, patience=0.1)])


def choose(preset: str, rows: int, columns: int) -> Plan:
    if preset not in PRESETS:
        raise ValueError(f"Expected a `preset` among {PRESETS}, but got {preset!r}.")
    return Plan(4, [Recipe(epochs=20)] * 4)
