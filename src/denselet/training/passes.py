"""One pass over data: an epoch of training, an evaluation or a prediction."""

import sys
from collections.abc import Callable
from typing import Literal

from denselet._warnings import warn
from denselet.callbacks import CallbackList
from denselet.callbacks.callback import Logs
from denselet.runtime.batches import Batches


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
        self.carries_on = phase == "train" and steps is not None  # From where the last one ended.
        self.watched = callbacks.watches_batches(phase)
        self.batch_begin = getattr(callbacks, f"on_{phase}_batch_begin")
        self.batch_end = getattr(callbacks, f"on_{phase}_batch_end")

    def run(self) -> bool:
        """Return whether there was any data left to run."""
        batches, done = self.batches, 0
        wanted = self.steps or sys.maxsize
        batches.begin(rewind=not self.carries_on)
        while done < wanted and not batches.finished:
            if done:
                if self.interrupted():
                    return True
                self.callbacks.on_progress(done, self.logs)
            if self.watched:
                self.batch_begin(done)
                done += batches.run(1)
                self.batch_end(done - 1, self.logs())
            else:
                done += batches.run(wanted - done)
        batches.end()
        if done < (self.steps or 1):
            warn(
                f"The data ran out after {done} steps. With arrays, leave out the number of steps; "
                "a generator must loop for as many epochs as it serves, or be a `PyDataset`."
            )
        return done > 0
