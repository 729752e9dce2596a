"""The columns that tell apart the series of a dated table, such as its shops."""

import numpy as np
import pandas as pd

from denselet.table.data.rows import Rows

MOST_SERIES = 2000  # In one column.
_MOST_KEYS, _MOST_TRIED = 3, 30
_FEWEST_MOMENTS = 4  # In a series, on average.


def series_keys(rows: Rows) -> list[str]:
    """The few columns that, with the time, nearly always name one row. There may be none."""
    assert rows.times is not None
    options = [name for name, values in rows.features.items() if _could_name_series(values)]
    codes = {str(name): pd.factorize(rows.features[name])[0] + 1 for name in options[:_MOST_TRIED]}
    keys: list[str] = []
    series, moments = np.zeros(len(rows), np.int64), pd.factorize(rows.times)[0]

    def cells(series: np.ndarray) -> int:
        return len(pd.unique(series * (moments.max() + 1) + moments))

    while cells(series) < 0.9 * len(rows):
        finer = {n: pd.factorize(series * (MOST_SERIES + 1) + x)[0] for n, x in codes.items()}
        lasting = [n for n, x in finer.items() if (x.max() + 1) * _FEWEST_MOMENTS <= len(rows)]
        if len(keys) == _MOST_KEYS or not lasting:
            return []
        keys.append(max(lasting, key=lambda name: (cells(finer[name]), -finer[name].max())))
        series = finer[keys[-1]]
    return keys


def _could_name_series(values: pd.Series) -> bool:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return 1 < len(values.cat.categories) < MOST_SERIES
    return values.dtype.kind in "fiu" and bool(values.isin(range(MOST_SERIES)).all())
