"""From a model and the data it is given, to a traced step and the batches that it runs over."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from denselet import _hooks
from denselet._arguments import positive_integer
from denselet._warnings import warn
from denselet.core import nest, trace
from denselet.core.tensor import Tensor, as_tensor
from denselet.core.variable import Variable
from denselet.data.rows import Rows, checked, class_weights, one_each, row_weights
from denselet.data.streams import Blocks, Stream, unpack
from denselet.engine.gradients import gradients
from denselet.engine.memory import ceil_div
from denselet.layers.layer import Layer
from denselet.metrics.metric import Metric
from denselet.runtime.batches import ArrayBatches, Batches, run_all
from denselet.runtime.checks import require_in_range
from denselet.runtime.step import Step
from denselet.training import diagnosis
from denselet.training.streaming import BlockBatches, StreamBatches

if TYPE_CHECKING:
    from denselet.training.trainer import Trainer

Phase = Literal["train", "test", "predict"]
ClassWeight = Mapping[Any, float] | None


def rows_for(
    model: "Trainer", x: Any, y: Any = None, sample_weight: Any = None, role: str = ""
) -> Rows:
    """Convert and check data. `role` goes before "x" and "y" in error messages."""
    inputs = model._arrange_inputs(x, f"{role}x")
    shapes = {name: output.shape for name, output in outputs_for(model, inputs).items()}

    def convert(data: Any, role: str, how: Callable[[Any, str], Any]) -> list[Any]:
        if data is None:
            return [None] * len(shapes)
        parts = one_each(data, shapes, role, partial=True)
        return [None if value is None else how(value, name) for value, name in parts]

    if len(shapes) > 1 and hasattr(sample_weight, "shape"):
        sample_weight = [sample_weight] * len(shapes)
    weights = convert(sample_weight, f"{role}sample_weight", row_weights)
    return Rows(inputs, convert(y, f"{role}y", checked), weights)


def outputs_for(model: "Trainer", inputs: Any) -> dict[str, Tensor]:
    outputs = step_for(model, "predict", Rows(inputs, [], [])).outputs
    return dict(zip(model._name_outputs(outputs), nest.flatten(outputs), strict=True))


def weigh_classes(rows: Rows, class_weight: ClassWeight) -> Rows:
    if class_weight is None or not len(class_weight):
        return rows
    if len(rows.targets) > 1 or rows.targets[0] is None or rows.weights[0] is not None:
        raise ValueError(
            "`class_weight` needs one array of labels and no `sample_weight`. "
            "Fold it into `sample_weight` instead."
        )
    return Rows(rows.inputs, rows.targets, [class_weights(class_weight, rows.targets[0])])


def choose_batch_size(asked: int | None, steps: int | None, rows: Rows) -> int:
    if asked is not None:
        return positive_integer("batch_size", asked)
    return ceil_div(len(rows), steps) if steps else 32


def batches_for(
    model: "Trainer",
    phase: Phase,
    data: Rows | Stream | Blocks,
    batch_size: int | None,
    steps: int | None,
    shuffle: bool = False,
    class_weight: ClassWeight = None,
) -> Batches:
    def over(rows: Rows, steps: int | None = None, shuffle: bool = False) -> ArrayBatches:
        step, rows = _checked_step(model, phase, rows, class_weight)
        return ArrayBatches(step, rows.arrays, choose_batch_size(batch_size, steps, rows), shuffle)

    if isinstance(data, Rows):
        return over(data, steps, shuffle)
    if isinstance(data, Blocks):
        return BlockBatches(over(rows_for(model, *block)) for block in data.iterator)

    def run(batch: Any) -> None:
        run_batch(model, phase, rows_for(model, *unpack(batch, "each batch")), class_weight)

    return StreamBatches(data, run, shuffle)


def run_batch(model: "Trainer", phase: Phase, rows: Rows, class_weight: ClassWeight = None) -> None:
    step, rows = _checked_step(model, phase, rows, class_weight)
    run_all(step, rows.arrays, len(rows))


def step_for(model: "Trainer", phase: Phase, rows: Rows) -> Step:
    """Trace a step for data of these shapes, or find the one traced before."""
    trained = [] if phase == "predict" else model.trainable_weights
    key = phase, rows.structure, model.optimizer, *(weight.matrix for weight in trained)

    def formula(*tensors: Tensor) -> Any:
        inputs, targets, weights = rows.unpack(tensors)
        outputs = model(inputs)
        if phase == "predict":
            return outputs
        trace.current().penalties += [as_tensor(w.regularizer(w)) for w in trained if w.regularizer]
        objective, names = model._require_compiled(phase), model._name_outputs(outputs)
        loss = objective.measure(names, targets, nest.flatten(outputs), weights, _metrics_in(model))
        if phase == "train":
            _apply_gradients(model, loss, trained)
        return None

    if key not in model._steps:
        if phase != "predict":
            diagnosis.check_outputs(heads_for(model, rows))
        model._steps[key] = Step(formula, rows.shapes, training=phase == "train")
    step: Step = model._steps[key]
    return step


def _checked_step(
    model: "Trainer", phase: Phase, rows: Rows, class_weight: ClassWeight
) -> tuple[Step, Rows]:
    rows = weigh_classes(rows, class_weight)
    step = step_for(model, phase, rows)
    require_in_range(step, rows.arrays)
    if phase == "train" and not model._diagnosed:
        model._diagnosed = True
        diagnosis.warn_of_setup(heads_for(model, rows), model.metrics, step, rows)
    return step, rows


def heads_for(model: "Trainer", rows: Rows) -> list[diagnosis.OutputHead]:
    outputs = outputs_for(model, rows.inputs)
    losses = model._require_compiled("fit").losses(list(outputs))
    parts = zip(outputs.items(), losses, rows.targets, strict=True)
    return [
        diagnosis.OutputHead(name, output.shape, diagnosis.last_activation(model, i), loss, targets)
        for i, ((name, output), loss, targets) in enumerate(parts)
        if loss is not None and targets is not None
    ]


def _metrics_in(layer: Layer) -> list[Metric]:
    """Those that a layer, or any within it, keeps in its attributes."""
    _hooks.refuse(layer, _hooks.LISTING_METRICS)
    return layer._held(Metric) + [m for inner in layer._inner_layers for m in _metrics_in(inner)]


def _apply_gradients(model: "Trainer", loss: Tensor, weights: list[Variable]) -> None:
    if model.optimizer is None:
        raise ValueError("Training needs an optimizer. Pass one to `compile`.")
    if not weights:
        warn(
            f"{model.name} has no trainable weights, so it will not learn. Set `trainable = True`."
        )
    model.optimizer.build(weights)  # So that the slots lie in Keras's order, gradient or not.
    found = gradients(model.optimizer.scale_loss(loss).node, [weight.node for weight in weights])
    pairs = [(Tensor(g, w.shape), w) for g, w in zip(found, weights, strict=True) if g]
    if weights and not pairs:
        raise ValueError(
            "The loss has no gradient for any weight. It must depend on the predictions "
            "through more than rounding, argmax or comparisons."
        )
    model.optimizer.apply_gradients(pairs)
