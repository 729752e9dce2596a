"""Times of day and durations, such as 08:30, 1:02:10 and 2 days 03:00:00, as seconds."""

import numpy as np
from numpy.typing import NDArray

from denselet.table.columns.cells import Mask, Text, extract, integers, matches
from denselet.table.columns.schema import HOURS, MINUTES

_DURATION = (
    r"(?i)^(?:(?P<days>-?\d{1,9}) days?,? \+?|(?P<minus>-))?(?P<first>\d{1,9}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d{1,9}))? ?(?P<half>[ap]m)?$"
)


def look_like_durations(cells: Text) -> Mask:
    return matches(cells, _DURATION)


def duration_unit(cells: Text) -> str:
    """What 1:30 means here: minutes if some have fractions, or pass 24 beside others with hours."""
    found, fields = extract(cells, _DURATION)
    short = found & matches(fields["third"], "^$")
    hours_too = (found & ~short).any() and (integers(fields["first"])[short] > 24).any()
    return MINUTES if hours_too or matches(fields["fraction"], ".")[short].any() else HOURS


def hours_of_day(hours: NDArray[np.int64], half: Text) -> NDArray[np.int64]:
    """`half` is each hour's AM or PM, or is empty."""
    return np.where(matches(half, "."), hours % 12 + 12 * matches(half, "[pP]"), hours)


def read_durations(cells: Text, unit: str) -> NDArray[np.float64]:
    """Seconds, or NaN where a cell is no duration."""
    found, fields = extract(cells, _DURATION)
    days, first, second, third = (integers(fields[n]) for n in ("days", "first", "second", "third"))
    first = hours_of_day(first, fields["half"])
    seconds = 3600.0 * first + 60 * second + third
    if unit == MINUTES:
        seconds = np.where(matches(fields["third"], "^$"), 60 * first + second, seconds)
    fraction = integers(fields["fraction"], digits=9) / 1e9
    signed = np.where(matches(fields["minus"], "-"), -1, 1) * (seconds + fraction)
    return np.where(found, 86_400 * days + signed, np.nan)
