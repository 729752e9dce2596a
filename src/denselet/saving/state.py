"""What the two layouts of weights share: a plan of assignments, checked before any is made."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet.core.variable import Variable
from denselet.layers import Layer

Arrays = Sequence[NDArray[Any]]
Plan = list[tuple[Any, NDArray[Any]]]


def fits(variables: Sequence[Any], arrays: Arrays) -> bool:
    return [variable.shape for variable in variables] == [array.shape for array in arrays]


def plan_layer(layer: Layer, weights: list[Variable], arrays: Arrays, skip_mismatch: bool) -> Plan:
    if fits(weights, arrays):
        return [(w, array.astype(np.float32)) for w, array in zip(weights, arrays, strict=True)]
    problem = (
        f"{layer.name} expected weights of shapes {[weight.shape for weight in weights]}, "
        f"but the file has {[array.shape for array in arrays]}."
    )
    if not skip_mismatch:
        raise ValueError(problem)
    warnings.warn(f"{problem} It was skipped.", stacklevel=2)
    return []


def plan_optimizer(variables: Sequence[Any], arrays: Arrays) -> Plan:
    if fits(variables, arrays):
        return list(zip(variables, arrays, strict=True))
    has_slots = any(variable.shape for variable in variables)  # If not, it is new, and stays so.
    if has_slots and any(array.ndim for array in arrays):
        warnings.warn(
            f"The optimizer starts afresh: its {len(variables)} variables do not match the "
            f"{len(arrays)} in the file. To resume training exactly, use `save` and `load_model`, "
            "and call `compile` after changing `trainable`.",
            stacklevel=2,
        )
    return []


def carry_out(plan: Plan) -> None:
    for variable, array in plan:
        variable.assign(array)
