"""Explain, before training starts, why a network is not going to learn."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from denselet._hooks import is_builtin
from denselet._warnings import warn
from denselet.core import nest
from denselet.core.tensor import Dims
from denselet.data.rows import Array, Rows
from denselet.engine import graph
from denselet.engine.graph import Op
from denselet.losses.loss import Loss
from denselet.metrics.metric import Metric
from denselet.runtime.step import Step

SAMPLED_VALUES = 2**14  # Enough to judge by, and far cheaper than an epoch.
UNSCALED_SIZE = 1000

RANGES = {
    "sigmoid": (0, 1),
    "hard_sigmoid": (0, 1),
    "softmax": (0, 1),
    "tanh": (-1, 1),
    "softsign": (-1, 1),
    "relu": (0, math.inf),
    "softplus": (0, math.inf),
    "exponential": (0, math.inf),
    "elu": (-1, math.inf),
    "selu": (-1.76, math.inf),
}
KEEP_THE_RANGE = ("Dropout", "Flatten", "Reshape", "Identity")


class SetupWarning(UserWarning):
    """Training goes ahead as it would in Keras, but is unlikely to end well."""


@dataclass
class OutputHead:
    """One output of a model, with all that is meant to fit it."""

    name: str
    shape: Dims
    activation: str | None  # None if it cannot be told.
    loss: Loss
    all_targets: Array

    @cached_property
    def targets(self) -> Array:
        return sample(self.all_targets)

    @cached_property
    def formula(self) -> str:
        """The name of a built-in loss. About a user's own, nothing is assumed."""
        function = getattr(self.loss, "fn", None) or getattr(type(self.loss), "formula", None)
        return str(getattr(function, "__name__", "")) if is_builtin(function) else ""

    @property
    def classifies(self) -> bool:
        return self.formula.endswith(("crossentropy", "hinge", "divergence"))

    @property
    def span(self) -> str:
        return f"from {self.targets.min():.4g} to {self.targets.max():.4g}"


def last_activation(model: Any, position: int) -> str | None:
    """Follow an output back, through nested models, to the activation that bounds it."""
    outputs = getattr(model, "outputs", None)
    if not outputs:
        return None
    call = outputs[position].call
    while type(call.operation).__name__ in KEEP_THE_RANGE:
        call = call.inputs[0].call
    layer = call.operation
    if len(nest.flatten(call.outputs)) == 1 and hasattr(layer, "outputs"):
        return last_activation(layer, 0)
    if type(layer).__name__ == "Softmax" and layer.axis == -1:
        return "softmax"
    is_plain = type(layer).__name__ in ("Dense", "Activation")
    name = getattr(layer.activation, "__name__", None) if is_plain else None
    return name if name in (*RANGES, "linear") else None


def check_outputs(heads: Sequence[OutputHead]) -> None:
    for head in heads:
        if head.activation == "softmax" and head.shape[-1] == 1:
            raise ValueError(
                f"The output {head.name!r} is a softmax over one unit, which is always 1. For two "
                "classes use activation='sigmoid'; for more, give it one unit for each class."
            )
        if not head.formula or head.formula.endswith("crossentropy"):
            continue  # The cross-entropies have advice of their own.
        wanted, given = head.shape[1:], head.all_targets.shape[1:]
        if wanted not in (given, (*given, 1)) and given != (*wanted, 1):
            raise ValueError(
                f"Expected targets of the shape of the output {head.name!r}, {head.shape}, but got "
                f"{head.all_targets.shape}, so {head.formula} would compare the wrong numbers. "
                "Give the last layer one unit for each target column or, for class numbers, use "
                "'sparse_categorical_crossentropy'."
            )


def warn_of_setup(
    heads: Sequence[OutputHead], metrics: Sequence[Metric], step: Step, rows: Rows
) -> None:
    problems = list(_unscaled_inputs(step, rows))
    for head in heads:
        own = [m for m in metrics if len(rows.targets) == 1 or m.name.startswith(head.name)]
        found = _unsuitable_loss(head) or _out_of_range(head) or _pointless_accuracy(head, own)
        problems += filter(None, [found])
    for problem in problems:
        warn(problem, SetupWarning)


def warn_of_sorted_classes(heads: Sequence[OutputHead], held_out: Rows) -> None:
    """`validation_split` takes the last rows, so data sorted by class is split by class."""
    for head, tail in zip(heads, held_out.targets, strict=False):
        if not head.classifies or tail is None or len(heads) < len(held_out.targets):
            continue
        sides = {"training": _class_counts(head.all_targets), "validation": _class_counts(tail)}
        total = len(head.all_targets) + len(tail)
        for side, other in (("training", "validation"), ("validation", "training")):
            share = sum(sides[side].values()) / total
            # Only what chance cannot explain: a rare class may well miss a small tail.
            alone = [c for c, n in sides[side].items() if c not in sides[other] and share**n < 1e-4]
            if alone:
                warn(
                    f"validation_split takes the last {len(tail)} rows before shuffling, and the "
                    f"classes {alone} occur only in the {side} part. Shuffle the rows first, or "
                    "pass `validation_data`.",
                    SetupWarning,
                )
                return


