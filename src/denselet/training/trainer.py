"""`compile`, `fit`, `evaluate` and `predict`."""

import math
import sys
from collections.abc import Callable, Collection, Hashable
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from denselet import _hooks, optimizers
from denselet._arguments import positive_integer, step_count
from denselet.callbacks import CallbackList, History
from denselet.callbacks.callback import Logs
from denselet.compat.spellings import accepts_old_arguments
from denselet.data.rows import Rows
from denselet.data.streams import Blocks, Stream, is_stream, unpack
from denselet.layers.layer import Layer
from denselet.metrics.metric import Metric
from denselet.runtime.batches import Batches
from denselet.training.diagnosis import warn_of_sorted_classes
from denselet.training.objective import Objective
from denselet.training.passes import Pass
from denselet.training.phases import ClassWeight, batches_for, heads_for, rows_for, run_batch
from denselet.training.prediction import predict_arrays, predict_stream
from denselet.training.rollback import NonFiniteRollback


class Trainer(Layer):
    """The half of `Model` that meets data. The other half knows how the layers are wired."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.optimizer: optimizers.Optimizer | None = None
        self.history: History | None = None
        self.stop_training = self.stop_evaluating = self.stop_predicting = False
        self._objective: Objective | None = None
        self._diagnosed = False  # Warnings about the setup come once for each `compile`.
        self._steps: dict[Hashable, Any] = {}  # Traced steps and idle predictors, by shape.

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

        With several outputs, the loss and metric arguments also take a list or a dict by output.
        The last three arguments tell Keras how to run, and do nothing here.

        Args:
            optimizer (str or Optimizer, default "rmsprop"): None allows only `evaluate`.
            loss (str, Loss or function of `y_true` and `y_pred`, default None): What to minimise.
            loss_weights (list or dict of float, default None): The factor on each output's loss.
            metrics (list of str, Metric or function, default None): What to report.
            weighted_metrics (list, default None): Metrics that use the rows' weights.
        """
        objective = Objective(loss, loss_weights, metrics, weighted_metrics)
        self.optimizer = None if optimizer is None else optimizers.get(optimizer)
        self._objective, self._diagnosed = objective, False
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

    @property
    def metrics_names(self) -> list[str]:
        """The names of what `evaluate` returns, in order."""
        return list(self._objective.logs()) if self._objective else []

    def get_metrics_result(self) -> Logs:
        """The loss and the metrics, over the batches since they were last reset."""
        return self._require_compiled("get_metrics_result").logs()

    def reset_metrics(self) -> None:
        self._require_compiled("reset_metrics").reset()

    @accepts_old_arguments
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
        class_weight: ClassWeight = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: int | Collection[int] = 1,
    ) -> History:
        """Train, and return the history. Arrays are checked in full before the first step.

        Args:
            x (array or frame of shape (rows, ...)): The inputs, in a list or a dict if several. Or
                a generator or `PyDataset` of `(x, y)` or `(x, y, sample_weight)` batches.
            y (array of shape (rows, ...), default None): The targets, likewise.
            batch_size (int, default None): Rows in a step. None is 32, or fills `steps_per_epoch`.
            epochs (int, default 1), initial_epoch (int, default 0): Where to stop and to start.
            verbose (0, 1, 2 or "auto", default "auto"): Silence, a bar, or a line for each epoch.
            callbacks (list of Callback, default None): Called in this order.
            validation_split (float, default 0.0): The fraction of rows held out, from the end.
            validation_data (tuple, generator or PyDataset, default None): Overrides the split.
            shuffle (bool, default True): Reorder the rows, or a dataset's batches, every epoch.
            class_weight (dict of int to float, default None): A class that is not listed weighs 1.
            sample_weight (array of shape (rows,), default None): The factor on each row's loss.
            steps_per_epoch, validation_steps (int, default None): Batches to run. None is all.
            validation_batch_size (int, default None): None is `batch_size`.
            validation_freq (int or list of int, default 1): Every n-th epoch, or those listed.
        """
        objective = self._require_compiled("fit")
        if not isinstance(epochs, int | np.integer) or epochs < 0:
            raise ValueError(f"Expected `epochs` to be a whole number, but got {epochs!r}.")
        steps_per_epoch = step_count("steps_per_epoch", steps_per_epoch)
        validation_steps = step_count("validation_steps", validation_steps)
        validates_after = _validation_rule(validation_freq)
        data, held_out = self._data(x, y, sample_weight), None
        if is_stream(validation_data):
            held_out = validation_data
        elif validation_data is not None:
            held_out = rows_for(self, *unpack(validation_data, "`validation_data`"), "validation ")
        elif validation_split:
            data, held_out = self._split(data, validation_split)

        def interrupted() -> bool:
            return self.stop_training or not math.isfinite(objective.tracker.total.item())

        with ExitStack() as stack:
            batches = batches_for(
                self, "train", data, batch_size, steps_per_epoch, bool(shuffle), class_weight
            )
            stack.callback(batches.close)
            steps = steps_per_epoch or batches.count
            events = stack.enter_context(CallbackList(callbacks, self, verbose, epochs, steps))
            train = Pass("train", batches, steps_per_epoch, events, objective.logs, interrupted)
            if held_out is not None:
                _hooks.refuse(self, _hooks.VALIDATING)
                size = validation_batch_size or batch_size
                tests = batches_for(self, "test", held_out, size, validation_steps)
                stack.callback(tests.close)
                validate = self._evaluation(tests, validation_steps, events)

            rollback = NonFiniteRollback(self)
            self.stop_training = False
            logs: Logs = {}
            events.on_train_begin()
            for epoch in range(initial_epoch, epochs):
                objective.reset()
                events.on_epoch_begin(epoch)
                rollback.snapshot()
                if not train.run():
                    break
                logs = objective.logs()
                is_last = epoch + 1 == epochs  # No later loss would show what its last step did.
                if not math.isfinite(logs["loss"]) or (
                    is_last and not rollback.weights_are_finite()
                ):
                    rollback.restore(epoch, data)
                if held_out is not None and validates_after(epoch + 1):
                    logs.update({f"val_{name}": value for name, value in validate().items()})
                events.on_epoch_end(epoch, logs)
                if self.stop_training:
                    break
            if logs and self.optimizer:
                self.optimizer.finalize_variable_values(self.trainable_weights)
            events.on_train_end(logs)
        return events.history

    @accepts_old_arguments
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
        """Return the loss or, if there are metrics, a list of the loss and the metrics.

        The arguments are those of `fit`, and:
            steps (int, default None): Batches to run. None is all.
            return_dict (bool, default False): Return the results by name.
        """
        self._require_compiled("evaluate")
        data, steps = self._data(x, y, sample_weight), step_count("steps", steps)
        with (
            closing(batches_for(self, "test", data, batch_size, steps)) as batches,
            CallbackList(callbacks, self, verbose, None, steps or batches.count) as events,
        ):
            return _scores(self._evaluation(batches, steps, events)(), return_dict)

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        steps: int | None = None,
        callbacks: Any = None,
        **older_arguments: Any,
    ) -> Any:
        """Return a float32 array of shape (rows, ...) for each output. Arguments: `evaluate`."""
        if type(x) is np.ndarray and not (verbose or steps or callbacks or older_arguments):
            try:
                idle = self._steps[x.shape, x.dtype]
                predictor = idle.pop()
            except LookupError:
                pass  # There is no predictor yet, or another thread has it.
            else:
                outputs = predictor(x)
                idle.append(predictor)
                if outputs is not None:
                    return outputs
        return self._predict(x, batch_size, verbose, steps, callbacks, **older_arguments)

    @accepts_old_arguments  # On `predict` itself, it would add a fifth to the time for one row.
    def _predict(
        self, x: Any, batch_size: int | None, verbose: int | str, steps: int | None, callbacks: Any
    ) -> Any:
        self.stop_predicting, steps = False, step_count("steps", steps)
        if is_stream(x):
            return predict_stream(self, x, steps, callbacks, verbose)
        return predict_arrays(self, x, batch_size, steps, callbacks, verbose)

    def train_on_batch(
        self,
        x: Any,
        y: Any = None,
        sample_weight: Any = None,
        class_weight: ClassWeight = None,
        return_dict: bool = False,
    ) -> Any:
        """Take one step on all of `x`, and return what `evaluate` would have before it."""
        objective = self._require_compiled("train_on_batch")
        objective.reset()
        run_batch(self, "train", rows_for(self, x, y, sample_weight), class_weight)
        return _scores(objective.logs(), return_dict)

    def test_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, return_dict: bool = False
    ) -> Any:
        objective = self._require_compiled("test_on_batch")
        objective.reset()
        run_batch(self, "test", rows_for(self, x, y, sample_weight))
        return _scores(objective.logs(), return_dict)

    def predict_on_batch(self, x: Any) -> Any:
        return self._predict_batch(x)

    def _predict_batch(self, x: Any) -> Any:
        # A subclass's `predict` or `predict_on_batch` is not applied again from within the other.
        return Trainer.predict(self, x, sys.maxsize, verbose=0)

    def _name_outputs(self, outputs: Any) -> list[str]:
        raise NotImplementedError

    def _forget_steps(self) -> None:
        self._steps = {}

    def _require_compiled(self, method: str) -> Objective:
        _hooks.refuse(self, _hooks.TRAINING)
        if self._objective is None:
            raise ValueError(f"Call `compile` before `{method}`, to choose a loss.")
        return self._objective

    def _data(self, x: Any, y: Any, sample_weight: Any) -> Rows | Stream | Blocks:
        if not (is_stream(x) or isinstance(x, Blocks)):
            return rows_for(self, x, y, sample_weight)
        if y is not None or sample_weight is not None:
            raise ValueError("A generator or a PyDataset must yield its own targets and weights.")
        stream: Stream | Blocks = x
        return stream

    def _split(self, data: Rows | Stream | Blocks, share: float) -> tuple[Rows, Rows]:
        if not isinstance(data, Rows):
            raise ValueError("`validation_split` needs arrays. Pass `validation_data` instead.")
        rows, held_out = data.split(share)
        if not self._diagnosed:
            warn_of_sorted_classes(heads_for(self, rows), held_out)
        return rows, held_out

    def _evaluation(
        self, batches: Batches, steps: int | None, events: CallbackList
    ) -> Callable[[], Logs]:
        objective = self._require_compiled("evaluate")
        test = Pass("test", batches, steps, events, objective.logs, lambda: self.stop_evaluating)

        def evaluate() -> Logs:
            self.stop_evaluating = False
            objective.reset()
            events.on_test_begin()
            logs = objective.logs() if test.run() else {}
            events.on_test_end(logs)
            return logs

        return evaluate


def _scores(logs: Logs, return_dict: bool) -> Any:
    if not logs:
        raise ValueError("Expected some batches to evaluate, but the data had none.")
    return logs if return_dict else list(logs.values()) if len(logs) > 1 else logs["loss"]


def _validation_rule(frequency: int | Collection[int]) -> Callable[[int], bool]:
    if isinstance(frequency, Collection):
        return frequency.__contains__
    period = positive_integer("validation_freq", frequency)
    return lambda epoch: epoch % period == 0
