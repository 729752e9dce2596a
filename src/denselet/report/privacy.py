"""What `--no-rows` keeps out of a report: any value that could point to one row."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from denselet.table.heads import Classes

if TYPE_CHECKING:
    from denselet.table.evaluation.testing import Evaluation
    from denselet.table.model import TableModel

FEWEST_SHARING = 5
_MOST_BINS = 100  # No chart cuts a column finer.
_QUOTE_OR_NUMBER = r"""(?<!\w)(['"]|(?P<number>-?\d+([-+.,:/e]+\d+)*))"""
_COUNT = re.compile(r"\d{1,3}(,\d{3})*")


def privacy(with_rows: bool) -> str:
    if with_rows:
        return "This page holds sample rows of the data; --no-rows leaves them out."
    return "This page holds summaries only, and no rows of the data."


def without_cells(
    notes: Iterable[str], columns: Iterable[Any], rows: int, rare_classes: Iterable[Any] = ()
) -> list[str]:
    """Cut each note at its first quotation or number, but for names of columns and counts of rows.

    Cutting needs no guess about where a cell ends, so it is safe for a note of any wording.
    """
    names = sorted((form(name) for name in columns for form in (str, repr)), key=len, reverse=True)
    known = "|".join(re.escape(name) for name in names if re.search(r"\w", name)) or "(?!)"
    tokens = re.compile(rf"(?<!\w)(?P<name>{known})(?!\w|[-.,:/]\d)|{_QUOTE_OR_NUMBER}")
    labels = set(map(str, rare_classes))

    def cut(note: str) -> str:
        for token in tokens.finditer(note):
            number = token["number"] or ""
            is_count = _COUNT.fullmatch(number) and int(number.replace(",", "")) <= rows
            if not token["name"] and (not is_count or number in labels):
                return f"{note[: token.start()]}…"
        return note

    return list(dict.fromkeys(map(cut, notes)))


def rare_rows(column: pd.Series) -> NDArray[np.bool_]:
    """Where a chart of this column could give a value away."""
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    sharing, present = np.bincount(codes)[codes], column.notna().to_numpy()
    rare: NDArray[np.bool_] = present & (sharing < FEWEST_SHARING)
    if column.dtype.kind not in "iufmM" or present.sum() < 2 * FEWEST_SHARING:
        return rare
    # Bins hide a number, unless it sets the end of an axis or has a bin to itself.
    x = np.full(len(column), np.nan)
    x[present] = pd.to_numeric(column[present]).to_numpy(float)
    ordered = np.sort(x[present])
    inner = np.isfinite(x) & (ordered[FEWEST_SHARING - 1] <= x) & (x <= ordered[-FEWEST_SHARING])
    if not inner.any():
        return rare
    step = np.diff(np.unique(x[inner])).min(initial=np.inf)
    exact = step >= np.ptp(np.quantile(x[inner], [0.01, 0.99])) / _MOST_BINS
    return np.asarray(rare & (~inner | (exact & (sharing == 1))))


def without_rare_values(frame: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: values.mask(rare_rows(values)) for name, values in frame.items()})


def shareable_statistics(column: pd.Series) -> list[str]:
    """An extreme is one row's value, and a median may be. So is a mean, if few rows differ."""
    counts = column.value_counts()
    if column.dtype.kind not in "iuf" or counts.sum() < FEWEST_SHARING:
        return []
    differing = counts.sum() - counts.max()
    shared = (column == column.median()).sum() >= FEWEST_SHARING
    return ["mean", "std"] * (not 0 < differing < FEWEST_SHARING) + ["median"] * bool(shared)


class RareClasses:
    """Aliases for the classes that few rows of `targets` have. With no targets, none is rare."""

    def __init__(self, model: "TableModel", targets: Sequence[pd.Series]) -> None:
        self._model, head = model, model.head
        counts: Counter[Any] = Counter()
        if targets and isinstance(head, Classes):
            counts.update(dict.fromkeys(head.labels, 0))
            for target in targets:
                counts.update(target.value_counts().to_dict())
        rare = [label for label, count in counts.items() if count < FEWEST_SHARING]
        self.aliases = {label: f"(rare {number})" for number, label in enumerate(rare, 1)}

    def labels(self, values: pd.Series) -> pd.Series:
        return values.astype(object).map(self._alias) if self.aliases else values

    def evaluation(self, results: "Evaluation") -> "Evaluation":
        if not self.aliases or (probabilities := results.predictions.probabilities) is None:
            return results
        predictions = replace(
            results.predictions,
            values=self.labels(pd.Series(results.predictions.values)).to_numpy(),
            probabilities=probabilities.rename(columns=self._alias),
        )
        return replace(results, target=self.labels(results.target), predictions=predictions)

    def model(self) -> "TableModel":
        if not (self.aliases and isinstance(head := self._model.head, Classes)):
            return self._model
        return replace(self._model, head=replace(head, labels=list(map(self._alias, head.labels))))

    def _alias(self, label: Any) -> str:
        return self.aliases.get(label, str(label))
