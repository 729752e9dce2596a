"""From a user's options to the networks to train."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from denselet import optimizers
from denselet._arguments import positive_integer
from denselet.models import Model
from denselet.table import recipe
from denselet.table.options import ModelOptions

_ARGUMENTS = ("activation", "learning_rate", "dropout", "epochs", "batch_size")
_FIELDS = {field.name for field in fields(recipe.Recipe)} - {"optimizer", "network"}
_PLAIN_FIELDS = {*_ARGUMENTS, "widths", "weight_decay", "patience"}


def plan(options: ModelOptions, rows: int, columns: int) -> recipe.Plan:
    seconds = options.time_limit
    if seconds is not None and not seconds > 0:
        raise ValueError(f"Expected a `time_limit` above 0, but got {seconds}.")
    asked = dict(options.recipe or {})
    asked |= {
        name: getattr(options, name) for name in _ARGUMENTS if getattr(options, name) is not None
    }
    for name in asked.keys() & {"epochs", "batch_size"}:
        positive_integer(name, asked[name])

    if all(getattr(options, name) is None for name in ("layers", "network", "optimizer")):
        _require_among(_FIELDS, asked, "the ensemble")
        usual = recipe.choose(options.preset, rows, columns)
    else:
        _require_among(_PLAIN_FIELDS, asked, "a plain network")
        usual, asked = recipe.plain(rows), _of_plain_network(options, asked)
    return recipe.Plan(usual.folds, [each.changed(**asked) for each in usual.recipes])


def _require_among(known: set[str], asked: Mapping[str, Any], model: str) -> None:
    if others := sorted(asked.keys() - known):
        raise ValueError(
            f"Expected `recipe` to hold fields of `Recipe` that apply to {model}, "
            f"{sorted(known)}, but got {others}."
        )


def _of_plain_network(options: ModelOptions, asked: dict[str, Any]) -> dict[str, Any]:
    layers, network = options.layers, options.network
    if options.preset != "default":
        raise ValueError("`preset` chooses the networks, so it cannot go with one's own.")
    if layers is not None:
        asked = asked | {"widths": tuple(positive_integer("layers", n) for n in layers)}
    if network is not None and asked.keys() & {"widths", "activation", "dropout"}:
        raise ValueError("`network` has its own `layers`, `activation` and `dropout`.")
    compiled = network.optimizer if isinstance(network, Model) else None
    optimizer = optimizers.get(options.optimizer or compiled or "adam")
    return asked | {"network": network, "optimizer": optimizer}
