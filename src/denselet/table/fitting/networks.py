"""Build and compile one network of a table model, out of ordinary layers."""

import math
from typing import Any

from denselet import layers, optimizers
from denselet.callbacks import Callback, SwapEMAWeights
from denselet.core.tensor import Dims, Tensor
from denselet.models import Model
from denselet.models.cloning import clone_model
from denselet.table.heads import Head
from denselet.table.recipe import Recipe

MAX_ONE_HOT = 100  # A plain network sees only this many of a column's commonest categories.
MOST_DECAY = 0.3  # Of a weight, in one step. A search multiplies factors that could pass 1.


def build(
    recipe: Recipe, head: Head, shapes: dict[str, Dims], sizes: dict[str, list[int]], rows: int
) -> tuple[Model, list[Callback]]:
    """A compiled network, and the callbacks that it needs.

    `shapes` names the features on offer, and `sizes` counts each column's codes.
    """
    inputs = {name: layers.Input(batch_shape=shape, name=name) for name, shape in shapes.items()}
    if recipe.is_plain:
        return _plain(recipe, head, inputs, sizes), []
    return _with_embeddings(recipe, head, inputs, sizes, rows), [SwapEMAWeights(swap_on_epoch=True)]


def _plain(
    recipe: Recipe, head: Head, inputs: dict[str, Any], sizes: dict[str, list[int]]
) -> Model:
    inputs = {name: x for name, x in inputs.items() if name not in ("ranks", "days")}
    parts = [inputs["numbers"]] if "numbers" in inputs else []
    if "codes" in inputs:
        widths = [min(size, MAX_ONE_HOT) for size in sizes["codes"]]
        parts.append(layers.OneHot(widths, name="one_hot")(inputs["codes"]))
    if recipe.network is None:
        output, loss = _stack(recipe, head, _joined(parts), "glorot_uniform"), None
    else:
        output, loss = _users(recipe.network, head, _joined(parts))
    model = _member(inputs, output)
    optimizer = recipe.optimizer.from_config(recipe.optimizer.get_config())  # Each needs its own.
    metrics = [head.metric()] if recipe.network is None else []
    model.compile(optimizer, head.loss(output.shape[-1], loss), metrics=metrics)
    return model


def _with_embeddings(
    recipe: Recipe, head: Head, inputs: dict[str, Any], sizes: dict[str, list[int]], rows: int
) -> Model:
    parts = []

    def paced(layer: layers.Layer, x: Tensor, rate: float, decay: float = 1) -> Any:
        output = layer(x)
        if (share := recipe.learning_rate * rate * recipe.weight_decay) * decay > MOST_DECAY:
            decay = MOST_DECAY / share
        for weight in layer.weights:
            weight.rate_factor, weight.decay_factor = rate, decay
        return output

    if "numbers" in inputs:
        curves = layers.PiecewiseLinearEmbedding(recipe.bins, recipe.number_width, name="curves")
        parts.append(inputs["numbers"])
        parts.append(paced(curves, inputs["ranks"], recipe.number_rate, recipe.number_decay))
    for name, hidden in (("codes", recipe.unknown_rate), ("days", recipe.unknown_day_rate)):
        if name in inputs:
            width = recipe.category_width
            table = layers.CategoryEmbedding(sizes[name], width, hidden, name=f"embed_{name}")
            parts.append(paced(table, inputs[name], recipe.category_rate, recipe.category_decay))
    features = _joined(parts)
    features = paced(layers.Scale(name="scale"), features, recipe.scale_rate)
    model = _member(inputs, _stack(recipe, head, features, "lecun_normal", last="zeros"))

    steps = recipe.epochs * math.ceil(rows / recipe.batch_size)
    warm_up = max(steps // 20, 1)
    rate = optimizers.schedules.CosineDecay(
        0.0, max(steps - warm_up, 1), warmup_target=recipe.learning_rate, warmup_steps=warm_up
    )
    averaged = {"use_ema": True, "ema_momentum": 1 - 1 / max(recipe.averaging * steps, 1)}
    optimizer = optimizers.AdamW(rate, recipe.weight_decay, beta_2=0.95, epsilon=1e-8, **averaged)
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    model.compile(optimizer, head.loss(head.units), metrics=[head.metric()])
    return model


def _member(inputs: dict[str, Any], output: Any) -> Model:
    if "shift" in inputs:  # The layers give the departure from a trend.
        departure = layers.Multiply(name="departure")([output, inputs["stretch"]])
        output = layers.Add(name="with_trend")([departure, inputs["shift"]])
    return Model(inputs, output, name="member")


def _stack(recipe: Recipe, head: Head, x: Any, start: str, last: str | None = None) -> Any:
    for i, width in enumerate(recipe.widths):
        x = layers.Dense(width, recipe.activation, kernel_initializer=start, name=f"hidden_{i}")(x)
        if recipe.dropout:
            x = layers.Dropout(recipe.dropout, name=f"hidden_{i}_dropout")(x)
    return layers.Dense(head.units, kernel_initializer=last or start, name="output")(x)


def _users(network: Any, head: Head, features: Any) -> tuple[Any, Any]:
    """Call a fresh copy of a user's network, and return its output and its own loss."""
    width = features.shape[-1]
    given = network if isinstance(network, Model) else network(width, head.units)
    if not isinstance(given, Model):
        raise TypeError(f"Expected `network` to give a Denselet model, but got {given!r}.")
    if hasattr(given, "inputs") and given.input_shape != features.shape:
        raise ValueError(
            f"The columns encode to {width} features, but `network` takes {given.input_shape}. "
            "Leave out its `Input`, or pass a function of (features, outputs) that builds it."
        )
    output = clone_model(given)(features)
    if len(output.shape) != 2:
        raise ValueError(f"Expected `network` to end in {head.units} units, not {output.shape}.")
    return output, given.loss


def _joined(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else layers.Concatenate(name="features")(parts)
