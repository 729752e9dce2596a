"""Render a formula as ONNX. Every matrix keeps its two axes, with the batch along the first."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from denselet._version import __version__
from denselet.engine.graph import Node, Op
from denselet.export.formula import Formula, NamedTensor
from denselet.export.names import Names

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError("Exporting to ONNX needs `pip install onnx`.") from error

if TYPE_CHECKING:
    from denselet.table.encoding import Encoder

OPSET, ML_OPSET, IR_VERSION = 17, 2, 8
MAX_BYTES = 2**31 - 2**24  # Of weights. A protobuf message, graph included, ends at 2 GiB.
FLOAT, DOUBLE, INT64 = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT64


class Builder:
    """An ONNX graph under construction."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self.nodes: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self.constants: list[Any] = []
        self.names = Names()
        self._small: dict[tuple[str, str], str] = {}

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or self.names.claim(operator)
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def array(self, values: Any, name: str) -> str:
        self.constants.append(numpy_helper.from_array(values, self.names.claim(name)))
        return str(self.constants[-1].name)

    def constant(self, value: Any, dtype: str = "int64") -> str:
        if (key := (repr(value), dtype)) not in self._small:
            self._small[key] = self.array(np.array(value, dtype), "constant")
        return self._small[key]

    def number(self, value: float) -> str:
        return self.constant(value, "float32")

    def reshape(self, x: str, *sizes: Any, output: str = "") -> str:
        return self.add("Reshape", x, self.constant([-1, *sizes]), output=output)


def render(formula: Formula, path: Path) -> dict[Path, bytes]:
    size = sum(node.detail.values.nbytes for node in formula.nodes if node.op is Op.READ)
    if size > MAX_BYTES:
        raise ValueError(f"An ONNX file holds {MAX_BYTES:,} bytes of weights, but got {size:,}.")
    b = Builder(formula)
    # Inputs and outputs are named first, so only a clash between them can change a name.
    for given in formula.encoder.columns if formula.encoder else formula.inputs:
        b.names.claim(given.name)
    outputs = [tensor._replace(name=b.names.claim(tensor.name)) for tensor in formula.outputs]

    if formula.encoder:
        values = {formula.inputs[0].node: _take_columns(b, formula.encoder)}
    else:
        values = {tensor.node: _add_input(b, tensor) for tensor in formula.inputs}
    for node in formula.nodes:
        if node not in values:
            values[node] = RULES[node.op](b, node, *(values[arg] for arg in node.args))
    for tensor in outputs:
        add = _add_label if formula.labels and tensor is outputs[-1] else _add_output
        add(b, tensor, values[tensor.node])

    opsets = {node.domain: ML_OPSET for node in b.nodes} | {"": OPSET}
    model = helper.make_model(
        helper.make_graph(b.nodes, "denselet", b.inputs, b.outputs, b.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()],
        ir_version=IR_VERSION,
        producer_name="denselet",
        producer_version=__version__,
    )
    return {path: model.SerializeToString()}


def _value_info(name: str, dtype: Any, *sizes: Any) -> Any:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, ["rows", *sizes])


def _add_input(b: Builder, tensor: NamedTensor) -> str:
    b.inputs.append(_value_info(tensor.name, tensor.dtype, *tensor.dims[1:]))
    x = tensor.name if tensor.dtype == "float32" else b.add("Cast", tensor.name, to=FLOAT)
    return x if len(tensor.dims) == 2 else b.reshape(x, tensor.node.shape.columns)


def _take_columns(b: Builder, encoder: "Encoder") -> str:
    parts, remainders = [], []
    for part in encoder.parts:
        x, centring, vocabulary = part.column.name, part.centring, part.vocabulary()
        dtype = "float64" if centring else "float32"
        b.inputs.append(_value_info(x, object if vocabulary else dtype))
        if encoder.finite and not vocabulary:
            x = b.add("Where", b.add("IsInf", x), b.constant(np.nan, dtype), x)
        if centring:
            origin, scale = (b.constant(number, "float64") for number in centring)
            precise = b.add("Mul", b.add("Sub", x, origin), scale)
            x = b.add("Cast", precise, to=FLOAT)
            remainders.append(b.reshape(_remainder(b, precise, x), 1))
        elif vocabulary:
            codes = vocabulary.known | vocabulary.missing
            x = b.add(
                "LabelEncoder",
                x,
                domain="ai.onnx.ml",
                keys_strings=list(codes),
                values_floats=list(map(float, codes.values())),
                default_float=float(vocabulary.unknown),
            )
        parts.append(b.reshape(x, 1))
    return b.add("Concat", *parts, *remainders, axis=1)


