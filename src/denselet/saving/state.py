"""What the two layouts of weights share: a plan of steps, checked before any is taken."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet.core.store import mismatch, read_numbered
from denselet.core.variable import Variable
from denselet.layers import Layer

Arrays = Sequence[NDArray[Any]]
Store = Mapping[str, NDArray[Any]]
Plan = list[Callable[[], None]]


def numbered(arrays: Arrays) -> Store:
    return {str(index): array for index, array in enumerate(arrays)}


def plan_layer(layer: Layer, weights: list[Variable], store: Store, skip_mismatch: bool) -> Plan:
    if problem := mismatch(layer.name, weights, store):
        _skip(problem, skip_mismatch)
        return []
    as_floats = {key: array.astype(np.float32) for key, array in store.items()}
    return [partial(read_numbered, layer.name, weights, as_floats)]


def plan_hook(part: Any, hook: str, argument: Any, skip_mismatch: bool = False) -> Plan:
    """The user's own code cannot be checked beforehand, so it is undone if it fails."""

    def call() -> None:
        try:
            with undone_on_error([part]):
                getattr(part, hook)(argument)
        except Exception as error:
            failure = f"{type(part).__name__}.{hook} raised {type(error).__name__}: {error}."
            _skip(f"{failure} Was the file saved with this version of the class?", skip_mismatch)

    return [call]


@contextmanager
def undone_on_error(parts: Sequence[Any]) -> Iterator[None]:
    """Put back the variables and the attributes of layers and optimizers, if the block fails."""
    attributes = [dict(vars(part)) for part in parts]
    variables = {variable: None for part in parts for variable in part.variables}
    values = {variable: variable.numpy() for variable in variables}
    try:
        yield
    except BaseException:
        for part, before in zip(parts, attributes, strict=True):
            vars(part).clear()
            vars(part).update(before)
        for variable, value in values.items():
            variable.assign(value)
        raise


def _skip(problem: str, skip_mismatch: bool) -> None:
    if not skip_mismatch:
        raise ValueError(problem)
    warnings.warn(f"{problem} It was skipped.", stacklevel=2)


def execute(plan: Plan) -> None:
    for step in plan:
        step()
