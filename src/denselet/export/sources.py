"""Trace each kind of model into a `Formula`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from denselet import ops
from denselet.core import nest, trace
from denselet.core.tensor import Dims, Tensor
from denselet.engine.graph import Node, Op
from denselet.export.formula import End, Formula, distil, obstacle
from denselet.layers import InputLayer, Layer, observer
from denselet.models import Model
from denselet.models.wiring import names_of
from denselet.runtime.step import Step, placeholders

if TYPE_CHECKING:
    from denselet.table.model import TableModel


def of_network(model: Model) -> Formula:
    if model._wiring:
        given, names = model.input, model.input_names
        sources = (tensor.call.operation for tensor in model.inputs)
        dtypes = [s.dtype if isinstance(s, InputLayer) else "float32" for s in sources]
    elif model._first_input_shape:
        given = placeholders(model._first_input_shape)
        names = [name.replace("output", "input") for name in names_of(nest.flatten(given))]
        names = sorted(given) if isinstance(given, dict) else names
        dtypes = ["float32"] * len(names)
    else:
        raise ValueError(
            f"Cannot export {model.name!r} before the shape of its input is known. Give it an "
            "`Input`, or call it on some data first."
        )
    shapes = [tensor.shape for tensor in nest.flatten(given)]
    formula = _traced(
        lambda *inputs: model(nest.pack_like(given, inputs)),
        dict(zip(names, shapes, strict=True)),
        model._name_outputs,
        [model],
    )
    typed = zip(formula.inputs, dtypes, strict=True)
    return replace(formula, inputs=[end._replace(dtype=dtype) for end, dtype in typed])


def of_table(model: "TableModel") -> Formula:
    from denselet.table.heads import Numbers
    from denselet.table.precision import LARGEST

    head = model.head
    if isinstance(head, Numbers) and head.scale and not 1e-36 < head.scale < 1e36:
        raise ValueError("An export gives float32, which cannot hold this target. Rescale it.")

    def predict(raw: Tensor) -> list[Tensor]:
        # Not `clip`: a gap must stay NaN, and runtimes differ on the larger of NaN and a number.
        raw = ops.where(raw > LARGEST, LARGEST, ops.where(raw < -LARGEST, -LARGEST, raw))
        scores = model.formula(model.encoder.without_marks(raw))
        if isinstance(head, Numbers):
            return [head.decode(scores, ops.maximum)[:, 0]]
        if len(head.labels) == 2:
            return [scores, scores[:, 1] > head.threshold]
        return [scores, ops.argmax(scores, axis=1)]

    labels = [] if isinstance(head, Numbers) else head.labels
    names = ["probabilities", "label"] if labels else ["prediction"]
    shape = None, model.encoder.width
    formula = _traced(predict, {"raw": shape}, lambda _: names, model.networks)
    return replace(formula, encoder=model.encoder, labels=labels)


def _traced(
    predict: Callable[..., Any],
    shapes: dict[str, Dims],
    name_outputs: Callable[[Any], list[str]],
    networks: Sequence[Model],
) -> Formula:
    step = Step(predict, list(shapes.values()))
    if reason := obstacle(_lasting(step.effects)):
        culprit = _culprit(predict, list(shapes.values()), networks)
        raise ValueError(
            f"Cannot export {culprit}, as it {reason} when predicting. An export is a fixed "
            "function of one row: do that only while `training`, or leave it out."
        )
    feeds = {port: port.feed() for port in step.ports[: len(shapes)]}
    rows = distil([effect.args[0] for effect in step.effects if effect.op is Op.OUTPUT])
    named = zip(name_outputs(step.outputs), nest.flatten(step.outputs), strict=True)
    results = [(name, result.shape) for name, result in named if result is not None]
    outputs = [End(*result, node) for result, node in zip(results, rows, strict=True)]
    weight_names = {w.matrix: w.path for network in networks for w in network.weights}
    formula = Formula([], outputs, weight_names)
    feeds |= {node.detail: node for node in formula.nodes if node.op is Op.FEED}
    inputs = zip(shapes.items(), feeds.values(), strict=True)
    return replace(formula, inputs=[End(*given, node) for given, node in inputs])


def _lasting(effects: Iterable[Node]) -> list[Node]:
    """The effects that predictions depend on, unlike a metric's running total."""
    return [effect for effect in effects if effect.op in (Op.OUTPUT, Op.ASSIGN)]


def _culprit(predict: Callable[..., Any], shapes: list[Dims], networks: Sequence[Model]) -> str:
    """Trace again, to name the layer at fault."""
    with observer.installed(witness := _Witness()):
        Step(predict, shapes)
    culprit = witness.culprit or networks[0]
    return f"the {'model' if culprit in networks else 'layer'} {culprit.name!r}"


class _Witness(observer.Observer):
    """Notes the innermost layer that an obstacle first comes out of."""

    culprit: Layer | None = None

    def trace(self, layer: Layer, /, *args: Any, **kwargs: Any) -> Any:
        was_clear = self.culprit is None and not _obstacle_to([args, kwargs])
        outputs = super().trace(layer, *args, **kwargs)
        if was_clear and self.culprit is None and _obstacle_to(outputs):
            self.culprit = layer
        return outputs


def _obstacle_to(values: Any) -> str | None:
    nodes = [x.node for x in nest.flatten(values) if isinstance(x, Tensor)]
    return obstacle([*nodes, *_lasting(trace.current().effects)])
