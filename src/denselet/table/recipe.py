"""What to train: one rule, driven by the table's size. docs/accuracy.md has the evidence."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

PRESETS = ("fast", "default", "best")
FEW_ROWS = 2000


@dataclass(frozen=True)
class Recipe:
    """One network, and how to train it."""

    widths: tuple[int, ...]
    epochs: int
    batch_size: int
    activation: str = "gelu"
    dropout: float = 0.1
    learning_rate: float = 0.01
    weight_decay: float = 0.1
    patience: float = 0.25  # The share of the epochs that may pass without a new best.
    bins: int = 128
    number_width: int = 4
    category_width: int = 8
    unknown_rate: float = 0.01
    unknown_day_rate: float = 0.3  # High, as every day to come will be unknown.
    # Factors on the learning rate.
    number_rate: float = 1.5
    category_rate: float = 10
    scale_rate: float = 10
    # Factors on the weight decay.
    number_decay: float = 1
    category_decay: float = 1
    averaging: float = 0.03  # About this share of the steps is in the weights' moving average.
    # Set for a plain network, which has no embeddings and keeps its optimizer's own settings.
    optimizer: Any = None
    network: Any = None

    @property
    def is_plain(self) -> bool:
        """Whether this is a stack of dense layers on one-hot columns, with no embeddings."""
        return self.optimizer is not None

    def changed(self, **settings: Any) -> Self:
        """A plain network's optimizer holds its own numbers, so it is changed to match."""
        recipe = replace(self, **settings)
        if (optimizer := recipe.optimizer) is None:
            return recipe
        own = {name: settings[name] for name in settings.keys() & {"learning_rate", "weight_decay"}}
        return replace(recipe, optimizer=optimizer.from_config(optimizer.get_config() | own))


class Plan(NamedTuple):
    """A recipe for each network. They take the folds in turn."""

    folds: int
    recipes: list[Recipe]


def plain(rows: int) -> Plan:
    """One network, which stops when a tenth of the rows, held out, no longer improve."""
    batch_size = 32 if rows < 20_000 else 256
    epochs = round(_along(rows, {100_000: 200, 10_000_000: 5}))
    return Plan(10, [Recipe((64, 64), epochs, batch_size, "relu", dropout=0, patience=0.1)])


def choose(preset: str, rows: int, columns: int) -> Plan:
    if preset not in PRESETS:
        raise ValueError(f"Expected a `preset` among {PRESETS}, but got {preset!r}.")
    base = Recipe(
        widths=(128 if rows < 10_000 else 192, 128, 128),
        epochs=round(
            _along(rows, {100: 150, 1000: 50, 4000: 80, 15_000: 60, 40_000: 30, 10**7: 2})
        ),
        batch_size=2 ** round(_along(rows, {1000: 6, 15_000: 8, 50_000: 8, 200_000: 9})),
        learning_rate=_along(rows, {1000: 0.005, 4000: 0.01}),
        # Left free, the embeddings learn a short table's noise by heart.
        number_decay=_along(rows, {4000: 20, 15_000: 1}),
        category_decay=_along(rows, {4000: 3, 15_000: 1}),
    )
    if rows < FEW_ROWS:
        base = replace(base, bins=48, number_rate=0.75, patience=0.4, averaging=0.01)
    free = replace(base, number_decay=1, category_decay=1)
    sharp = replace(free, activation="relu", dropout=0.03, number_rate=base.number_rate / 2)
    # With few rows, a network that saturates strays less far on a row unlike any it has seen.
    cautious = replace(free, activation="tanh", learning_rate=0.003, number_rate=4)
    kinds = [base, sharp]
    if rows < FEW_ROWS:
        kinds = [cautious] * 3 + [sharp] if rows < 20 * columns else [*kinds, base, cautious]
    if preset == "fast":
        first = kinds[0]
        small = replace(first, widths=first.widths[-2:], epochs=max(first.epochs * 2 // 3, 1))
        return Plan(8, [small])

    count = 2 * round(
        _along(rows, {2000: 6, 4000: 4, 15_000: 3, 30_000: 2, 150_000: 2, 500_000: 1})
    )
    if preset == "best":
        kinds += [replace(kind, widths=(256,) * 3, epochs=kind.epochs * 3 // 2) for kind in kinds]
        count *= 2
    return Plan(max(count, 8) if count <= 12 else 12, [kinds[i % len(kinds)] for i in range(count)])


def _along(rows: int, values: dict[int, float]) -> float:
    """Read off a curve that joins the given points on logarithmic axes."""
    logs = np.interp(np.log(rows), np.log(list(values)), np.log(list(values.values())))
    return float(np.exp(logs))
