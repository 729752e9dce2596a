"""What the files need of a model, and the methods that write and read them.

Only this file of the package is imported with `Model`. The rest loads on first use.
"""

import inspect
from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

from denselet import saving
from denselet.core import nest, trace
from denselet.runtime.step import placeholders
from denselet.training.trainer import Trainer


class Saveable(Trainer):
    """The part of `Model` that meets files."""

    _first_input_shape: Any = None

    def save(self, filepath: str | PathLike[str], overwrite: bool = True, **kwargs: Any) -> None:
        """Write the whole model to a `.keras` or `.h5` file. Arguments: see `saving.save_model`."""
        saving.save_model(self, filepath, overwrite, **kwargs)

    def save_weights(self, filepath: str | PathLike[str], overwrite: bool = True) -> None:
        """Write the weights to a `.weights.h5` file."""
        saving.save_weights(self, filepath, overwrite)

    def load_weights(
        self, filepath: str | PathLike[str], skip_mismatch: bool = False, by_name: bool = False
    ) -> None:
        """Take the weights from a file: all of them or, on an error, none.

        Args:
            filepath (str or path): A `.keras`, `.weights.h5` or `.h5` file.
            skip_mismatch (bool, default False): Warn of a layer that does not fit, and go on.
            by_name (bool, default False): Match layers by name. Needs the older `.h5` layout.
        """
        saving.load_weights(self, filepath, skip_mismatch, by_name)

    def to_json(self, **kwargs: Any) -> str:
        """Describe the layers, without weights, for `model_from_json`."""
        return saving.model_to_json(self, **kwargs)

    def get_build_config(self) -> dict[str, Any] | None:
        shape = self.input_shape if self._wiring else self._first_input_shape
        return None if shape is None else {"input_shape": shape}

    def build_from_config(self, config: Mapping[str, Any]) -> None:
        if not self.built and config.get("input_shape"):
            self._trace_on_placeholders(config["input_shape"])

    def get_compile_config(self) -> dict[str, Any] | None:
        if self._objective is None:
            return None
        arguments = {"optimizer": self.optimizer, **self._objective.arguments}
        return dict(saving.serialize_keras_object(arguments))

    def compile_from_config(self, config: Mapping[str, Any]) -> None:
        self.compile(**saving.deserialize_keras_object(dict(config)))

    def _trace(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        # A subclass can be built again only from this. One that needs more is left to its caller.
        if self._first_input_shape is None and _needs_one_argument(self.call):
            self._first_input_shape = nest.map_leaves(lambda x: x.shape, inputs)
        return super()._trace(inputs, *args, **kwargs)

    def _trace_on_placeholders(self, shapes: Any) -> None:
        with trace.recording():
            self(placeholders(shapes))


def _needs_one_argument(call: Callable[..., Any]) -> bool:
    _, *others = inspect.signature(call).parameters.values()
    return all(
        p.default is not p.empty or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in others
    )
