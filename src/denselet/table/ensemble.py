"""Train the networks of a table model side by side, each with an ordinary call of `fit`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from denselet._random import seeded
from denselet.callbacks import Callback, EarlyStopping
from denselet.callbacks.callback import Logs
from denselet.core.tensor import Tensor
from denselet.engine.threads import map_in_threads
from denselet.models import Model
from denselet.table import networks
from denselet.table.folds import Fold
from denselet.table.heads import Head
from denselet.table.recipe import Recipe
from denselet.training.batches import run_all
from denselet.training.step import ROWS_PER_PREDICTION, Step

Array = NDArray[Any]


@dataclass
class Examples:
    """The training rows, encoded."""

    features: dict[str, Array]
    targets: Array
    weights: Array | None
    sizes: list[int]

    def part(self, rows: Array, names: Sequence[str]) -> tuple[Any, Array, Array | None]:
        weights = None if self.weights is None else self.weights[rows]
        return {name: self.features[name][rows] for name in names}, self.targets[rows], weights


class Task(NamedTuple):
    recipe: Recipe
    fold: Fold
    seed: int


class Member(NamedTuple):
    network: Model
    history: dict[str, list[float]]
    scores: Array  # For the held-out rows.


def train_member(examples: Examples, head: Head, task: Task, *callbacks: Callback) -> Member:
    recipe, fold, seed = task
    shapes = {name: (None, array.shape[1]) for name, array in examples.features.items()}
    with seeded(seed):
        network = networks.build(recipe, head, shapes, examples.sizes, len(fold.training))
        names = sorted(network.input)
        x, y, weights = examples.part(fold.training, names)
        held_out = examples.part(fold.held_out, names)
        patience = max(round(recipe.patience * recipe.epochs), 10)
        history = network.fit(
            x,
            y,
            recipe.batch_size,
            recipe.epochs,
            verbose=0,
            callbacks=[EarlyStopping(patience=patience, restore_best_weights=True), *callbacks],
            validation_data=held_out,
            sample_weight=weights,
        )

    def score(*features: Tensor) -> Tensor:
        return head.score(network(dict(zip(names, features, strict=True))))

    step = Step(score, [shapes[name] for name in names])
    (scores,) = run_all(step, list(held_out[0].values()), ROWS_PER_PREDICTION)
    return Member(network, dict(history.history), scores)


def train_members(
    examples: Examples,
    head: Head,
    tasks: Sequence[Task],
    progress: Callable[[float], object] | None = None,
) -> list[Member]:
    overseer = _Overseer(len(tasks), progress)

    def train(number: int) -> Member:
        try:
            return train_member(examples, head, tasks[number], _Reporter(overseer, number))
        except BaseException:
            overseer.stop()
            raise

    try:
        return map_in_threads(train, range(len(tasks)))
    finally:
        overseer.stop()  # After Ctrl-C, the other threads must not carry on.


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
