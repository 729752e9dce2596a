"""Which of two classes is the positive one, and above what probability it is predicted."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np

from denselet.data.rows import Array
from denselet.table.columns import Column
from denselet.table.names import some

MOST_CUTS = 500
_FEWEST_PREDICTED = 10  # The precision of fewer rows is luck.
_SPELLING = Column("", "boolean")

Goal = dict[str, float]  # What a threshold is chosen for, such as {"recall": 0.7}.


def positive_index(labels: Sequence[Any], counts: Sequence[int], asked: Any = None) -> int:
    """The class that was `asked` for in any spelling, or else the true one, or else the rarer."""
    if asked is None:
        truths = [_SPELLING.truth(str(label)) for label in labels]
        return truths.index(True) if set(truths) == {False, True} else int(counts[1] <= counts[0])
    for spelt in (str, _SPELLING.key, _SPELLING.truth):
        spellings, wanted = [spelt(str(label)) for label in labels], spelt(str(asked))
        if len(labels) == 2 and wanted is not None and spellings.count(wanted) == 1:
            return spellings.index(wanted)
    raise ValueError(
        f"Expected `positive` to name one of two classes, but got {asked!r}, and the classes are "
        f"{some(labels)}. {'Name one of them' if len(labels) == 2 else 'Leave it out'}."
    )


def parse_goal(asked: Any) -> Goal:
    """From a `threshold` as the user gave it. A plain number is a "cut"."""
    if asked in ("f1", "balanced_accuracy"):
        return {asked: 1}
    with suppress(TypeError, ValueError):
        pairs: Any = asked.items() if isinstance(asked, Mapping) else [("cut", str(asked))]
        if isinstance(asked, str) and "=" in asked:
            pairs = [pair.split("=") for pair in asked.split(",")]
        goal = {str(name).strip(): float(value) for name, value in pairs}
        if goal.keys() == {"fp", "fn"} and all(0 < cost < np.inf for cost in goal.values()):
            return goal
        ((name, share),) = goal.items()
        if name in ("cut", "precision", "recall") and 0 <= share <= 1:
            return goal
    raise ValueError(
        "Expected a `threshold` such as 0.3, f1, balanced_accuracy, precision=0.8, recall=0.7, or "
        f"fp=1,fn=5 for the costs of a false positive and a false negative, but got {asked!r}."
    )


class Curve(NamedTuple):
    """For falling cuts from 1 to 0, the positive and the negative rows that lie above each."""

    cuts: list[float]
    hits: list[float]
    alarms: list[float]

    @classmethod
    def of(cls, probabilities: Array, truths: Array, weights: Array) -> Self | None:
        """None unless both classes have rows."""
        distinct, levels = np.unique(-probabilities, return_inverse=True)
        own, others = (np.bincount(levels, weights * side) for side in (truths, ~truths))
        if not (own.any() and others.any()):
            return None
        # No goal is best served by a cut with a negative row just above, or a positive just below.
        corners = np.flatnonzero((own[:-1] > 0) & (others[1:] > 0))
        if len(corners) > MOST_CUTS:
            corners = corners[np.linspace(0, len(corners) - 1, MOST_CUTS).astype(int)]
        cuts = -(distinct[corners] + distinct[corners + 1]) / 2
        hits, alarms = (x.cumsum()[[*corners, -1]].round(3).tolist() for x in (own, others))
        return cls([1.0, *cuts.tolist(), 0.0], [0.0, *hits], [0.0, *alarms])

    def best(self, goal: Goal) -> int:
        """The index of the cut that meets the goal best, or comes nearest to it."""
        hits, alarms = np.array(self.hits), np.array(self.alarms)
        precision, recall = self.rates()
        if "recall" in goal:
            merits = recall >= goal["recall"]
        elif "precision" in goal:
            merits = np.where(precision >= goal["precision"], 1 + recall, precision)
            merits *= hits + alarms >= min(_FEWEST_PREDICTED, hits[-1])
        elif "fp" in goal:
            merits = goal["fn"] * hits - goal["fp"] * alarms
        elif "f1" in goal:
            merits = hits / (hits + alarms + hits[-1])
        else:
            merits = hits * alarms[-1] - alarms * hits[-1]
        return int(merits.argmax())

    def rates(self) -> tuple[Array, Array]:
        """The precision and the recall at each cut."""
        hits = np.array(self.hits)
        return hits / np.maximum(hits + self.alarms, 1e-30), hits / (hits[-1] or 1)
