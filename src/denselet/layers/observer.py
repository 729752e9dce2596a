"""The one way to watch layers from outside, as loading and exporting do."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from denselet.layers.layer import Layer


class Observer:
    """Every layer reports here. A subclass may take notes, or raise to stop the work."""

    def before_weight(self, layer: "Layer", shape: tuple[int, ...]) -> None:
        """`layer` is about to allocate a weight."""

    def trace(self, layer: "Layer", /, *args: Any, **kwargs: Any) -> Any:
        return layer._trace(*args, **kwargs)


_NOBODY = Observer()
_current = ContextVar("observer", default=_NOBODY)
current = _current.get


@contextmanager
def installed(observer: Observer) -> Iterator[None]:
    token = _current.set(observer)
    try:
        yield
    finally:
        _current.reset(token)
