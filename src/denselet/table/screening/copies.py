"""Tell copies of a row from rows that are equal by chance, as many are in a few coarse columns."""

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.data import Rows

_MARGIN = 3  # Columns that depend on each other make equal rows likelier than is estimated.
_MOST_REPEATS = 10  # Rows that recur more often than this, on average, will also come again.
_MOST_COLUMNS = 12


def beyond_chance(rows: Rows) -> bool:
    found, expected = equal_pairs(rows)
    return found > _most(expected) and _MOST_REPEATS * rows.fingerprints().nunique() > len(rows)


def equal_pairs(rows: Rows) -> tuple[float, float]:
    """The pairs of equal rows, and how many chance would give.

    If chance makes two rows equal, it makes others differ in just one column, in a proportion that
    follows from that column's frequencies. Copies have no such near misses.
    """
    whole = rows.fingerprints().to_numpy()
    if not (found := _pairs(whole)):
        return 0, 0
    hashes = list(rows.column_hashes())
    all_pairs = len(whole) * (len(whole) - 1) / 2
    shares = np.array([_pairs(column) / all_pairs for column in hashes])
    varying = [index for index in np.argsort(-shares) if shares[index] < 1][:_MOST_COLUMNS]
    near = np.array([_pairs(whole - hashes[index]) - found for index in varying])
    return found, float(np.max(near * shares[varying] / (1 - shares[varying]), initial=0))


def are_chance(training: Rows, test: Rows) -> bool:
    """Whether chance explains the test rows that equal training rows."""
    both = Rows(
        *(
            pd.concat([getattr(x, part) for x in (training, test)])
            for part in ("features", "target")
        )
    )
    found, expected = np.subtract(
        equal_pairs(both), np.add(equal_pairs(training), equal_pairs(test))
    )
    recurring = _MOST_REPEATS * training.fingerprints().nunique() <= len(training)
    return bool(recurring or found < _most(max(expected, 0)))


def _most(expected: float) -> float:
    return float(_MARGIN * (expected + np.sqrt(expected)))


def _pairs(keys: Array) -> float:
    counts = np.bincount(pd.factorize(keys)[0]).astype(float)
    return float(counts @ (counts - 1) / 2)
