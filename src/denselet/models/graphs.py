"""How the layers of a Sequential or Functional model are joined, as Keras writes it down."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from denselet._catalog import unused_name
from denselet.core import nest
from denselet.core.symbolic import Call, KerasTensor
from denselet.layers import InputLayer, Layer
from denselet.models.model import Model
from denselet.models.sequential import Sequential
from denselet.models.wiring import Wiring
from denselet.saving import limits, operations
from denselet.saving.objects import Config, describe, rebuild, serialization_context, tagged

# Keras notes `training=False` on every Dropout call, asked for or not. This marks a real request.
_AS_GIVEN = "kwargs_as_given"


def describe_graph(model: Model) -> Config:
    with serialization_context():
        if isinstance(model, Sequential):
            start = [tensor.call.operation for tensor in model._tensors[:1]]
            graph = {"layers": describe([*start, *model.layers])}
        else:
            graph = _describe_wiring(model._require_wiring())
    return {"name": model.name, "trainable": model.trainable, **graph}


def rebuild_graph(maker: type[Model], config: Mapping[str, Any]) -> Any:
    model: Model
    with serialization_context():
        if "input_layers" in config:
            model = maker(*_GraphBuilder(config).ends(), name=config.get("name"))
        else:
            sequential = maker if issubclass(maker, Sequential) else Sequential
            model = sequential(name=config.get("name"))
            for entry in config["layers"]:
                model._append(_rebuild_layer(entry))
            model._rewire()  # Once, where `add` would go over all the layers each time.
            limits.check_shapes(shape := rebuild(config.get("build_input_shape")))
            model.build_from_config({"input_shape": shape})
    model._trainable = config.get("trainable", True)  # The setter would overrule each layer's own.
    return model


def _describe_wiring(wiring: Wiring) -> Config:
    entries: dict[Layer | Call, Config] = {}
    references: dict[KerasTensor, tuple[str, int, int]] = {}
    taken = {layer.name for layer in wiring.layers}
    uses: Counter[str] = Counter()

    def fresh(stem: str) -> str:
        taken.add(name := unused_name(stem, taken, uses))
        return name

    def enter(key: Layer | Call, entry: Config, name: str) -> None:
        entry.update(name=name, inbound_nodes=[])
        entries[key] = entry

    def operand(value: Any) -> Any:
        if not isinstance(value, KerasTensor):
            return describe(value)
        facts = {"shape": list(value.shape), "dtype": "float32"}
        return tagged("__keras_tensor__", facts | {"keras_history": list(references[value])})

    def end(tensor: KerasTensor) -> list[Any]:
        name, use, index = references[tensor]
        return [name, use + _counts_itself(entries.get(tensor.call.operation, {})), index]

    for tensor in nest.flatten(wiring.inputs):
        source = tensor.call.operation
        if not isinstance(source, InputLayer):  # The model was cut from the middle of another.
            source = InputLayer(batch_shape=tensor.shape, name=fresh(tensor.name))
        enter(source, describe(source), source.name)
        references[tensor] = source.name, 0, 0
    for call in wiring.calls:
        key = call.operation if isinstance(call.operation, Layer) else call
        args, kwargs = list(call.args), call.kwargs
        if isinstance(key, Call):
            name = fresh(call.operation.__name__)
            (entry, args), kwargs = operations.describe_operation(call, name), {}
            enter(key, entry, name)
        elif key not in entries:
            enter(key, describe(key), key.name)
        nodes = entries[key]["inbound_nodes"]
        for index, tensor in enumerate(nest.flatten(call.outputs)):
            references[tensor] = entries[key]["name"], len(nodes), index
        node = _as_lists(nest.map_leaves(operand, {"args": args, "kwargs": kwargs}))
        nodes.append(node | ({_AS_GIVEN: True} if kwargs else {}))
    return {
        "layers": list(entries.values()),
        "input_layers": _as_lists(nest.map_leaves(end, wiring.inputs)),
        "output_layers": _as_lists(nest.map_leaves(end, wiring.outputs)),
    }


@dataclass
class _TensorRef:
    """Stands for a tensor until it is made: which output of which use of which layer."""

    name: str
    use: int
    index: int


class _GraphBuilder:
    """Calls each layer of a Functional config on the tensors that the config names."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = config
        self.entries = {entry["name"]: entry for entry in config["layers"]}
        self.outputs: dict[tuple[str, int], list[KerasTensor]] = {}
        nodes = [node for entry in self.entries.values() for node in entry["inbound_nodes"]]
        self.keras_2 = any(isinstance(node, list) for node in nodes)

    def ends(self) -> tuple[Any, Any]:
        """Make all the calls, and return the model's inputs and outputs."""
        calls: dict[tuple[str, int], Call] = {}
        order: TopologicalSorter[tuple[str, int]] = TopologicalSorter()
        for name, entry in self.entries.items():
            part = self._part(name, entry)
            for use, node in enumerate(entry["inbound_nodes"]):
                call = calls[name, use] = Call(part, *self._arguments(node))
                operands = nest.flatten((call.args, call.kwargs))
                earlier = [(x.name, x.use) for x in operands if isinstance(x, _TensorRef)]
                order.add((name, use), *earlier, *([(name, use - 1)] if use else []))
        try:
            for key in filter(calls.__contains__, order.static_order()):
                args, kwargs = self._filled((calls[key].args, calls[key].kwargs))
                self.outputs[key] = nest.flatten(calls[key].operation(*args, **kwargs))
        except CycleError as error:
            raise ValueError(f"Nothing leads to the input of {error.args[1][0][0]!r}.") from None
        inputs, outputs = (self._end(self.config[key]) for key in ("input_layers", "output_layers"))
        return self._filled(inputs), self._filled(outputs)

    def _part(self, name: str, entry: Config) -> Callable[..., Any]:
        if operations.is_operation(entry):
            return operations.rebuild_operation(entry)
        if isinstance(layer := _rebuild_layer(entry), InputLayer):
            self.outputs[name, 0] = [layer.output]
        return layer

    def _arguments(self, node: Any) -> tuple[tuple[Any, ...], Config]:
        if isinstance(node, list):  # Keras 2: [name, use, index, kwargs] for each tensor.
            tensors = [self._end(source[:3]) for source in node]
            kwargs = rebuild(node[0][3]) if len(node[0]) > 3 else {}
            return (tensors[0] if len(tensors) == 1 else tensors,), kwargs
        args, kwargs = self._operand(node["args"]), self._operand(node["kwargs"])
        if all(mask is None for mask in nest.flatten(kwargs.get("mask"))):
            kwargs.pop("mask", None)
        if not node.get(_AS_GIVEN) and not kwargs.get("training"):
            kwargs.pop("training", None)
        return tuple(args), kwargs

    def _operand(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._operand(item) for item in value]
        if not isinstance(value, dict):
            return value
        match value.get("class_name"):
            case "__keras_tensor__":
                return _TensorRef(*value["config"]["keras_history"])
            case "__tuple__":
                return tuple(self._operand(value.get("items") or value["config"]["value"]))
            case None:
                return {key: self._operand(item) for key, item in value.items()}
        return rebuild(value)

    def _end(self, reference: Any) -> Any:
        if isinstance(reference, dict) and "class_name" not in reference:
            return {key: self._end(item) for key, item in reference.items()}
        reference = rebuild(reference)
        if not isinstance(reference[0], str):
            return [self._end(item) for item in reference]
        name, use, index = reference
        return _TensorRef(
            name, max(use - _counts_itself(self.entries[name], self.keras_2), 0), index
        )

    def _filled(self, values: Any) -> Any:
        return nest.map_leaves(
            lambda x: self._tensor(x) if isinstance(x, _TensorRef) else x, values
        )

    def _tensor(self, reference: _TensorRef) -> KerasTensor:
        if (outputs := self.outputs.get((reference.name, reference.use))) is None:
            raise ValueError(f"Nothing leads to the output of {reference.name!r}.")
        return outputs[reference.index]


def _counts_itself(entry: Config, keras_2: bool = False) -> bool:
    """Whether Keras takes a nested model's own wiring to be its first use."""
    config = entry.get("config", {})
    if keras_2 and entry["class_name"] == "Sequential":
        return "batch_input_shape" in config["layers"][0]["config"]
    return "input_layers" in config


def _rebuild_layer(entry: Config) -> Layer:
    if not isinstance(layer := rebuild(entry), Layer):
        raise ValueError(f"Expected a layer, but got {layer!r}.")
    return layer


def _as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_lists(item) for key, item in value.items()}
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value