def _remainder(b: Builder, precise: str, nearest: str) -> str:
    rest = b.add("Cast", b.add("Sub", precise, b.add("Cast", nearest, to=DOUBLE)), to=FLOAT)
    return b.add("Where", b.add("IsInf", nearest), b.number(0), rest)


def _add_output(b: Builder, tensor: NamedTensor, x: str) -> None:
    b.outputs.append(_value_info(tensor.name, tensor.dtype, *tensor.dims[1:]))
    b.reshape(x, *tensor.dims[1:], output=tensor.name)


def _add_label(b: Builder, tensor: NamedTensor, indices: str) -> None:
    labels = np.array(b.formula.labels, object if isinstance(b.formula.labels[0], str) else None)
    b.outputs.append(_value_info(tensor.name, labels.dtype))
    table = b.array(labels, "labels")
    b.add("Gather", table, _indices(b, indices, len(labels)), output=tensor.name)


def _indices(b: Builder, x: str, count: int) -> str:
    """Whole numbers below `count`, from a column that may hold anything, NaN included."""
    x = b.add("Where", b.add("Greater", x, b.number(0)), x, b.number(0))
    x = b.add("Cast", b.add("Min", x, b.number(count)), to=INT64)
    return b.reshape(b.add("Min", x, b.constant(count - 1)))


def _read(b: Builder, node: Node) -> str:
    return b.array(node.detail.values, b.formula.weight_names.get(node.detail, "table"))


def _equal(b: Builder, node: Node, x: str, y: str) -> str:
    # A value differs from itself only if it is NaN, which an optimiser might overlook.
    truth = b.add("Not", b.add("IsNaN", x)) if x == y else b.add("Equal", x, y)
    return b.add("Cast", truth, to=FLOAT)


def _where(b: Builder, node: Node, condition: str, x: str, y: str) -> str:
    return b.add("Where", b.add("Equal", condition, b.number(0)), y, x)


def _broadcast(b: Builder, node: Node, x: str) -> str:
    examples = b.add("Shape", b.inputs[0].name, end=1)
    rows = b.add("Mul", examples, b.constant([node.shape.rows]))
    return b.add("Expand", x, b.add("Concat", rows, b.constant([node.shape.columns]), axis=0))


def _reduce_sum(b: Builder, node: Node, x: str) -> str:
    return b.add("ReduceSum", x, b.constant([1]))


def _reduce_max(b: Builder, node: Node, x: str) -> str:
    size = _reduce_sum(
        b, node, b.add("Abs", x)
    )  # NaN only if a value is, which ReduceMax may skip.
    return b.add("Where", b.add("IsNaN", size), size, b.add("ReduceMax", x, axes=[1]))


def _gather(b: Builder, node: Node, table: str, indices: str) -> str:
    rows, columns, _ = node.args[0].shape
    if node.args[0].op is Op.CONSTANT:
        table = b.reshape(table, columns)
    return b.add("Gather", table, _indices(b, indices, rows))


def _matmul(b: Builder, node: Node, x: str, weights: str) -> str:
    return b.add("Mul" if node.args[1].op is Op.CONSTANT else "MatMul", x, weights)


def _direct(operator: str, **attributes: Any) -> Callable[..., str]:
    return lambda b, node, *inputs: b.add(operator, *inputs, **attributes)


RULES: dict[Op, Callable[..., str]] = {
    Op.CONSTANT: lambda b, node: b.number(node.detail),
    Op.READ: _read,
    Op.ADD: _direct("Add"),
    Op.SUBTRACT: _direct("Sub"),
    Op.MULTIPLY: _direct("Mul"),
    Op.DIVIDE: _direct("Div"),
    Op.MAXIMUM: _direct("Max"),
    Op.MINIMUM: _direct("Min"),
    Op.LESS: lambda b, node, x, y: b.add("Cast", b.add("Less", x, y), to=FLOAT),
    Op.EQUAL: _equal,
    Op.WHERE: _where,
    Op.ABS: _direct("Abs"),
    Op.FLOOR: _direct("Floor"),
    Op.SQRT: _direct("Sqrt"),
    Op.EXP: _direct("Exp"),
    Op.LOG: _direct("Log"),
    Op.TANH: _direct("Tanh"),
    Op.ERF: _direct("Erf"),
    Op.SIN: _direct("Sin"),
    Op.COS: _direct("Cos"),
    Op.BROADCAST: _broadcast,
    Op.REDUCE_SUM: _reduce_sum,
    Op.REDUCE_MAX: _reduce_max,
    Op.MATMUL: _matmul,
    Op.RESHAPE: lambda b, node, x: b.reshape(x, node.shape.columns),
    Op.CONCATENATE: _direct("Concat", axis=1),
    Op.TAKE: lambda b, node, x: b.add("Gather", x, b.constant(node.detail), axis=1),
    Op.GATHER: _gather,
}
