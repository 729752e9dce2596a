"""Walk the lists, tuples and dicts in which several inputs or outputs travel."""

from collections.abc import Callable, Iterable
from typing import Any


def flatten(nest: Any) -> list[Any]:
    """List the leaves. As in Keras, a dict's come in the order of its sorted keys."""
    if isinstance(nest, dict):
        return [leaf for key in sorted(nest) for leaf in flatten(nest[key])]
    if isinstance(nest, list | tuple):
        return [leaf for item in nest for leaf in flatten(item)]
    return [nest]


def map_leaves(function: Callable[[Any], Any], nest: Any) -> Any:
    if isinstance(nest, dict):
        mapped = {key: map_leaves(function, nest[key]) for key in sorted(nest)}
        return {key: mapped[key] for key in nest}
    if isinstance(nest, list | tuple):
        items = [map_leaves(function, item) for item in nest]
        return items if isinstance(nest, list) else tuple(items)
    return function(nest)


def pack_like(nest: Any, leaves: Iterable[Any]) -> Any:
    """Undo `flatten`."""
    remaining = iter(leaves)
    return map_leaves(lambda _: next(remaining), nest)
