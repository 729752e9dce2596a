"""Trace each kind of model into a `Formula`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from denselet import ops
from denselet.core import nest, trace
from denselet.core.tensor import Dims, Tensor
from denselet.engine.graph import Node, Op
from denselet.export.formula import Formula, NamedTensor, freeze_graph, why_not_exportable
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
    return replace(formula, inputs=[tensor._replace(dtype=dtype) for tensor, dtype in typed])


def of_table(model: "TableModel") -> Formula:
    from denselet.table.encoding.precision import LARGEST

    names: list[str] = []

    def predict(x: Tensor) -> list[Tensor]:
        # Not `clip`: NaN must stay, and runtimes differ on the larger of NaN and a number.
        x = ops.where(x > LARGEST, LARGEST, ops.where(x < -LARGEST, -LARGEST, x))
        outputs = model.head.export_outputs(model.formula(model.encoder.without_marks(x)))
        names[:] = outputs
        return list(outputs.values())

    formula = _traced(
        predict, {"raw": (None, model.encoder.width)}, lambda _: names, model.networks
    )
    return replace(formula, encoder=model.encoder, labels=model.head.summary().get("classes", []))


def _traced(
    predict: Callable[..., Any],
    shapes: dict[str, Dims],
    name_outputs: Callable[[Any], list[str]],
    networks: Sequence[Model],
) -> Formula:
    step = Step(predict, list(shapes.values()))
    if reason := why_not_exportable(_prediction_effects(step.effects)):
        culprit = _culprit(predict, list(shapes.values()), networks)
        raise ValueError(
            f"Cannot export {culprit}, as it {reason} when predicting. An export is a fixed "
            "function of one row: do that only while `training`, or leave it out."
        )
    feeds = {port: port.feed() for port in step.ports[: len(shapes)]}
    rows = freeze_graph([effect.args[0] for effect in step.effects if effect.op is Op.OUTPUT])
    named = zip(name_outputs(step.outputs), nest.flatten(step.outputs), strict=True)
    results = [(name, result.shape) for name, result in named if result is not None]
    outputs = [NamedTensor(*result, node) for result, node in zip(results, rows, strict=True)]
    weight_names = {w.matrix: w.path for network in networks for w in network.weights}
    formula = Formula([], outputs, weight_names)
    feeds |= {node.detail: node for node in formula.nodes if node.op is Op.FEED}
    inputs = zip(shapes.items(), feeds.values(), strict=True)
    return replace(formula, inputs=[NamedTensor(*given, node) for given, node in inputs])


def _prediction_effects(effects: Iterable[Node]) -> list[Node]:
    """The effects that predictions depend on, unlike a metric's running total."""
    return [effect for effect in effects if effect.op in (Op.OUTPUT, Op.ASSIGN)]


def _culprit(predict: Callable[..., Any], shapes: list[Dims], networks: Sequence[Model]) -> str:
    """Trace again, to name the layer at fault."""
    with observer.installed(finder := _FaultFinder()):
        Step(predict, shapes)
    culprit = finder.culprit or networks[0]
    return f"the {'model' if culprit in networks else 'layer'} {culprit.name!r}"


class _FaultFinder(observer.Observer):
    """Finds the innermost layer whose inputs can be exported and whose outputs cannot."""

    culprit: Layer | None = None

    def trace(self, layer: Layer, /, *args: Any, **kwargs: Any) -> Any:
        was_clear = self.culprit is None and not _has_fault([args, kwargs])
        outputs = super().trace(layer, *args, **kwargs)
        if was_clear and self.culprit is None and _has_fault(outputs):
            self.culprit = layer
        return outputs


def _has_fault(values: Any) -> bool:
    nodes = [x.node for x in nest.flatten(values) if isinstance(x, Tensor)]
    return bool(why_not_exportable([*nodes, *_prediction_effects(trace.current().effects)]))
