"""One pass over data: an epoch of training, an evaluation or a prediction."""

import sys
import warnings
from collections.abc import Callable
from typing import Any, Literal

from denselet.callbacks import CallbackList
from denselet.training.batches import Batches

Logs = dict[str, Any]


class Pass:
    """Runs batches at native speed, unless a callback wants to see each one."""

    def __init__(
        self,
        phase: Literal["train", "test", "predict"],
        batches: Batches,
        steps: int | None,
        callbacks: CallbackList,
        logs: Callable[[], Logs],
        interrupted: Callable[[], bool],
    ) -> None:
        self.batches, self.steps, self.callbacks = batches, steps, callbacks
        self.logs, self.interrupted = logs, interrupted
        self.watched = callbacks.watches_batches(phase)
        self.batch_begin = getattr(callbacks, f"on_{phase}_batch_begin")
        self.batch_end = getattr(callbacks, f"on_{phase}_batch_end")

    def run(self) -> None:
        """With a number of `steps`, carry on in the data from where the last pass stopped."""
        batches, done = self.batches, 0
        wanted = self.steps or sys.maxsize
        if batches.finished:
            batches.restart()
        while True:
            if self.watched:
                self.batch_begin(done)
                done += batches.run(1)
                self.batch_end(done - 1, self.logs())
            else:
                done += batches.run(wanted - done)
            if done == wanted or batches.finished:
                break
            if self.interrupted():
                return
            self.callbacks.on_progress(done, self.logs)
        if self.steps and done < wanted:
            warnings.warn(
                f"The data ran out after {done} of the {wanted} steps asked for, so this pass "
                "is short. Leave out the number of steps to use all the rows in each.",
                stacklevel=4,
            )
