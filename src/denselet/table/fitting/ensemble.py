"""Train the networks of a table model side by side, each with an ordinary call of `fit`."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from denselet._random import seeded
from denselet.callbacks import Callback, EarlyStopping, LambdaCallback
from denselet.callbacks.callback import Logs
from denselet.core.tensor import Dims, Tensor
from denselet.data.rows import Array
from denselet.models import Model
from denselet.runtime.batches import run_all
from denselet.runtime.step import ROWS_PER_PREDICTION, Step
from denselet.table.cluster import capacity, is_local, parallel_map
from denselet.table.fitting import networks, refitting
from denselet.table.fitting.examples import Examples, Fold
from denselet.table.heads import Head
from denselet.table.recipe import Recipe

TRIAL_ROWS = 8192


class Job(NamedTuple):
    recipe: Recipe
    fold: Fold
    seed: int
    start: Model | None = None  # A network whose weights to go on from.


class Member(NamedTuple):
    recipe: Recipe
    network: Model
    history: dict[str, list[float]]
    held_out: Array
    outputs: Array  # For those rows.


Progress = Callable[[float], object]  # Takes the share that is done.
Searcher = Callable[[Examples, Head, Sequence[Job]], list[Member]]  # In place of `train_members`.


def train_member(examples: Examples, head: Head, job: Job, *callbacks: Callback) -> Member:
    recipe, fold, seed, start = job
    shapes: dict[str, Dims] = {name: (None, x.shape[1]) for name, x in examples.features.items()}
    with seeded(seed):
        network, own = networks.build(recipe, head, shapes, examples.sizes, len(fold.training))
        names = sorted(network.input)
        if start:
            refitting.copy_weights(start, network)
        elif not recipe.is_plain and "shift" not in names:
            _, y, weights = examples.part(fold.held_out if examples.buckets else fold.training, [])
            network.get_layer("output").weights[1].assign(head.best_constant(y, weights))
        held_out = examples.part(fold.held_out, names) if len(fold.held_out) else None
        patience = max(round(recipe.patience * recipe.epochs), 10)
        stopping = [EarlyStopping(patience=patience, restore_best_weights=True)] * bool(held_out)
        history = network.fit(
            **examples.to_fit(fold, names, recipe.batch_size, seed),
            batch_size=recipe.batch_size,
            epochs=recipe.epochs,
            verbose=0,
            callbacks=[*own, *stopping, *callbacks],
            validation_data=held_out,
        ).history
    if not math.isfinite(history.get("val_loss", [0])[0] + history["loss"][0]):
        raise ValueError("Training blew up in its first epoch. Try a lower learning rate.")

    def output(*features: Tensor) -> Tensor:
        return head.member_output(network(dict(zip(names, features, strict=True))))

    outputs: Array = np.empty(0)
    if held_out:
        step = Step(output, [shapes[name] for name in names])
        (outputs,) = run_all(step, list(held_out[0].values()), ROWS_PER_PREDICTION)
    return Member(recipe, network, dict(history), fold.held_out, outputs)


def train_members(
    examples: Examples,
    head: Head,
    jobs: Sequence[Job],
    progress: Progress | None = None,
    deadline: float = math.inf,
) -> list[Member]:
    """Networks that have not begun by the `deadline` are left out, all but the first."""
    if deadline < math.inf:
        jobs = _cut_to_fit(examples, head, jobs, deadline)
    team = _Team(len(jobs), progress) if is_local() else None  # It cannot reach other processes.
    try:
        members = parallel_map(partial(_train, head, deadline, team), examples, enumerate(jobs))
        return list(filter(None, members))
    finally:
        if team:
            team.stop()  # After Ctrl-C, the other threads must not carry on.


class Deadline(Callback):
    """Stops training, even within an epoch, at a reading of `time.time`, which machines share."""

    def __init__(self, moment: float) -> None:
        self.moment = moment

    def on_train_begin(self, logs: Logs | None = None) -> None:
        wait = min(self.moment - time.time(), threading.TIMEOUT_MAX)
        self._timer = threading.Timer(wait, setattr, (self.model, "stop_training", True))
        self._timer.daemon = True
        self._timer.start()

    def on_train_end(self, logs: Logs | None = None) -> None:
        self._timer.cancel()


class _Team:
    """The networks that train in this process: how far each has come, and a way to stop them."""

    def __init__(self, count: int, progress: Progress | None) -> None:
        self.shares_done, self.progress = [0.0] * count, progress
        self.networks: list[Model] = []
        self.stopped = False

    def stop(self) -> None:
        self.stopped = True
        for network in self.networks:
            network.stop_training = True

    def callback(self, number: int, epochs: int) -> Callback:
        def join(logs: Logs | None) -> None:
            self.networks.append(callback.model)
            callback.model.stop_training = self.stopped

        def report(share: float) -> None:
            self.shares_done[number] = share
            if self.progress:
                self.progress(sum(self.shares_done) / len(self.shares_done))

        callback: Callback = LambdaCallback(
            on_train_begin=join,
            on_epoch_end=lambda epoch, logs: report((epoch + 1) / epochs),
            on_train_end=lambda logs: report(1),
        )
        return callback


def _train(
    head: Head, deadline: float, team: _Team | None, examples: Examples, numbered: tuple[int, Job]
) -> Member | None:
    number, job = numbered
    if number and (time.time() > deadline or (team and team.stopped)):
        return None
    callbacks = [team.callback(number, job.recipe.epochs)] if team else []
    try:
        return train_member(
            examples, head, job, *callbacks, *[Deadline(deadline)] * (deadline < math.inf)
        )
    except BaseException:
        if team:
            team.stop()
        raise


def _cut_to_fit(examples: Examples, head: Head, jobs: Sequence[Job], deadline: float) -> list[Job]:
    """Time a short trial, to see how much training the time that is left affords."""
    recipe, fold, seed, _ = jobs[0]
    few, times = Fold(fold.training[:TRIAL_ROWS], fold.held_out[: TRIAL_ROWS // 8]), []
    clock = LambdaCallback(on_epoch_end=lambda epoch, logs: times.append(time.perf_counter()))
    train_member(examples, head, Job(replace(recipe, epochs=3), few, seed), clock)
    seconds_an_epoch = np.diff(times).min() * len(fold.training) / len(few.training)
    return within_budget(jobs, 0.6 * (deadline - time.time()) / seconds_an_epoch, capacity())


def within_budget(jobs: Sequence[Job], epochs: float, threads: int) -> list[Job]:
    """Give up networks, and only then epochs, until each thread has at most `epochs` to run."""
    kept, most = jobs[: threads * max(int(epochs / jobs[0].recipe.epochs), 1)], max(int(epochs), 1)
    return [j._replace(recipe=replace(j.recipe, epochs=min(j.recipe.epochs, most))) for j in kept]
