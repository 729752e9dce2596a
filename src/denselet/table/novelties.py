"""Count the gaps and categories that a model did not meet in training, and word the counts."""

from collections import Counter

import pandas as pd

from denselet.table.encoding import Encoder

Novelties = Counter[tuple[str, str]]  # Rows, by what is new in them and by column.


def count_novelties(encoder: Encoder, features: pd.DataFrame) -> Novelties:
    found = encoder.novelties(features)
    return Counter({(what, name): n for name in found for what, n in found[name].items()})


def novelty_notes(novelties: Novelties) -> list[str]:
    found: dict[str, list[str]] = {}
    for (novelty, name), count in novelties.items():
        found.setdefault(novelty, []).append(f"{name} ({count:,})")
    return [f"Rows with {novelty}: {', '.join(where)}." for novelty, where in found.items()]
