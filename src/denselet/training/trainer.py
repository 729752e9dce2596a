"""`compile`, `fit`, `evaluate` and `predict`."""

from collections.abc import Callable, Collection, Hashable, Mapping
from contextlib import ExitStack, closing
from typing import Any

from denselet import optimizers
from denselet.callbacks import CallbackList, History
from denselet.core import nest
from denselet.core.tensor import Dims, Tensor
from denselet.core.variable import Variable
from denselet.data.rows import Rows, checked, class_weights, one_each, row_weights
from denselet.engine.gradients import gradients
from denselet.engine.memory import ceil_div
from denselet.layers.layer import Layer, positive_integer
from denselet.metrics.metric import Metric
from denselet.training.batches import ArrayBatches
from denselet.training.checks import require_in_range
from denselet.training.objective import Objective
from denselet.training.passes import Logs, Pass
from denselet.training.step import ROWS_PER_PREDICTION, Step


class Trainer(Layer):
    """The half of `Model` that meets data. The other half knows how the layers are wired."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.optimizer: optimizers.Optimizer | None = None
        self.history: History | None = None
        self.stop_training = self.stop_evaluating = self.stop_predicting = False
        self._objective: Objective | None = None
        self._steps: dict[Hashable, Step] = {}

    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        loss_weights: Any = None,
        metrics: Any = None,
        weighted_metrics: Any = None,
        run_eagerly: bool = False,
        steps_per_execution: int = 1,
        jit_compile: bool | str = "auto",
    ) -> None:
        """Choose what to minimise, how, and what to report.

        The last three arguments tell Keras how to run. They change no result, and do nothing here.
        """
        objective = Objective(loss, loss_weights, metrics, weighted_metrics)
        self.optimizer = None if optimizer is None else optimizers.get(optimizer)
        self._objective = objective
        self._forget_steps()

    @property
    def compiled(self) -> bool:
        return self._objective is not None

    @property
    def loss(self) -> Any:
        return self._objective and self._objective.loss

    @property
    def metrics(self) -> list[Metric]:
        return self._objective.metrics if self._objective else []

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: int | str = "auto",
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool = True,
        class_weight: Mapping[Any, float] | None = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: int | Collection[int] = 1,
    ) -> History:
        """Train from `initial_epoch` up to `epochs`. All data is checked before the first step."""
        objective = self._require_compiled("fit")
        validates_after = _validation_rule(validation_freq)
        rows, held_out = self._rows(x, y, sample_weight), None
        if validation_data is not None:
            held_out = self._rows(*_unpack(validation_data), role="validation ")
        elif validation_split:
            rows, held_out = rows.split(validation_split)
        if class_weight:
            rows = _weigh_classes(rows, class_weight)

        with ExitStack() as stack:
            size = _batch_size(batch_size, steps_per_epoch, rows)
            batches = stack.enter_context(
                closing(self._batches("train", rows, size, bool(shuffle)))
            )
            steps = steps_per_epoch or batches.count
            events = stack.enter_context(CallbackList(callbacks, self, verbose, epochs, steps))
            train = Pass(
                "train",
                batches,
                steps_per_epoch,
                events,
                objective.logs,
                lambda: self.stop_training,
            )
            if held_out:
                size = _batch_size(validation_batch_size or batch_size, validation_steps, held_out)
                tests = stack.enter_context(closing(self._batches("test", held_out, size)))
                validate = self._evaluation(tests, validation_steps, events)

            self.stop_training, logs = False, {}
            events.on_train_begin()
            for epoch in range(initial_epoch, epochs):
                objective.reset()
                events.on_epoch_begin(epoch)
                train.run()
                logs = objective.logs()
                if held_out and validates_after(epoch + 1):
                    logs |= {f"val_{name}": value for name, value in validate().items()}
                events.on_epoch_end(epoch, logs)
                if self.stop_training:
                    break
            events.on_train_end(logs)
        return events.history

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        sample_weight: Any = None,
        steps: int | None = None,
        callbacks: Any = None,
        return_dict: bool = False,
    ) -> Any:
        """Return the loss or, if there are metrics, a list of the loss and the metrics."""
        self._require_compiled("evaluate")
        rows = self._rows(x, y, sample_weight)
        with (
            closing(self._batches("test", rows, _batch_size(batch_size, steps, rows))) as batches,
            CallbackList(callbacks, self, verbose, None, steps or batches.count) as events,
        ):
            logs = self._evaluation(batches, steps, events)()
        return logs if return_dict else list(logs.values()) if len(logs) > 1 else logs["loss"]

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        steps: int | None = None,
        callbacks: Any = None,
    ) -> Any:
        """Return the outputs for `x`, as float32 arrays."""
        rows = Rows(self._arrange_inputs(x, "x"), [], [])
        size = _batch_size(batch_size, steps, rows)
        rows = rows[: steps * size] if steps else rows
        step = self._step("predict", rows)
        require_in_range(step, rows.arrays)
        results = step.empty_results(len(rows))
        if step.treats_rows_alone and not callbacks:
            size = ROWS_PER_PREDICTION

        def latest() -> Logs:
            start = (batches.cursor - 1) // size * size
            parts = (result[start : batches.cursor] for result in results)
            return {"outputs": nest.pack_like(step.outputs, parts)} if callbacks else {}

        with (
            closing(ArrayBatches(step, [*rows.arrays, *results], size)) as batches,
            CallbackList(callbacks, self, verbose, None, batches.count) as events,
        ):
            self.stop_predicting = False
            events.on_predict_begin()
            Pass("predict", batches, None, events, latest, lambda: self.stop_predicting).run()
            events.on_predict_end()
        return nest.pack_like(step.outputs, (result[: batches.cursor] for result in results))

    def _arrange_inputs(self, x: Any, role: str) -> Any:
        """Convert `x` to checked arrays, in the structure that `call` takes."""
        raise NotImplementedError

    def _name_outputs(self, outputs: Any) -> list[str]:
        raise NotImplementedError

    def _forget_steps(self) -> None:
        self._steps = {}

    def _require_compiled(self, method: str) -> Objective:
        if self._objective is None:
            raise ValueError(f"Call `compile` before `{method}`, to choose a loss.")
        return self._objective

    def _rows(self, x: Any, y: Any = None, sample_weight: Any = None, role: str = "") -> Rows:
        rows = Rows(self._arrange_inputs(x, f"{role}x"), [], [])
        outputs = self._step("predict", rows).outputs
        names = self._name_outputs(outputs)
        shapes: dict[str, Dims] = {
            n: o.shape for n, o in zip(names, nest.flatten(outputs), strict=True)
        }

        def convert(data: Any, role: str, how: Callable[[Any, str], Any]) -> list[Any]:
            if data is None:
                return [None] * len(names)
            parts = one_each(data, shapes, role, partial=True)
            return [None if value is None else how(value, name) for value, name in parts]

        if len(names) > 1 and hasattr(sample_weight, "shape"):
            sample_weight = [sample_weight] * len(names)
        weights = convert(sample_weight, f"{role}sample_weight", row_weights)
        return Rows(rows.inputs, convert(y, f"{role}y", checked), weights)

    def _batches(
        self, phase: str, rows: Rows, batch_size: int, shuffle: bool = False
    ) -> ArrayBatches:
        step = self._step(phase, rows)
        require_in_range(step, rows.arrays)
        return ArrayBatches(step, rows.arrays, batch_size, shuffle)

    def _evaluation(
        self, batches: ArrayBatches, steps: int | None, events: CallbackList
    ) -> Callable[[], Logs]:
        objective = self._require_compiled("evaluate")
        test = Pass("test", batches, steps, events, objective.logs, lambda: self.stop_evaluating)

        def evaluate() -> Logs:
            self.stop_evaluating = False
            objective.reset()
            batches.restart()
            events.on_test_begin()
            test.run()
            events.on_test_end(logs := objective.logs())
            return logs

        return evaluate

    def _step(self, phase: str, rows: Rows) -> Step:
        """Trace a step for data of these shapes, or find the one traced before."""
        trained = self.trainable_weights if phase == "train" else []
        key = phase, repr(rows.unpack(rows.shapes)), self.optimizer, *(w.matrix for w in trained)

        def formula(*tensors: Tensor) -> Any:
            inputs, targets, weights = rows.unpack(tensors)
            outputs = self(inputs)
            if phase == "predict":
                return outputs
            names, objective = self._name_outputs(outputs), self._require_compiled(phase)
            loss = objective.measure(names, targets, nest.flatten(outputs), weights)
            if phase == "train":
                self._descend(loss, trained)
            return None

        if key not in self._steps:
            self._steps[key] = Step(formula, rows.shapes, training=phase == "train")
        return self._steps[key]

    def _descend(self, loss: Tensor, weights: list[Variable]) -> None:
        if self.optimizer is None:
            raise ValueError("Training needs an optimizer. Pass one to `compile`.")
        found = gradients(loss.node, [weight.node for weight in weights])
        pairs = [(Tensor(g, w.shape), w) for g, w in zip(found, weights, strict=True) if g]
        if weights and not pairs:
            raise ValueError(
                "The loss has no gradient for any weight. It must depend on the predictions "
                "through more than rounding, argmax or comparisons."
            )
        self.optimizer.apply_gradients(pairs)


def _batch_size(asked: int | None, steps: int | None, rows: Rows) -> int:
    if steps is not None:
        positive_integer("steps", steps)
    if asked is not None:
        return positive_integer("batch_size", asked)
    return ceil_div(len(rows), steps) if steps else 32


def _unpack(data: Any) -> tuple[Any, Any, Any]:
    if not isinstance(data, list | tuple) or not 1 <= len(data) <= 3:
        raise ValueError(
            "Expected `validation_data` as (x, y) or (x, y, sample_weight), "
            f"but got a {type(data).__name__}."
        )
    x, y, sample_weight = [*data, None, None][:3]
    return x, y, sample_weight


def _validation_rule(frequency: int | Collection[int]) -> Callable[[int], bool]:
    if isinstance(frequency, Collection):
        return frequency.__contains__
    period = positive_integer("validation_freq", frequency)
    return lambda epoch: epoch % period == 0


def _weigh_classes(rows: Rows, class_weight: Mapping[Any, float]) -> Rows:
    if len(rows.targets) > 1 or rows.targets[0] is None or rows.weights[0] is not None:
        raise ValueError(
            "`class_weight` needs one array of labels and no `sample_weight`. "
            "Fold it into `sample_weight` instead."
        )
    return Rows(rows.inputs, rows.targets, [class_weights(class_weight, rows.targets[0])])
