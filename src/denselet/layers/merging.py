"""Layers that join several tensors into one."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, ClassVar

from denselet import ops
from denselet.core.tensor import Tensor, as_tensor
from denselet.layers.layer import Layer, catalog


class _Merge(Layer):
    """Takes a list of tensors. Those combined value by value must broadcast to one shape."""

    _combine: ClassVar[Callable[[Tensor, Tensor], Tensor]]
    _takes_a_pair = False

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        is_list = isinstance(inputs, list | tuple) and len(inputs) > 0
        if not is_list or (self._takes_a_pair and len(inputs) != 2):
            wanted = "two tensors" if self._takes_a_pair else "tensors"
            raise ValueError(f"{self.name} expected a list of {wanted}, but got {inputs!r}.")
        return self._merge([as_tensor(x) for x in inputs])

    def _merge(self, tensors: list[Tensor]) -> Tensor:
        return reduce(type(self)._combine, _same_rank(tensors))


@catalog.register()
class Add(_Merge):
    _combine = ops.add


@catalog.register()
class Subtract(_Merge):
    _combine, _takes_a_pair = ops.subtract, True


@catalog.register()
class Multiply(_Merge):
    _combine = ops.multiply


@catalog.register()
class Average(_Merge):
    def _merge(self, tensors: list[Tensor]) -> Tensor:
        return reduce(ops.add, _same_rank(tensors)) / len(tensors)


@catalog.register()
class Maximum(_Merge):
    _combine = ops.maximum


@catalog.register()
class Minimum(_Merge):
    _combine = ops.minimum


@catalog.register()
class Concatenate(_Merge):
    """Join tensors whose shapes differ only in `axis` (int, default -1)."""

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not isinstance(axis, int):
            raise TypeError(f"Expected an axis, but got {axis!r}. Write Concatenate()([a, b]).")
        self.axis = axis

    def _merge(self, tensors: list[Tensor]) -> Tensor:
        return ops.concatenate(tensors, self.axis)


@catalog.register()
class Dot(_Merge):
    """Each row's dot product along `axes` or, with `normalize`, its cosine."""

    _takes_a_pair = True

    def __init__(self, axes: int | Sequence[int], normalize: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axes, self.normalize = axes, normalize

    def _merge(self, tensors: list[Tensor]) -> Tensor:
        axes = (self.axes, self.axes) if isinstance(self.axes, int) else self.axes
        a, b = map(ops.normalize, tensors, axes) if self.normalize else tensors
        return ops.batch_dot(a, b, axes)


def add(inputs: Sequence[Any], **kwargs: Any) -> Any:
    return Add(**kwargs)(inputs)


def subtract(inputs: Sequence[Any], **kwargs: Any) -> Any:
    return Subtract(**kwargs)(inputs)


def multiply(inputs: Sequence[Any], **kwargs: Any) -> Any:
    return Multiply(**kwargs)(inputs)


def average(inputs: Sequence[Any], **kwargs: Any) -> Any:
    return Average(**kwargs)(inputs)


def maximum(inputs: Sequence[Any], **kwargs: Any) -> Any:
    return Maximum(**kwargs)(inputs)


def minimum(inputs: Sequence[Any], **kwargs: Any) -> Any:
    return Minimum(**kwargs)(inputs)


def concatenate(inputs: Sequence[Any], axis: int = -1, **kwargs: Any) -> Any:
    return Concatenate(axis, **kwargs)(inputs)


def dot(inputs: Sequence[Any], axes: int | Sequence[int] = -1, **kwargs: Any) -> Any:
    return Dot(axes, **kwargs)(inputs)


def _same_rank(tensors: list[Tensor]) -> list[Tensor]:
    """Missing axes go after the batch axis, not before it as in NumPy."""
    rank = max(x.ndim for x in tensors)
    return [
        ops.reshape(x, (None, *[1] * (rank - x.ndim), *x.shape[1:])) if None in x.shape else x
        for x in tensors
    ]
