"""Turn tables, lists and arrays into numeric arrays, or say exactly what is wrong with them.

Frames and sparse matrices are recognised without importing the libraries they come from.
"""

import datetime
import numbers
import reprlib
import sys
from typing import Any

import numpy as np

_NUMERIC_KINDS = "biuf"
_FLOAT32_MAX = np.float64(np.finfo(np.float32).max)

# What a value that is no real number may be, and what to do about it.
_NOT_NUMBERS: list[tuple[tuple[type, ...], str, str]] = [
    (
        (str, bytes),
        "text",
        "Drop it, parse it with pandas.to_numeric, or encode it with pandas.get_dummies.",
    ),
    (
        (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64),
        "dates or times",
        "Drop them, or turn them into numbers such as the month or the days since a start.",
    ),
    (
        (complex, np.complexfloating),
        "complex numbers",
        "Pass the real and imaginary parts as separate columns.",
    ),
    (
        (list, tuple, np.ndarray),
        "nested sequences",
        "Give each number a column of its own, for example with numpy.stack.",
    ),
]


def to_array(value: Any, role: str) -> np.ndarray:
    """Return `value` as an array of booleans, integers or floats, with NaN for missing values.

    A numeric array is not copied. `role`, such as "x", names the data in error messages.
    """
    array = _from_frame(value, role) if _is_frame(value) else _from_array_like(value, role)
    if array.size == 0:
        raise ValueError(
            f"Expected {role} to hold data, but it is empty, with shape {array.shape}. "
            "Check the filter or split that produced it."
        )
    return array


def require_finite(array: np.ndarray, role: str, source: Any = None) -> None:
    """Raise at the first NaN, infinity or number beyond float32.

    `source` is what `array` was made from; a frame lends its column names to the message.
    """
    if array.dtype.kind != "f" or array.size == 0:
        return
    if array.min() >= -_FLOAT32_MAX and array.max() <= _FLOAT32_MAX:  # A NaN fails both.
        return
    first = np.argmin(np.abs(array) <= _FLOAT32_MAX)
    index = tuple(map(int, np.unravel_index(first, array.shape)))
    value, where = array[index], _location(index, source)
    if np.isnan(value):
        found, advice = "NaN", "Fill the missing values (fillna) or drop their rows (dropna)."
    elif np.isinf(value):
        found, advice = "infinity", "Look for a division by zero or a logarithm of zero."
    else:
        found, advice = f"{value!s}, which is too large for float32,", "Rescale the data."
    raise ValueError(f"Expected finite numbers in {role}, but found {found} at {where}. {advice}")


def _is_frame(value: Any) -> bool:
    return _is_from(value, "pandas", "DataFrame") or _is_from(value, "polars", "DataFrame")


def _is_from(value: Any, module: str, class_name: str) -> bool:
    """`isinstance`, without an import: a module that is not loaded has made no objects."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def _from_frame(frame: Any, role: str) -> np.ndarray:
    if 0 in frame.shape:
        return np.empty(frame.shape)
    if _is_from(frame, "polars", "DataFrame"):
        columns = [(column.name, column) for column in frame.get_columns()]
    else:
        # Mixed columns may come out as objects, which is cheap to find out only for a few rows.
        worth_trying = len(frame) < 100 or len(set(frame.dtypes)) == 1
        if worth_trying and (whole := np.asarray(frame.to_numpy())).dtype.kind in _NUMERIC_KINDS:
            return whole
        columns = list(frame.items())
    return np.column_stack(
        [_to_numbers(np.asarray(column), f"column {name!r} of {role}") for name, column in columns]
    )


def _from_array_like(value: Any, role: str) -> np.ndarray:
    if _is_from(value, "scipy.sparse", "sparray") or _is_from(value, "scipy.sparse", "spmatrix"):
        value = value.toarray()
    try:
        array = np.asarray(value)
    except ValueError as error:
        if not isinstance(value, list | tuple):
            raise
        raise ValueError(
            f"Expected the rows of {role} to have one shape, but {_odd_row(value)}. "
            "Pad or trim them to the same length."
        ) from error
    if array.ndim == 0:
        advice = " Put a single value in a list." if array.dtype.kind in _NUMERIC_KINDS else ""
        raise ValueError(
            f"Expected {role} as an array, a data frame or a list with an entry for each row, "
            f"but got {reprlib.repr(value)}.{advice}"
        )
    if array.dtype.kind in "SU":  # One word in a list makes NumPy turn all of it into text.
        array = np.asarray(value, dtype=object)
    array = _to_numbers(array, role, source=value)
    if _is_from(value, "numpy.ma", "MaskedArray") and value.mask.any():
        return np.where(value.mask, np.nan, array)
    return array


def _odd_row(rows: list[Any] | tuple[Any, ...]) -> str:
    for number, row in enumerate(rows):
        try:
            if np.shape(row) != np.shape(rows[0]):
                return f"row 0 has shape {np.shape(rows[0])} and row {number} has {np.shape(row)}"
        except ValueError:
            return f"row {number} is ragged itself"
    return "they differ"


def _to_numbers(array: np.ndarray, role: str, source: Any = None) -> np.ndarray:
    if array.dtype.kind in _NUMERIC_KINDS:
        return array
    # Types are checked before converting, or the text "1.5" would pass as a number.
    types = set(map(type, array.flat))
    missing = types & {type(None), type(getattr(sys.modules.get("pandas"), "NA", None))}
    if refused := {kind for kind in types - missing if not _is_real_number(kind)}:
        index, item = next((i, item) for i, item in np.ndenumerate(array) if type(item) in refused)
        found, advice = next(
            ((found, advice) for kinds, found, advice in _NOT_NUMBERS if isinstance(item, kinds)),
            (f"an object of type {type(item).__name__}", "Convert it to plain numbers first."),
        )
        raise ValueError(
            f"Expected numbers in {role}, but found {found} at {_location(index, source)}: "
            f"{reprlib.repr(item)}. {advice}"
        )
    values = (np.nan if type(item) in missing else item for item in array.flat)
    return np.fromiter(values, np.float64, array.size).reshape(array.shape)


def _is_real_number(kind: type) -> bool:
    """`numbers.Real` would leave out Decimal and NumPy's bool, and let in its timedelta."""
    is_number = issubclass(kind, numbers.Number | np.bool_)
    return is_number and not issubclass(kind, complex | np.complexfloating | np.timedelta64)


def _location(index: tuple[int, ...], source: Any) -> str:
    """Say where `index` is, by the column's name if `source` has one."""
    row, *rest = index
    if len(rest) > 1:
        return f"row {row}, position {tuple(rest)}"
    if rest and _is_frame(source):
        return f"row {row}, column {list(source.columns)[rest[0]]!r}"
    if name := _series_name(source):
        return f"row {row}, column {name!r}"
    return f"row {row}, column {rest[0]}" if rest else f"row {row}"


def _series_name(value: Any) -> Any:
    is_series = _is_from(value, "pandas", "Series") or _is_from(value, "polars", "Series")
    return value.name if is_series else None
