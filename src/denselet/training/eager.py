"""Call a layer or a model on real data, at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet.core import nest
from denselet.core.tensor import Tensor
from denselet.data.arrays import to_array
from denselet.data.rows import as_inputs
from denselet.layers.layer import Layer
from denselet.training.batches import run_all
from denselet.training.checks import require_in_range
from denselet.training.step import ROWS_PER_PREDICTION, Step


class Result(np.ndarray[Any, np.dtype[np.float32]]):
    """An array that also answers to `.numpy()`, as scripts expect of a tensor."""

    def numpy(self) -> NDArray[np.float32]:
        return np.asarray(self)


def call_now(layer: Layer, inputs: Any, *args: Any, **kwargs: Any) -> Any:
    """Treat all the rows as one batch."""
    arrays = as_inputs(inputs, lambda value: to_array(value, f"the input of {layer.name}"))
    flat = nest.flatten(arrays)

    def formula(*tensors: Tensor) -> Any:
        return layer(nest.pack_like(arrays, tensors), *args, **kwargs)

    step = Step(formula, [(None, *array.shape[1:]) for array in flat])
    require_in_range(step, flat)
    results = run_all(step, flat, ROWS_PER_PREDICTION if step.treats_rows_alone else len(flat[0]))
    return nest.pack_like(step.outputs, (result.view(Result) for result in results))
