"""Render a formula as ONNX. Every matrix keeps its two axes, with the batch along the first."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from denselet._version import __version__
from denselet.engine.graph import Node, Op
from denselet.export.categories import vocabulary
from denselet.export.formula import End, Formula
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
    # The ends choose their names first, so that only a clash among themselves can change one.
    for end in formula.encoder.columns if formula.encoder else formula.inputs:
        b.names.claim(end.name)
    outputs = [end._replace(name=b.names.claim(end.name)) for end in formula.outputs]

    if formula.encoder:
        values = {formula.inputs[0].node: _take_columns(b, formula.encoder)}
    else:
        values = {end.node: _take_input(b, end) for end in formula.inputs}
    for node in formula.nodes:
        if node not in values:
            values[node] = RULES[node.op](b, node, *(values[arg] for arg in node.args))
    for end in outputs:
        give = _give_label if formula.labels and end is outputs[-1] else _give_output
        give(b, end, values[end.node])

    opsets = {node.domain: ML_OPSET for node in b.nodes} | {"": OPSET}
    model = helper.make_model(
        helper.make_graph(b.nodes, "denselet", b.inputs, b.outputs, b.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()],
        ir_version=IR_VERSION,
        producer_name="denselet",
        producer_version=__version__,
    )
    return {path: model.SerializeToString()}


def _declared(name: str, dtype: Any, *sizes: Any) -> Any:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, ["rows", *sizes])


def _take_input(b: Builder, end: End) -> str:
    b.inputs.append(_declared(end.name, end.dtype, *end.dims[1:]))
    x = end.name if end.dtype == "float32" else b.add("Cast", end.name, to=FLOAT)
    return x if len(end.dims) == 2 else b.reshape(x, end.node.shape.columns)


def _take_columns(b: Builder, encoder: "Encoder") -> str:
    parts, remainders = [], []
    for column in encoder.columns:
        x, is_text = column.name, column.kind == "category"
        centring = encoder.centrings.get(column.name)
        b.inputs.append(_declared(x, object if is_text else "float64" if centring else "float32"))
        if centring:
            origin, scale = (b.constant(number, "float64") for number in centring)
            precise = b.add("Mul", b.add("Sub", x, origin), scale)
            x = b.add("Cast", precise, to=FLOAT)
            remainders.append(b.reshape(_remainder(b, precise, x), 1))
        elif is_text:
            known = vocabulary(encoder, column)
            codes = known.codes | dict.fromkeys(known.gaps, known.code_of_gap)
            x = b.add(
                "LabelEncoder",
                x,
                domain="ai.onnx.ml",
                keys_strings=list(codes),
                values_floats=list(map(float, codes.values())),
                default_float=float(known.unknown),
            )
        parts.append(b.reshape(x, 1))
    return b.add("Concat", *parts, *remainders, axis=1)


def _remainder(b: Builder, precise: str, nearest: str) -> str:
    rest = b.add("Cast", b.add("Sub", precise, b.add("Cast", nearest, to=DOUBLE)), to=FLOAT)
    return b.add("Where", b.add("IsInf", nearest), b.number(0), rest)


def _give_output(b: Builder, end: End, x: str) -> None:
    b.outputs.append(_declared(end.name, end.dtype, *end.dims[1:]))
    b.reshape(x, *end.dims[1:], output=end.name)


def _give_label(b: Builder, end: End, places: str) -> None:
    labels = np.array(b.formula.labels, object if isinstance(b.formula.labels[0], str) else None)
    b.outputs.append(_declared(end.name, labels.dtype))
    b.add("Gather", b.array(labels, "labels"), _indices(b, places, len(labels)), output=end.name)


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


def _sum(b: Builder, node: Node, x: str) -> str:
    return b.add("ReduceSum", x, b.constant([1]))


def _largest(b: Builder, node: Node, x: str) -> str:
    size = _sum(b, node, b.add("Abs", x))  # NaN only if a value is, which ReduceMax may skip.
    return b.add("Where", b.add("IsNaN", size), size, b.add("ReduceMax", x, axes=[1]))


def _gather(b: Builder, node: Node, table: str, indices: str) -> str:
    rows, columns, _ = node.args[0].shape
    if node.args[0].op is Op.CONSTANT:
        table = b.reshape(table, columns)
    return b.add("Gather", table, _indices(b, indices, rows))


def _matmul(b: Builder, node: Node, x: str, weights: str) -> str:
    return b.add("Mul" if node.args[1].op is Op.CONSTANT else "MatMul", x, weights)


def _plain(operator: str, **attributes: Any) -> Callable[..., str]:
    return lambda b, node, *inputs: b.add(operator, *inputs, **attributes)


RULES: dict[Op, Callable[..., str]] = {
    Op.CONSTANT: lambda b, node: b.number(node.detail),
    Op.READ: _read,
    Op.ADD: _plain("Add"),
    Op.SUBTRACT: _plain("Sub"),
    Op.MULTIPLY: _plain("Mul"),
    Op.DIVIDE: _plain("Div"),
    Op.MAXIMUM: _plain("Max"),
    Op.MINIMUM: _plain("Min"),
    Op.LESS: lambda b, node, x, y: b.add("Cast", b.add("Less", x, y), to=FLOAT),
    Op.EQUAL: _equal,
    Op.WHERE: _where,
    Op.ABS: _plain("Abs"),
    Op.FLOOR: _plain("Floor"),
    Op.SQRT: _plain("Sqrt"),
    Op.EXP: _plain("Exp"),
    Op.LOG: _plain("Log"),
    Op.TANH: _plain("Tanh"),
    Op.ERF: _plain("Erf"),
    Op.SIN: _plain("Sin"),
    Op.COS: _plain("Cos"),
    Op.BROADCAST: _broadcast,
    Op.SUM: _sum,
    Op.LARGEST: _largest,
    Op.MATMUL: _matmul,
    Op.RESHAPE: lambda b, node, x: b.reshape(x, node.shape.columns),
    Op.CONCATENATE: _plain("Concat", axis=1),
    Op.TAKE: lambda b, node, x: b.add("Gather", x, b.constant(node.detail), axis=1),
    Op.GATHER: _gather,
}
