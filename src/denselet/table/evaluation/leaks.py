"""Find features that give the target away.

Only a near-perfect relation counts: a merely strong feature is what the user hopes for.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_SAMPLE_ROWS = 20_000
_FEWEST_ROWS = 30
_MOST_TERMS = 200
# The share of the target's variation that a leak may leave unexplained.
_CLASS_SLACK, _RANK_SLACK, _FORMULA_SLACK = 1e-2, 1e-3, 1e-6

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Leak:
    columns: tuple[str, ...]
    relation: str


def find_leaks(features: pd.DataFrame, target: pd.Series, classify: bool) -> list[Leak]:
    if len(target) < _FEWEST_ROWS:
        return []
    # The shuffle matters too: in a file sorted by its target, any tie would look like a leak.
    rows = np.random.default_rng(0).permutation(len(target))[:_SAMPLE_ROWS]
    features, target = features.iloc[rows], target.iloc[rows]
    outcome = np.asarray(pd.factorize(target)[0] if classify else target.rank(), np.float64)
    alone = [name for name in features if _determines(features[name], outcome, classify)]
    leaks = [Leak((str(name),), f"{name} alone determines {target.name}") for name in alone]
    if not classify:
        numbers = features.drop(columns=alone).select_dtypes("number")
        # In one block, as pandas would otherwise repeat every step for each column.
        numbers = pd.DataFrame(numbers.to_numpy(float), numbers.index, numbers.columns)
        leaks.extend(_formulas(numbers, target.astype(float)))
    return leaks


def _determines(feature: pd.Series, outcome: Floats, classify: bool) -> bool:
    """Whether rows that are neighbours in `feature` nearly always agree in their outcome."""

    def disagreement(steps: Floats) -> float:
        return float(np.count_nonzero(steps) if classify else steps @ steps)

    ordered = feature.dtype.kind in "iufM"
    codes = pd.factorize(feature, sort=ordered)[0]
    order = np.argsort(codes, kind="stable")
    steps = np.diff(outcome[order])
    if ordered:
        unavoidable = disagreement(np.diff(np.sort(outcome)))
    else:
        steps, unavoidable = steps[np.diff(codes[order]) == 0], 0
    by_chance = disagreement(np.diff(outcome)) * len(steps) / len(outcome) - unavoidable
    if len(steps) < len(outcome) / 2 or by_chance < _FEWEST_ROWS / 2:
        return False  # Too little to go on.
    slack = _CLASS_SLACK if classify else _RANK_SLACK
    return disagreement(steps) - unavoidable <= slack * by_chance


def _formulas(numbers: pd.DataFrame, target: pd.Series) -> Iterator[Leak]:
    """Look for the target as a weighted sum of columns, or, through logarithms, as a product."""
    if terms := _exact_terms(numbers, target):
        plain = np.allclose(list(terms.values()), 1, atol=1e-3)
        total = " + ".join(terms) if plain else f"a weighted sum of {', '.join(terms)}"
        yield Leak(tuple(terms), f"{total} determines {target.name}")
    elif terms := _exact_terms(_logs(numbers), _logs(target)):
        product = f"a product or ratio of {', '.join(terms)}"
        yield Leak(tuple(terms), f"{product} determines {target.name}")


def _logs(values: Any) -> Any:
    return np.log(values.where(values > 0))


def _exact_terms(numbers: pd.DataFrame, target: pd.Series) -> dict[str, float]:
    """The weights of the columns that add up to `target`, or nothing if none do."""
    numbers = numbers.loc[:, np.isfinite(numbers).mean() > 0.9]
    complete = np.isfinite(numbers).all(axis=1) & np.isfinite(target)
    numbers, target = numbers[complete], target[complete]
    numbers = numbers.loc[:, numbers.max() > numbers.min()]
    if numbers.shape[1] < 2 or target.nunique() < _FEWEST_ROWS / 3:
        return {}
    x, y = (numbers - numbers.mean()) / numbers.std(), (target - target.mean()) / target.std()
    # With as many columns as distinct rows, anything at all could be fitted exactly.
    room = min(_MOST_TERMS, pd.util.hash_pandas_object(x, index=False).nunique() // 3)
    x = x[(y @ x).abs().nlargest(room).index]
    weights = pd.Series(np.linalg.lstsq(x, y, rcond=1e-8)[0], x.columns)
    if ((y - x @ weights) ** 2).mean() > _FORMULA_SLACK:
        return {}
    terms = numbers.columns.intersection(x.columns[weights.abs() > _FORMULA_SLACK**0.5])
    return {str(name): weights[name] * target.std() / numbers[name].std() for name in terms}
