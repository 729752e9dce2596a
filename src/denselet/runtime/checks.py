"""Hold data to what a step demands of it: labels and category numbers in range."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet.core.tensor import Tensor
from denselet.core.trace import IndexCheck
from denselet.engine import graph
from denselet.engine.graph import Op
from denselet.runtime.batches import run_all
from denselet.runtime.step import Step

ROWS_AT_ONCE = 2**16


def require_in_range(step: Step, arrays: Sequence[NDArray[Any]]) -> None:
    """Raise at the first index out of range. The engine would only clamp it."""
    for check in filter(lambda check: None in check.indices.shape, step.checks):
        for start in range(0, len(arrays[0]), ROWS_AT_ONCE):
            indices = _indices(step, check, [a[start : start + ROWS_AT_ONCE] for a in arrays])
            if indices.min() <= -1 or not indices.max() < check.limit:
                row, *_ = index = np.argwhere(~((indices > -1) & (indices < check.limit)))[0]
                raise ValueError(
                    f"Expected {check.what} from 0 to {check.limit - 1}, but found "
                    f"{float(indices[tuple(index)]):g} at row {start + row}. {check.advice}"
                )


def _indices(step: Step, check: IndexCheck, arrays: list[NDArray[Any]]) -> NDArray[Any]:
    node = check.indices.node
    source = node.args[0] if node.op is Op.RESHAPE else node
    if source.op is Op.FEED:  # The usual case needs no compile.
        return arrays[step.ports.index(source.detail)]

    def formula(*inputs: Tensor) -> Tensor:
        swaps = {old.node: new.node for old, new in zip(step.inputs, inputs, strict=True)}
        return Tensor(graph.substitute(node, swaps), check.indices.shape)

    return run_all(Step(formula, step.shapes), arrays, batch_size=256)[0]
