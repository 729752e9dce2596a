"""Check what is passed to an estimator's `fit`, in the words that scikit-learn expects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, column_or_1d

from denselet.data.rows import Array, row_weights
from denselet.table.columns import as_frame


def checked_frame(X: Any) -> pd.DataFrame:
    if not hasattr(X, "columns"):
        X = check_array(X, dtype=None, ensure_all_finite=False)
    frame = as_frame(X)
    if not frame.size:
        raise ValueError(f"Expected some rows and columns in X, but its shape is {frame.shape}.")
    return frame


def checked_target(y: Any) -> Array:
    target: Array = column_or_1d(np.asarray(y), warn=True)
    if (gaps := pd.isna(target)).any():
        raise ValueError(
            f"y contains NaN in {gaps.sum():,} rows, first in row {gaps.argmax()}. Drop those rows."
        )
    return target


def checked_weights(given: Any) -> Array:
    weights = row_weights(given, "sample_weight").astype(float)
    if weights.ndim != 1 or weights.min() < 0 or not weights.any():
        raise ValueError("Expected a weight of 0 or more for each row, and not all zero weights.")
    return weights


def class_weights(asked: Mapping[Any, float] | str, labels: list[Any], totals: Array) -> Array:
    if asked == "balanced":
        return np.asarray(1 / totals)
    if isinstance(asked, str) or asked.keys() - set(labels):
        raise ValueError(
            f"Expected `class_weight` to be 'balanced' or a dict over {labels}, but got {asked!r}."
        )
    return np.array([asked.get(label, 1) for label in labels], float)


def ranks(values: Any) -> Array:
    return np.asarray(pd.factorize(np.asarray(values), sort=True, use_na_sentinel=False)[0])