def sample(array: Array) -> Array:
    return np.asarray(array[:: min(array.size // SAMPLED_VALUES + 1, len(array) // 64 + 1)], float)


def _unsuitable_loss(head: OutputHead) -> str | None:
    y, loss = head.targets, head.formula
    if not loss.endswith("crossentropy"):
        return None
    if loss.startswith("binary") and (y.min() < 0 or y.max() > 1):
        return (
            f"{loss} expects targets from 0 to 1, but they run {head.span}. Recode two classes as "
            "0 and 1; use 'sparse_categorical_crossentropy' for more, or 'mse' for numbers."
        )
    # Of (n, k) and (n, k, 1), the loss drops the 1.
    units = (
        head.shape[-2] if len(head.shape) > y.ndim > 1 and head.shape[-1] == 1 else head.shape[-1]
    )
    y = y[..., 0] if y.ndim > len(head.shape) > 1 else y
    if "categorical" in loss and units == 1:
        return (
            f"{loss} over the 1 unit of {head.name!r} is always 0. Use 'binary_crossentropy', or "
            "one unit for each class."
        )
    if loss.startswith("sparse") and (y % 1).any():
        return f"{loss} expects class numbers, but {np.mean(y % 1 != 0):.0%} have a fraction."
    if loss.startswith("categorical") and (off := np.mean(abs(y.sum(-1) - 1) > 0.01)) > 0.01:
        return (
            f"{loss} expects each row of targets to sum to 1, but {off:.0%} do not. For several "
            "labels a row, use sigmoid outputs and 'binary_crossentropy'."
        )
    low, high = RANGES.get(head.activation or "", (-math.inf, math.inf))
    # The categorical losses divide by the sum, so any positive numbers will do for them.
    unbounded = low < 0 or (high > 1 and (loss.startswith("binary") or head.activation == "relu"))
    if head.activation and unbounded and not getattr(head.loss, "from_logits", False):
        return (
            f"{loss} expects probabilities, but the {head.activation} output {head.name!r} runs "
            f"from {low} to {high}. End with a sigmoid or a softmax, or pass from_logits=True."
        )
    return None


def _out_of_range(head: OutputHead) -> str | None:
    if (
        head.activation not in RANGES
        or head.classifies
        or head.formula in ("", "cosine_similarity")
    ):
        return None
    low, high = RANGES[head.activation]
    beyond = np.mean((head.targets < low - 0.05) | (head.targets > high + 0.05))
    if beyond < 0.01:
        return None
    return (
        f"The {head.activation} output {head.name!r} stays between {low} and {high}, but "
        f"{beyond:.0%} of the targets lie outside: they run {head.span}. Remove the activation "
        "from the last layer, or rescale the targets."
    )


def _pointless_accuracy(head: OutputHead, metrics: Sequence[Metric]) -> str | None:
    y = head.targets
    for metric in metrics:
        judges_classes = type(metric).__name__ in ("BinaryAccuracy", "CategoricalAccuracy")
        if judges_classes and not head.classifies and ((y != 0) & (y != 1)).any():
            return (
                f"{metric.name!r} counts matching classes, but the targets are numbers "
                f"{head.span}, so it will say nothing about the fit. Use metrics=['mae']."
            )
    return None


def _unscaled_inputs(step: Step, rows: Rows) -> Iterator[str]:
    """Look only at inputs that reach a Dense layer as they are."""

    def only_moves(node: graph.Node) -> bool:
        return node.op in (Op.FEED, Op.RESHAPE, Op.CONCATENATE)

    products = (node for node in graph.toposort(step.effects) if node.op is Op.MATMUL)
    raw = {node.detail for node in graph.toposort(products, only_moves) if node.op is Op.FEED}
    for port, array in zip(step.ports, nest.flatten(rows.inputs), strict=False):
        if port in raw and (finding := unscaled_column(array)):
            yield (
                f"In x, {finding}, and networks learn best from numbers near 1. Standardise the "
                "inputs, for example with a `Normalization` layer."
            )


def unscaled_column(array: Array, limit: float = UNSCALED_SIZE) -> str | None:
    columns = (part := sample(array)).reshape(len(part), -1)
    sizes = np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(columns))
    worst = sizes.argmax()
    if sizes[worst] < limit:
        return None
    return (
        f"column {worst} runs from {columns[:, worst].min():.4g} to {columns[:, worst].max():.4g}"
    )


def _class_counts(targets: Array) -> dict[int, int]:
    one_hot = targets.ndim > 1 and targets.shape[1] > 1
    labels = targets.reshape(len(targets), -1).argmax(1) if one_hot else np.round(targets * 1.0)
    classes, counts = np.unique(labels, return_counts=True)
    return dict(zip(map(int, classes), counts.tolist(), strict=True))
