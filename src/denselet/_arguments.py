"""Checks that many constructors and methods make of their arguments."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

Choice = TypeVar("Choice")


def positive_integer(name: str, value: Any) -> int:
    if not isinstance(value, int | np.integer) or value < 1:
        raise ValueError(f"Expected `{name}` to be a whole number above 0, but got {value!r}.")
    return int(value)


def step_count(name: str, value: Any) -> int | None:
    """Keras 2's scripts pass `len(x) / batch_size`, where the fraction is a short last batch."""
    if isinstance(value, float | np.floating) and 0 < value < math.inf:
        return math.ceil(value)
    return None if value is None else positive_integer(name, value)


def not_negative(name: str, value: Any) -> float:
    if value is None or callable(value) or not 0 <= (number := float(value)) < math.inf:
        raise ValueError(f"Expected `{name}` to be a number of 0 or more, but got {value}.")
    return number


def fraction(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"Expected `{name}` from 0 to 1, but got {value}.")
    return value


def one_of(name: str, value: Choice, choices: Sequence[Choice]) -> Choice:
    if value not in choices:
        raise ValueError(f"Expected `{name}` to be one of {choices}, but got {value!r}.")
    return value
