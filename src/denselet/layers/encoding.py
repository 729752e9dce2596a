"""Layers that turn numbers into categories, and categories into columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from denselet import ops
from denselet._arguments import one_of, positive_integer
from denselet.core import budget, trace
from denselet.core.tensor import Tensor, as_tensor
from denselet.data.rows import checked
from denselet.layers.layer import Layer, catalog
from denselet.ops.shapes import look_up

_EXACT_BELOW = 2**24  # From here on, float32 takes neighbouring whole numbers for one.

# Keras's further arguments, each with the one value that it may have here.
_FIXED_IN_LOOKUP = {
    "idf_weights": None,
    "invert": False,
    "mask_token": None,
    "oov_method": "floormod",
    "oov_token": -1,
    "pad_to_max_tokens": False,
    "salt": None,
    "vocabulary_dtype": "int64",
}


class _Encoder(Layer):
    """Gives its codes as they are, or marks them in a column for each."""

    def __init__(
        self,
        output_mode: str,
        sparse: bool = False,  # How Keras stores the result, which changes no number.
        dtype: object = None,  # Likewise.
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        mode = "multi_hot" if output_mode == "binary" else output_mode
        self.output_mode = one_of("output_mode", mode, ("int", "one_hot", "multi_hot", "count"))

    def _encode(self, codes: Tensor, count: int) -> Tensor:
        if self.output_mode == "int":
            return codes.with_dtype("int64")
        if self.output_mode == "one_hot":
            is_column = codes.ndim > 1 and codes.shape[-1] == 1
            return ops.one_hot(ops.squeeze(codes, -1) if is_column else codes, count)
        if codes.ndim != 2:
            raise ValueError(
                f"{self.name} expected shape (rows, columns) for {self.output_mode!r}, "
                f"but got {codes.shape}."
            )
        combine = ops.sum if self.output_mode == "count" else ops.max
        with budget.charging(None):  # Only the result is held to the size of a row.
            return combine(ops.one_hot(codes, count), axis=1)

    def _values_to_adapt(self, data: Any) -> NDArray[Any]:
        if self.built:
            raise ValueError(f"{self.name} is in use. Call `adapt` before you call the layer.")
        return checked(data, f"the data for {self.name}").ravel()


@catalog.register()
class CategoryEncoding(_Encoder):
    """A column for each code from 0 to `num_tokens - 1`."""

    def __init__(self, num_tokens: int, output_mode: str = "multi_hot", **kwargs: Any) -> None:
        one_of("output_mode", output_mode, ("one_hot", "multi_hot", "binary", "count"))
        super().__init__(output_mode, **kwargs)
        self.num_tokens = positive_integer("num_tokens", num_tokens)

    def call(self, inputs: Tensor) -> Tensor:
        advice = "Number the categories from 0, or pass them through `IntegerLookup`."
        check = trace.IndexCheck(inputs, self.num_tokens, f"codes for {self.name}", advice)
        trace.current().checks.append(check)
        return self._encode(inputs, self.num_tokens)


@catalog.register()
class Discretization(_Encoder):
    """The bin of each value: between `bin_boundaries`, or among `num_bins` that `adapt` fills."""

    _not_in_config = (*Layer._not_in_config, "trainable")  # Keras's class would refuse it.

    def __init__(
        self,
        bin_boundaries: Sequence[float] | None = None,
        num_bins: int | None = None,
        epsilon: float = 0.01,
        output_mode: str = "int",
        **kwargs: Any,
    ) -> None:
        super().__init__(output_mode, **kwargs)
        if bin_boundaries is None:
            positive_integer("num_bins", num_bins)
        self.bin_boundaries = None if bin_boundaries is None else list(map(float, bin_boundaries))
        self.num_bins, self.epsilon = num_bins, epsilon

    def adapt(self, data: Any) -> None:
        """Find quantiles as Keras does, from a sample of about 1 / `epsilon` values."""
        if self.num_bins is None:
            raise ValueError(f"{self.name} was given its boundaries, so it cannot adapt.")
        values = np.sort(self._values_to_adapt(data))
        stride = max(int(len(values) / (1 / self.epsilon)), 1)
        sample = _quantiles(values[stride - 1 :: stride], self.epsilon)
        self.bin_boundaries = _quantiles(sample, 1 / self.num_bins)[:-1].tolist()

    def call(self, inputs: Tensor) -> Tensor:
        if self.bin_boundaries is None:
            raise ValueError(f"{self.name} has no boundaries yet. Call its `adapt` first.")
        return self._encode(ops.digitize(inputs, self.bin_boundaries), len(self.bin_boundaries) + 1)


@catalog.register()
class IntegerLookup(_Encoder):
    """Number the values in `vocabulary` from 1, and give any other value 0."""

    def __init__(
        self,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        *,
        vocabulary: Sequence[int] | None = None,
        output_mode: str = "int",
        **kwargs: Any,
    ) -> None:
        for argument, usual in _FIXED_IN_LOOKUP.items():
            if (value := kwargs.pop(argument, usual)) != usual:
                raise ValueError(f"Denselet has no `IntegerLookup` with {argument}={value!r}.")
        kwargs.pop("vocabulary_size", None)  # Keras's files note it, though it follows.
        super().__init__(output_mode, **kwargs)
        self.max_tokens = max_tokens
        self.num_oov_indices = one_of("num_oov_indices", num_oov_indices, (0, 1))
        self.vocabulary = None if vocabulary is None else self._tokens(vocabulary)

    def adapt(self, data: Any) -> None:
        """Take the commonest values first and, as in Keras, the larger of two equally common."""
        values, counts = np.unique(self._values_to_adapt(data), return_counts=True)
        room = self.max_tokens and self.max_tokens - self.num_oov_indices
        self.vocabulary = self._tokens(values[np.argsort(counts, kind="stable")[::-1][:room]])

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[int]:
        return [-1] * self.num_oov_indices * include_special_tokens + (self.vocabulary or [])

    def vocabulary_size(self) -> int:
        return len(self.get_vocabulary())

    def call(self, inputs: Tensor) -> Tensor:
        if self.vocabulary is None:
            raise ValueError(f"{self.name} has no vocabulary yet. Call its `adapt` first.")
        tokens, order = np.sort(self.vocabulary), np.argsort(self.vocabulary)
        index = ops.digitize(inputs, tokens) - 1
        known = look_up(as_tensor(tokens), index) == inputs
        codes = ops.where(known, look_up(as_tensor(order), index), -1) + self.num_oov_indices
        if not self.num_oov_indices:
            advice = "That value is not in the vocabulary, and `num_oov_indices` is 0."
            check = trace.IndexCheck(codes, len(tokens), f"codes from {self.name}", advice)
            trace.current().checks.append(check)
        return self._encode(codes, self.vocabulary_size())

    def _tokens(self, vocabulary: Any) -> list[int]:
        values = checked(vocabulary, f"the vocabulary of {self.name}")
        if self.num_oov_indices:
            values = values[values != -1]  # Keras's name for any unknown value.
        is_exact = (values % 1 == 0) & (np.abs(values) < _EXACT_BELOW)
        if not is_exact.all() or len(np.unique(values)) < values.size:
            raise ValueError(
                f"{self.name} expected distinct whole numbers smaller than {_EXACT_BELOW:,}, but "
                f"got {values}. Number the categories with pandas.factorize instead."
            )
        return list(map(int, values))


def _quantiles(ascending: NDArray[Any], spacing: float) -> NDArray[Any]:
    if len(ascending) * spacing < 1:
        return ascending
    shares = np.arange(1, len(ascending) + 1) / len(ascending)
    return np.array(np.interp(spacing + np.arange(0, 1, spacing), shares, ascending), np.float32)
