"""Layers that change the shape of each row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from denselet import ops
from denselet.core.tensor import Tensor, known_size
from denselet.layers.input_spec import InputSpec
from denselet.layers.layer import Layer, catalog


class _WithChannels(Layer):
    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if data_format not in (None, "channels_last", "channels_first"):
            raise ValueError(f"Expected 'channels_last' or 'channels_first', not {data_format!r}.")
        self.data_format = data_format or "channels_last"


@catalog.register()
class Flatten(_WithChannels):
    """From shape (rows, ...) to (rows, values)."""

    def call(self, inputs: Tensor) -> Tensor:
        if self.data_format == "channels_first" and inputs.ndim > 2:
            inputs = ops.moveaxis(inputs, 1, -1)
        return ops.reshape(inputs, (inputs.shape[0], known_size(inputs.shape[1:])))


@catalog.register()
class Reshape(Layer):
    """`target_shape` is that of one row. One of its sizes may be -1, for whatever is left."""

    def __init__(self, target_shape: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_shape = tuple(target_shape)

    def call(self, inputs: Tensor) -> Tensor:
        try:
            row = np.empty(known_size(inputs.shape[1:]), bool).reshape(self.target_shape)
        except ValueError:
            raise ValueError(
                f"{self.name} cannot turn rows of shape {inputs.shape[1:]} into "
                f"{self.target_shape}. Expected the same number of values in both."
            ) from None
        return ops.reshape(inputs, (inputs.shape[0], *row.shape))


class _GlobalPooling(_WithChannels):
    """Combine the steps of an input of shape (rows, steps, features)."""

    input_spec = InputSpec(ndim=3)

    def __init__(
        self, data_format: str | None = None, keepdims: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(data_format, **kwargs)
        self.keepdims = keepdims

    @property
    def _steps_axis(self) -> int:
        return 1 if self.data_format == "channels_last" else 2


@catalog.register()
class GlobalAveragePooling1D(_GlobalPooling):
    def call(self, inputs: Tensor) -> Tensor:
        return ops.mean(inputs, self._steps_axis, self.keepdims)


@catalog.register()
class GlobalMaxPooling1D(_GlobalPooling):
    def call(self, inputs: Tensor) -> Tensor:
        return ops.max(inputs, self._steps_axis, self.keepdims)
