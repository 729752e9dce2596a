"""Predict a few rows. Python's own time is all that counts here, so all is set up beforehand."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from denselet import ops
from denselet.core import nest, trace
from denselet.core.tensor import Tensor
from denselet.core.variable import Tally
from denselet.engine.program import Program, Runner
from denselet.runtime.step import ROWS_PER_PREDICTION, Step

if TYPE_CHECKING:
    from denselet.training.trainer import Trainer


class SmallBatchPredictor:
    """A compiled forward pass bound to tables of its own. It serves one thread at a time.

    Bad input is counted by the native code, which is quicker than NumPy looking for it.
    """

    def __init__(self, step: Step, capacity: int) -> None:
        faults, (x,) = Tally(), step.inputs
        with trace.recording() as counting:
            faults.add(ops.sum(x * 0))  # NaN, if any value is not finite.
            for indices, limit, *_ in step.checks:
                faults.add(ops.sum(~((indices > -1) & (indices < limit))))
        self.inputs = np.zeros((capacity, *x.shape[1:]), np.float32)
        (self.outputs,) = step.empty_results(capacity)
        self.faults = faults.total.storage.data
        self.runner = Runner(Program([*step.effects, *counting.effects], capacity))
        self.runner.bind(dict(zip(step.ports, (self.inputs, self.outputs), strict=True)))

    def __call__(self, x: NDArray[Any]) -> NDArray[np.float32] | None:
        """Return the outputs, or None for input that the usual way should explain."""
        rows = len(x)
        self.inputs[:rows] = x
        self.runner.run(0, rows, rows)
        if self.faults[0] != 0:
            self.faults[0] = 0.0  # type: ignore[call-overload]
            return None
        return self.outputs[:rows].copy()


def prepare_small_batches(model: "Trainer", x: Any, inputs: Any, step: Step) -> None:
    """On the second call with a few rows of one shape, expect that more will follow."""
    is_plain = type(x) is np.ndarray and [x.shape] == [a.shape for a in nest.flatten(inputs)]
    if is_plain and len(x) <= ROWS_PER_PREDICTION and isinstance(step.outputs, Tensor):
        key = x.shape, x.dtype
        if key in model._steps and not model._steps[key] and step.is_row_independent:
            capacity = 1 if len(x) == 1 else ROWS_PER_PREDICTION
            model._steps[key].append(SmallBatchPredictor(step, capacity))
        model._steps.setdefault(key, [])
