"""Run a model forwards, and collect its outputs."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np

from denselet.callbacks import CallbackList
from denselet.core import nest
from denselet.data.rows import Rows
from denselet.data.streams import Stream
from denselet.runtime.batches import ArrayBatches, Batches
from denselet.runtime.checks import require_in_range
from denselet.runtime.step import ROWS_PER_PREDICTION
from denselet.training.passes import Pass
from denselet.training.phases import choose_batch_size, step_for
from denselet.training.small_batches import prepare_small_batches
from denselet.training.streaming import StreamBatches

if TYPE_CHECKING:
    from denselet.training.trainer import Trainer


def predict_arrays(
    model: "Trainer",
    x: Any,
    batch_size: int | None,
    steps: int | None,
    callbacks: Any,
    verbose: int | str,
) -> Any:
    rows = Rows(model._arrange_inputs(x, "x"), [], [])
    size = choose_batch_size(batch_size, steps, rows)
    rows = rows[: steps * size] if steps else rows
    step = step_for(model, "predict", rows)
    require_in_range(step, rows.arrays)
    if step.is_row_independent and not callbacks:
        size = ROWS_PER_PREDICTION
    results = step.empty_results(len(rows))
    batches = ArrayBatches(step, [*rows.arrays, *results], size)

    def outputs_from(start: int) -> Any:
        return nest.pack_like(step.outputs, (result[start : batches.cursor] for result in results))

    def latest() -> Any:
        return outputs_from((batches.cursor - 1) // size * size)

    _run(model, batches, None, callbacks, verbose, latest)
    prepare_small_batches(model, x, rows.inputs, step)
    return outputs_from(0)


def predict_stream(
    model: "Trainer", stream: Stream, steps: int | None, callbacks: Any, verbose: int | str
) -> Any:
    parts: list[Any] = []

    def run_batch(batch: Any) -> None:
        parts.append(model._predict_batch(batch[0] if isinstance(batch, tuple) else batch))

    _run(model, StreamBatches(stream, run_batch), steps, callbacks, verbose, lambda: parts[-1])
    if not parts:
        raise ValueError("Expected some batches to predict, but the data had none.")
    return nest.pack_like(
        parts[0], map(np.concatenate, zip(*map(nest.flatten, parts), strict=True))
    )


def _run(
    model: "Trainer",
    batches: Batches,
    steps: int | None,
    callbacks: Any,
    verbose: int | str,
    latest: Callable[[], Any],
) -> None:
    def logs() -> dict[str, Any]:
        return {"outputs": latest()} if events.watches_batches("predict") else {}

    with (
        closing(batches),
        CallbackList(callbacks, model, verbose, None, steps or batches.count) as events,
    ):
        events.on_predict_begin()
        Pass("predict", batches, steps, events, logs, lambda: model.stop_predicting).run()
        events.on_predict_end()
