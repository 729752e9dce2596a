"""A layer that can be trained."""

from typing import Any

from denselet._catalog import unique_name
from denselet._legacy import Keras2Methods
from denselet.core import nest
from denselet.core.symbolic import KerasTensor
from denselet.data.rows import as_inputs, checked, one_each, shaped
from denselet.layers.layer import Layer
from denselet.models.summary import summary
from denselet.models.wiring import Wiring
from denselet.training.trainer import Trainer


class Model(Trainer, Keras2Methods):
    """`Model(inputs, outputs)` joins layers called on `Input`. Or subclass it, and write `call`."""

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
        return self._wiring.play(inputs) if self._wiring else super().call(inputs)

    @property
    def layers(self) -> list[Layer]:
        return list(self._wiring.layers) if self._wiring else super().layers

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

    def _wire(self, wiring: Wiring | None) -> None:
        self._wiring, self.built = wiring, wiring is not None
        self._forget_steps()

    def _require_wiring(self) -> Wiring:
        if self._wiring is None:
            raise AttributeError(f"{self.name} is not connected to an `Input` yet.")
        return self._wiring

    def _arrange_inputs(self, x: Any, role: str) -> Any:
        if self._wiring is None:
            arrays = as_inputs(x, lambda value: checked(value, role))
            return nest.map_leaves(lambda a: a[:, None] if a.ndim == 1 else a, arrays)
        names = _names(self._wiring.inputs)
        shapes = {name: tensor.shape for name, tensor in zip(names, self.inputs, strict=True)}
        parts = zip(one_each(x, shapes, role), shapes.values(), strict=True)
        arrays = [shaped(checked(value, name), dims, name) for (value, name), dims in parts]
        return nest.pack_like(self._wiring.inputs, arrays)

    def _name_outputs(self, outputs: Any) -> list[str]:
        return _names(self._wiring.outputs if self._wiring else outputs)


def _is_single(tensors: Any) -> bool:
    return isinstance(tensors, list | tuple) and len(tensors) == 1


def _names(tensors: Any) -> list[str]:
    """A dict's keys, or else the names of the layers that made the tensors."""
    if isinstance(tensors, dict):
        return sorted(tensors)
    names = [getattr(x, "name", f"output_{i + 1}") for i, x in enumerate(nest.flatten(tensors))]
    return [f"{n}_{names[:i].count(n)}" if n in names[:i] else n for i, n in enumerate(names)]
