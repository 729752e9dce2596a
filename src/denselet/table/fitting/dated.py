"""What a model needs when the rows to come are later than all of its own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.data import Rows
from denselet.table.data.series import series_keys
from denselet.table.encoding import Encoder, Raw
from denselet.table.encoding.trend import Trend
from denselet.table.heads import Head, Numbers
from denselet.table.options import ModelOptions

_MOST_OTHERS = 40
_BINS = 24
_SHORTEST_FOR_SEASONS = 420  # Days.


def time_column(rows: Rows) -> str | None:
    """The feature that holds the rows' times, if one does."""
    if rows.times is None:
        return None
    if rows.times.name in rows.features:
        return str(rows.times.name)
    times = rows.times.to_numpy()
    alike = (n for n, x in rows.features.items() if x.dtype.kind == times.dtype.kind != "O")
    return next((str(n) for n in alike if np.array_equal(rows.features[n].to_numpy(), times)), None)


def with_trend(
    encoder: Encoder, raw: Raw, rows: Rows, head: Head, options: ModelOptions
) -> Encoder:
    names, time = [column.name for column in encoder.columns], time_column(rows)
    if time not in names or not isinstance(head, Numbers) or options.network is not None:
        return encoder
    used = replace(rows, features=rows.features[names].drop(columns=time))
    keys = [names.index(name) for name in series_keys(used)]
    rest = [i for i, name in enumerate(names) if name != time and i not in keys][:_MOST_OTHERS]
    others = [*_seasons(rows.features[time], list(raw.T[keys])), *map(_binned, raw.T[rest])]
    y, units = head.y(rows.target), (head.offset, head.scale or 1)
    # Growth may be in proportion or by equal steps. Trained networks must keep theirs.
    ways = [encoder.trend.lift is not None] if encoder.trend else [True, False]
    known = encoder.narrow(raw), names.index(time), keys, others, y, units
    trends = (Trend.fit(*known, way) for way in ways if not way or y.min() >= 0)
    trend = min(filter(None, trends), key=lambda each: each.misfit, default=encoder.trend)
    return replace(encoder, trend=trend)


def level_errors(trend: Trend, stretch: Array) -> Array:
    """Errors of the size that the trend made when it forecast the past, for held-out rows."""
    draws = np.random.default_rng(0).standard_normal(len(stretch))
    return np.asarray(draws * stretch[:, 0] * trend.error / trend.spread)


def _seasons(times: pd.Series, series: list[Array]) -> list[Array]:
    """Codes for the hour, the weekday and the time of year, and for each series' own month.

    A cycle can be told from the trend only if the table goes through it more than once.
    """
    if times.dtype.kind != "M":
        return []
    days, at = (times.max() - times.min()).days, times.dt
    cycles = [at.hour] * (days >= 2) + [at.day_of_week] * (14 <= days < 6 * times.nunique())
    if days >= _SHORTEST_FOR_SEASONS:
        cycles.append(at.day_of_year // 7 if times.nunique() > days / 10 else at.month)
        cycles += [12 * codes + at.month for codes in series]
    return [pd.factorize(part)[0] + 1 for part in cycles]


def _binned(values: Array) -> Array:
    """Codes for up to `_BINS` ranges with about as many rows each."""
    _, codes, rows = np.unique(values, return_inverse=True, return_counts=True)
    if len(rows) <= _BINS:
        return np.asarray(codes)
    count = min(_BINS, len(values) // 30 + 1)
    return np.asarray(((np.cumsum(rows) - rows) * count // len(values))[codes])
