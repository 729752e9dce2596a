"""Call a layer or a model on real data, at once."""

from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np

from denselet._hooks import is_builtin
from denselet.core import nest, trace
from denselet.core.tensor import Result, Tensor
from denselet.core.variable import Variable
from denselet.data.arrays import to_array
from denselet.data.rows import as_inputs
from denselet.layers.layer import Layer
from denselet.runtime.batches import run_all
from denselet.runtime.checks import require_in_range
from denselet.runtime.step import ROWS_PER_PREDICTION, Step, UnbatchedOutput

# So that calling a model in a loop traces it once.
_last_steps: WeakKeyDictionary[Layer, tuple[Any, Step]] = WeakKeyDictionary()


def call_now(layer: Layer, inputs: Any, *args: Any, **kwargs: Any) -> Any:
    """Treat all the rows as one batch."""
    role = f"the input of {layer.name}"

    def convert(value: Any) -> Any:
        return as_inputs(value, lambda part: to_array(part, role))

    wired = layer._wiring is not None
    first = layer._arrange_inputs(inputs, "x") if wired else convert(inputs)
    rest = nest.map_leaves(lambda x: convert(x) if getattr(x, "ndim", 0) else x, (args, kwargs))
    given = nest.flatten((first, rest))
    arrays = [leaf for leaf in given if isinstance(leaf, np.ndarray)]
    if len({len(array) for array in arrays}) > 1:
        raise ValueError(f"Expected equal rows in {role}, but got {[a.shape for a in arrays]}.")

    def formula(*tensors: Tensor) -> Any:
        fed = iter(tensors)
        leaves = (next(fed) if isinstance(leaf, np.ndarray) else leaf for leaf in given)
        inputs, (args, kwargs) = nest.pack_like((first, rest), leaves)
        outputs = layer(inputs, *args, **kwargs)
        penalties = trace.current().penalties
        layer._last_penalties = [Variable(0.0, "penalty", trainable=False) for _ in penalties]
        for kept, penalty in zip(layer._last_penalties, penalties, strict=True):
            kept.assign(penalty)
        return nest.map_leaves(_keep_if_unbatched, outputs)

    shapes = [(None, *array.shape[1:]) for array in arrays]
    plain = wired and not args and kwargs.keys() <= {"training"}
    marks = _fingerprint(layer) if plain and is_builtin(layer) else None
    known, step = _last_steps.get(layer, (None, None)) if marks else (None, None)
    if not step or known != (marks, kwargs):
        step = Step(formula, shapes)
        if marks:
            _last_steps[layer] = (marks, kwargs), step
    require_in_range(step, arrays)
    rows = ROWS_PER_PREDICTION if step.is_row_independent else len(arrays[0])
    results = iter(run_all(step, arrays, rows))

    def result(output: Any) -> Result | None:
        if output is None:
            return None
        values = output.variable.numpy() if isinstance(output, UnbatchedOutput) else next(results)
        return np.asarray(values).view(Result)

    return nest.map_leaves(result, step.outputs)


def _keep_if_unbatched(output: Any) -> Any:
    if not isinstance(output, Tensor) or None in output.shape:
        return output
    variable = Variable(np.zeros(np.array(output.shape, int)), "output", trainable=False)
    variable.assign(output)
    return UnbatchedOutput(variable)


def _fingerprint(layer: Layer) -> list[Any] | None:
    """All that a model's trace depends on, or None if it runs a user's code, which may vary."""
    marks: list[Any] = [layer.trainable]
    for inner in layer._inner_layers:
        settings = [value for name, value in vars(inner).items() if not name.startswith("_")]
        code = [type(inner), *filter(callable, settings)]
        inside = _fingerprint(inner)
        if not inside or not all(map(is_builtin, code)):
            return None
        values = [id(x) if isinstance(x, Tensor) else repr(x) for x in settings]
        marks += [ref(inner), values, inside]
    return marks
