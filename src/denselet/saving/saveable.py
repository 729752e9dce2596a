"""The methods by which a model is saved, described and pickled.

Only this file of the package is imported with `Model`. The rest loads on first use.
"""

import inspect
from collections.abc import Callable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, cast

from denselet import saving
from denselet.core import nest, trace
from denselet.core.symbolic import Call, KerasTensor
from denselet.layers.input import fed
from denselet.layers.layer import Layer
from denselet.saving.registry import CustomObjects, custom_object_scope

if TYPE_CHECKING:
    from denselet.models import Model


class Saveable(Layer):
    """The part of `Model` that meets files."""

    _first_input_shape: Any = None

    def save(self, filepath: str | PathLike[str], overwrite: bool = True, **kwargs: Any) -> None:
        """Write the layers, weights and training state to a `.keras` or `.h5` file."""
        saving.save_model(self._as_model(), filepath, overwrite, **kwargs)

    def export(
        self, filepath: str | PathLike[str], format: str | None = None, verbose: bool | None = None
    ) -> None:
        """Write the model's prediction as "onnx" or "c": by default, as the path's ending says."""
        from denselet.export import export

        files = export(self._as_model(), filepath, format)
        if verbose:
            print(f"Wrote {' and '.join(map(str, files))}")

    def save_weights(self, filepath: str | PathLike[str], overwrite: bool = True) -> None:
        """Write the weights to a `.weights.h5` file."""
        saving.save_weights(self._as_model(), filepath, overwrite)

    def load_weights(
        self, filepath: str | PathLike[str], skip_mismatch: bool = False, by_name: bool = False
    ) -> None:
        """Take the weights from any kind of saved file: all of them or, on an error, none."""
        saving.load_weights(self._as_model(), filepath, skip_mismatch, by_name)

    def to_json(self, **kwargs: Any) -> str:
        """Describe the layers, without weights, for `model_from_json`."""
        return saving.model_to_json(self._as_model(), **kwargs)

    def get_config(self) -> dict[str, Any]:
        from denselet.models import Model, Sequential
        from denselet.saving.graphs import describe_graph

        constructor = type(self).__init__
        if constructor is Sequential.__init__ or (
            constructor is Model.__init__ and self._as_model()._wiring
        ):
            return describe_graph(self._as_model())
        derived = ("inputs", "outputs", "layers", "input_shape")
        return {key: value for key, value in super().get_config().items() if key not in derived}

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: CustomObjects = None) -> Self:
        from denselet.saving.graphs import rebuild_graph

        with custom_object_scope(custom_objects):
            if "layers" in config:
                return cast(Self, rebuild_graph(cast("type[Model]", cls), config))
            return super().from_config(config)

    def get_build_config(self) -> dict[str, Any] | None:
        shape = self.input_shape if self._as_model()._wiring else self._first_input_shape
        return None if shape is None else {"input_shape": shape}

    def build_from_config(self, config: Mapping[str, Any]) -> None:
        if not self.built and config.get("input_shape"):
            self._trace_on_stand_ins(config["input_shape"])

    def get_compile_config(self) -> dict[str, Any] | None:
        model = self._as_model()
        if (objective := model._objective) is None:
            return None
        config: dict[str, Any] = saving.serialize_keras_object(
            {
                "optimizer": model.optimizer,
                "loss": objective.loss,
                "loss_weights": objective.loss_weights,
                "metrics": objective.requested,
                "weighted_metrics": objective.requested_weighted,
            }
        )
        return config

    def compile_from_config(self, config: Mapping[str, Any]) -> None:
        self._as_model().compile(**saving.deserialize_keras_object(dict(config)))

    def __getstate__(self) -> tuple[dict[str, Any], list[tuple[KerasTensor, Call]]]:
        """Leave out traced and compiled steps, and list the links that tensors leave out."""
        wiring = self._as_model()._wiring
        ends = [wiring.inputs, [call.outputs for call in wiring.calls]] if wiring else []
        tensors = nest.flatten([ends, getattr(self, "_tensors", [])])
        links = [(tensor, tensor.call) for tensor in tensors if isinstance(tensor, KerasTensor)]
        return vars(self) | {"_steps": {}}, links

    def __setstate__(self, state: tuple[dict[str, Any], list[tuple[KerasTensor, Call]]]) -> None:
        attributes, links = state
        vars(self).update(attributes)
        for tensor, call in links:
            tensor.call = call

    def _trace(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        # A subclass can be built again only from this. One that needs more is left to its caller.
        if self._first_input_shape is None and _needs_one_argument(self.call):
            self._first_input_shape = nest.map_leaves(lambda x: x.shape, inputs)
        return super()._trace(inputs, *args, **kwargs)

    def _trace_on_stand_ins(self, shapes: Any) -> None:
        with trace.recording():
            self(stand_ins(shapes))

    def _as_model(self) -> "Model":
        return cast("Model", self)


def stand_ins(shapes: Any) -> Any:
    from denselet.saving.limits import require_modest

    if isinstance(shapes, dict):
        return {key: stand_ins(shape) for key, shape in shapes.items()}
    if isinstance(shapes[0], list | tuple | dict):
        return [stand_ins(shape) for shape in shapes]
    require_modest({"input_shape": shapes[1:]})
    return fed((None, *shapes[1:]))[1]


def _needs_one_argument(call: Callable[..., Any]) -> bool:
    _, *others = inspect.signature(call).parameters.values()
    return all(
        p.default is not p.empty or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in others
    )
