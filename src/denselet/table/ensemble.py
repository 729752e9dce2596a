"""Train the networks of a table model side by side, each with an ordinary call of `fit`."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from denselet._random import seeded
from denselet.callbacks import Callback, EarlyStopping, SwapEMAWeights
from denselet.callbacks.callback import Logs
from denselet.core.tensor import Dims, Tensor
from denselet.data.rows import Array
from denselet.models import Model
from denselet.runtime.batches import run_all
from denselet.runtime.step import ROWS_PER_PREDICTION, Step
from denselet.table import networks
from denselet.table.cluster import capacity, is_local, spread
from denselet.table.examples import Examples
from denselet.table.folds import Fold
from denselet.table.heads import Head
from denselet.table.recipe import Recipe

TRIAL_ROWS = 8192


class Task(NamedTuple):
    recipe: Recipe
    fold: Fold
    seed: int


class Member(NamedTuple):
    network: Model
    history: dict[str, list[float]]
    held_out: Array
    scores: Array  # For those rows.


# Takes the place of `train_members`, given the default's tasks and all the folds.
Searcher = Callable[[Examples, Head, Sequence[Task], Sequence[Fold]], list[Member]]


def train_member(examples: Examples, head: Head, task: Task, *callbacks: Callback) -> Member:
    recipe, fold, seed = task
    shapes: dict[str, Dims] = {
        name: (None, array.shape[1]) for name, array in examples.features.items()
    }
    with seeded(seed):
        network = networks.build(recipe, head, shapes, examples.sizes, len(fold.training))
        names = sorted(network.input)
        held_out = examples.part(fold.held_out, names)
        data: dict[str, Any]
        if examples.batches:
            _, y, weights = held_out
            data = {
                "x": examples.batches(names, recipe.batch_size, seed),
                "steps_per_epoch": math.ceil(len(fold.training) / recipe.batch_size),
            }
        else:
            x, y, weights = examples.part(fold.training, names)
            data = {"x": x, "y": y, "sample_weight": weights}
        patience = max(round(recipe.patience * recipe.epochs), 10)
        own: list[Callback] = [EarlyStopping(patience=patience, restore_best_weights=True)]
        if recipe.optimizer is None:
            network.get_layer("output").weights[1].assign(head.best_constant(y, weights))
            own.insert(0, SwapEMAWeights(swap_on_epoch=True))
        history = network.fit(
            **data,
            batch_size=recipe.batch_size,
            epochs=recipe.epochs,
            verbose=0,
            callbacks=[*own, *callbacks],
            validation_data=held_out,
        )
    if not math.isfinite(history.history["val_loss"][0] + history.history["loss"][0]):
        raise ValueError("Training blew up in its first epoch. Try a lower learning rate.")

    def score(*features: Tensor) -> Tensor:
        return head.score(network(dict(zip(names, features, strict=True))))

    step = Step(score, [shapes[name] for name in names])
    (scores,) = run_all(step, list(held_out[0].values()), ROWS_PER_PREDICTION)
    return Member(network, dict(history.history), fold.held_out, scores)


def train_members(
    examples: Examples,
    head: Head,
    tasks: Sequence[Task],
    progress: Callable[[float], object] | None = None,
    deadline: float | None = None,
) -> list[Member]:
    """`deadline` is a reading of `time.monotonic`. Networks not begun by then are left out."""
    if deadline is not None:
        tasks = _cut_to_fit(examples, head, tasks, deadline)
    if not is_local():
        until = math.inf if deadline is None else time.time() + deadline - time.monotonic()
        return list(
            filter(None, spread(partial(_train_afar, head, until), examples, enumerate(tasks)))
        )
    overseer = _Overseer(len(tasks), progress)

    def train(examples: Examples, number: int) -> Member | None:
        if overseer.stopped and number:
            return None
        try:
            return train_member(examples, head, tasks[number], _Reporter(overseer, number))
        except BaseException:
            overseer.stop()
            raise

    timer = threading.Timer((deadline or 0) - time.monotonic(), overseer.stop)
    try:
        if deadline is not None:
            timer.start()
        return list(filter(None, spread(train, examples, range(len(tasks)))))
    finally:
        timer.cancel()
        overseer.stop()  # After Ctrl-C, the other threads must not carry on.


def _train_afar(
    head: Head, until: float, examples: Examples, numbered: tuple[int, Task]
) -> Member | None:
    """No overseer can reach another process, so there each network watches the clock."""
    number, task = numbered
    if number and time.time() > until:
        return None
    return train_member(examples, head, task, Until(until))


def _cut_to_fit(
    examples: Examples, head: Head, tasks: Sequence[Task], deadline: float
) -> list[Task]:
    """Time a short trial, then give up networks, and only then epochs, until the rest fit."""
    recipe, fold, seed = tasks[0]
    few = Fold(fold.training[:TRIAL_ROWS], fold.held_out[: TRIAL_ROWS // 8])
    clock = _Clock()
    train_member(examples, head, Task(replace(recipe, epochs=3), few, seed), clock)
    seconds_an_epoch = np.diff(clock.times).min() * len(fold.training) / len(few.training)
    threads = min(capacity(), len(tasks))
    affordable = 0.6 * (deadline - time.monotonic()) / seconds_an_epoch  # Epochs, on each thread.
    kept = tasks[: threads * max(int(affordable / recipe.epochs), 1)]
    epochs = max(int(affordable), 1)
    return [t._replace(recipe=replace(t.recipe, epochs=min(t.recipe.epochs, epochs))) for t in kept]


class Until(Callback):
    """Stops training at a reading of `time.time`, on which machines agree."""

    def __init__(self, moment: float) -> None:
        self.moment = moment

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        if time.time() > self.moment:
            self.model.stop_training = True


class _Clock(Callback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self.times.append(time.monotonic())


class _Overseer:
    def __init__(self, count: int, progress: Callable[[float], object] | None) -> None:
        self.shares_done = [0.0] * count
        self.progress = progress
        self.networks: list[Model] = []
        self.stopped = False

    def stop(self) -> None:
        self.stopped = True
        for network in self.networks:
            network.stop_training = True

    def report(self, number: int, share: float) -> None:
        self.shares_done[number] = share
        if self.progress:
            self.progress(sum(self.shares_done) / len(self.shares_done))


class _Reporter(Callback):
    def __init__(self, overseer: _Overseer, number: int) -> None:
        self.overseer, self.number = overseer, number

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self.overseer.networks.append(self.model)
        self.model.stop_training = self.overseer.stopped

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self.overseer.report(self.number, (epoch + 1) / self.params["epochs"])

    def on_train_end(self, logs: Logs | None = None) -> None:
        self.overseer.report(self.number, 1)
