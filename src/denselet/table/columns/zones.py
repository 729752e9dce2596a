"""Daily cycles follow the local clock, so times are read on the clock that training had."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from denselet.table.columns.schema import Column
from denselet.table.names import some

Moments = NDArray[np.datetime64]

_OFFSET = re.compile(r"([-+])(\d\d):(\d\d)")
_SUMMER_TIME = 60  # Minutes.


def on_one_clock(
    clock: Moments, offsets: NDArray[np.float64], column: Column
) -> tuple[Moments, Column]:
    """`clock` is as written, and `offsets` are its minutes ahead of UTC, or NaN if not given."""
    found = np.unique(offsets[~np.isnan(offsets) & ~np.isnat(clock)])
    if not column.zones:
        return clock, replace(column, zones=tuple(_name(int(offset)) for offset in found))
    foreign = np.isin(offsets, [offset for offset in found if not _is_local(offset, column.zones)])
    if not foreign.any():
        return clock, column
    if len(column.zones) > 1:
        raise ValueError(
            f"Column {column.name!r} had the local times of {some(column.zones)} in training, but "
            "has UTC here; write each row's local time."
        )
    utc = pd.DatetimeIndex(clock[foreign] - offsets[foreign].astype("m8[m]"), tz="UTC")
    clock = clock.copy()
    clock[foreign] = utc.tz_convert(column.zones[0]).tz_localize(None)
    return clock, column


def _is_local(offset: float, zones: tuple[str, ...]) -> bool:
    """Whether a time with this offset already shows the clock that the model learned."""
    if not offset:
        return "UTC" in zones
    if len(zones) > 1:
        return True
    if not (fixed := _OFFSET.fullmatch(zones[0])):
        return False
    return abs(offset - int(f"{fixed[1]}1") * (60 * int(fixed[2]) + int(fixed[3]))) <= _SUMMER_TIME


def _name(minutes: int) -> str:
    sign = "-" if minutes < 0 else "+"
    return f"{sign}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"
