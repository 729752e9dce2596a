"""A layer that can be trained."""

from collections.abc import Mapping
from html import escape
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Self

from denselet import _hooks
from denselet._catalog import unique_name
from denselet.compat.spellings import Keras2Methods
from denselet.core import nest
from denselet.core.symbolic import Call, KerasTensor
from denselet.data.rows import as_inputs, checked, one_each, shaped
from denselet.layers.layer import Layer
from denselet.models.summary import summary
from denselet.models.wiring import Wiring, names_of
from denselet.saving.registry import CustomObjects, custom_object_scope
from denselet.saving.saveable import Saveable


class Model(Saveable, Keras2Methods):
    """Layers joined into a network that can be trained. Or subclass it, and write `call`.

    Args:
        inputs (tensor, list or dict, default None): What `Input` returned.
        outputs (tensor, list or dict, default None): What layers made from `inputs`.
        name (str, default None): Unique within any model that holds this one.
    """

    def __init__(
        self, inputs: Any = None, outputs: Any = None, name: str | None = None, **kwargs: Any
    ) -> None:
        wired = inputs is not None or outputs is not None
        default_name = unique_name("functional") if wired and not name else None
        super().__init__(name=name or default_name, **kwargs)
        self._wiring: Wiring | None = None
        if wired:
            self._wire(Wiring(inputs, outputs[0] if _is_single(outputs) else outputs))

    summary = summary

    def call(self, inputs: Any) -> Any:
        return self._wiring.replay(inputs) if self._wiring else super().call(inputs)

    def build(self, input_shape: Any) -> None:
        """A subclass with no `build` of its own builds its layers by tracing `call`."""
        if type(self).build is Model.build:
            Layer.compute_output_shape(self, input_shape)  # An override would not trace.

    def _build_for(self, arguments: Mapping[str, Any]) -> None:
        if type(self).build is not Model.build:
            super()._build_for(arguments)

    @property
    def layers(self) -> list[Layer]:
        return list(self._wiring.layers) if self._wiring else super().layers

    @layers.setter
    def layers(self, layers: list[Layer]) -> None:
        raise AttributeError("`Model.layers` is kept by the model. Use another name for yours.")

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        if (name is None) == (index is None):
            raise ValueError(f"Expected a name or an index, but got {name=} and {index=}.")
        layers = self.layers
        for position, layer in enumerate(layers):
            if layer.name == name or index in (position, position - len(layers)):
                return layer
        names = [layer.name for layer in layers]
        raise ValueError(f"No such layer: {name or index!r}. {self.name} has {names}.")

    @property
    def input_names(self) -> list[str]:
        return names_of(self._require_wiring().inputs)

    @property
    def output_names(self) -> list[str]:
        return names_of(self.output)

    @property
    def input(self) -> Any:
        inputs = self._require_wiring().inputs
        return inputs[0] if _is_single(inputs) else inputs

    @property
    def output(self) -> Any:
        return self._require_wiring().outputs

    @property
    def inputs(self) -> list[KerasTensor]:
        return nest.flatten(self.input)

    @property
    def outputs(self) -> list[KerasTensor]:
        return nest.flatten(self.output)

    def export(
        self, filepath: str | PathLike[str], format: str | None = None, verbose: bool | None = None
    ) -> None:
        """Write the model's prediction as "onnx" or "c": by default, as the path's ending says."""
        files = export_model(self, filepath, format)
        if verbose:
            print(f"Wrote {' and '.join(map(str, files))}")

    def get_config(self) -> dict[str, Any]:
        from denselet.models.graphs import describe_graph

        if self._is_plain_graph():
            return describe_graph(self)
        derived = ("inputs", "outputs", "layers", "input_shape")
        return {key: value for key, value in super().get_config().items() if key not in derived}

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: CustomObjects = None) -> Self:
        from denselet.models.graphs import rebuild_graph

        with custom_object_scope(custom_objects):
            if "layers" not in config:
                return super().from_config(config)
            model: Self = rebuild_graph(cls, config)
            return model

    def __getstate__(self) -> tuple[dict[str, Any], list[tuple[KerasTensor, Call]]]:
        """Leave out traced and compiled steps, and list the links that tensors leave out."""
        wiring = self._wiring
        ends = [wiring.inputs, [call.outputs for call in wiring.calls]] if wiring else []
        tensors = nest.flatten([ends, getattr(self, "_tensors", [])])
        links = [(tensor, tensor.call) for tensor in tensors if isinstance(tensor, KerasTensor)]
        return vars(self) | {"_steps": {}}, links

    def __setstate__(self, state: tuple[dict[str, Any], list[tuple[KerasTensor, Call]]]) -> None:
        attributes, links = state
        vars(self).update(attributes)
        for tensor, call in links:
            tensor.call = call

    def _repr_html_(self) -> str:
        """What a notebook shows: the summary, and the scores of the last epoch."""
        lines: list[str] = []
        self.summary(print_fn=lines.append)
        if self.history and self.history.epoch:
            last = {name: values[-1] for name, values in self.history.history.items()}
            scores = (f"{name} {x:.4g}" for name, x in last.items() if isinstance(x, float))
            lines.append(f" After epoch {self.history.epoch[-1] + 1}: {', '.join(scores)}")
        return f'<pre style="line-height: 1.2">{"<br>".join(map(escape, lines))}</pre>'

    def _is_plain_graph(self) -> bool:
        """Whether the layers and their links say all that the constructor was given."""
        return type(self).__init__ is Model.__init__ and self._wiring is not None

    def _wire(self, wiring: Wiring | None) -> None:
        self._wiring, self.built = wiring, wiring is not None
        self._forget_steps()

    def _require_wiring(self) -> Wiring:
        if self._wiring is None:
            raise AttributeError(f"{self.name} is not connected to an `Input` yet.")
        return self._wiring

    def _arrange_inputs(self, x: Any, role: str) -> Any:
        _hooks.refuse(self, _hooks.PREDICTING)
        if self._wiring is None:
            arrays = as_inputs(x, lambda value: checked(value, role))
            return nest.map_leaves(lambda a: a[:, None] if a.ndim == 1 else a, arrays)
        names = names_of(self._wiring.inputs)
        shapes = {name: tensor.shape for name, tensor in zip(names, self.inputs, strict=True)}
        by_column = len(names) > 1 or isinstance(self._wiring.inputs, dict)
        named = isinstance(x, Mapping) or (by_column and hasattr(x, "columns"))
        if named and all(name in x for name in names):
            x = {name: x[name] for name in names}  # Other columns, such as the target, may stay.
        parts = zip(one_each(x, shapes, role), shapes.values(), strict=True)
        arrays = [shaped(checked(value, name), dims, name) for (value, name), dims in parts]
        return nest.pack_like(self._wiring.inputs, arrays)

    def _name_outputs(self, outputs: Any) -> list[str]:
        return names_of(self._wiring.outputs if self._wiring else outputs)


def export_model(model: Any, path: str | PathLike[str], format: str | None) -> list[Path]:
    """Serve the `export` methods. The exporters stand above all models, and load on first use."""
    return list(import_module("denselet.export").export(model, path, format))


def _is_single(tensors: Any) -> bool:
    return isinstance(tensors, list | tuple) and len(tensors) == 1
