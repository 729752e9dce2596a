"""The C statements that predict for one example. A matrix is a flat array of its rows."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from denselet.engine import graph
from denselet.engine.graph import ELEMENTWISE, Node, Op, Shape, owner
from denselet.engine.memory import Matrix
from denselet.engine.passes.allocation import allocate
from denselet.engine.passes.fusion import Kernel, fuse
from denselet.engine.passes.rewrite import rewrite
from denselet.export.c import text
from denselet.export.c.text import loop
from denselet.export.names import Names

LONGEST_EXPRESSION = 48  # A longer one gets a line of its own.

EXPRESSIONS = {
    Op.ADD: "({} + {})",
    Op.SUBTRACT: "({} - {})",
    Op.MULTIPLY: "({} * {})",
    Op.DIVIDE: "({} / {})",
    Op.MAXIMUM: "max_or_nan({}, {})",
    Op.MINIMUM: "min_or_nan({}, {})",
    Op.LESS: "(float)({} < {})",
    Op.EQUAL: "(float)({} == {})",
    Op.WHERE: "({} ? {} : {})",
    Op.ABS: "fabsf({})",
    Op.FLOOR: "floorf({})",
    Op.SQRT: "sqrtf({})",
    Op.EXP: "expf({})",
    Op.LOG: "logf({})",
    Op.TANH: "tanhf({})",
    Op.ERF: "erff({})",
    Op.SIN: "sinf({})",
    Op.COS: "cosf({})",
    Op.COPY: "{}",
    Op.BROADCAST: "{}",
}
CALLED = frozenset(form.partition("(")[0] for form in EXPRESSIONS.values())


class Body:
    """`inputs` and `outputs` give the node of each array that the function is handed, by name."""

    def __init__(
        self,
        inputs: Mapping[str, Node],
        outputs: Mapping[str, Node],
        weight_names: Mapping[Matrix, str],
        names: Names,
    ) -> None:
        self.names, self.weight_names = names, weight_names
        self.tables: list[str] = []
        self._index_tables: dict[tuple[int, ...], str] = {}
        values = rewrite(list(outputs.values()), [_lower])
        results = [graph.elementwise(Op.COPY, value) for value in values]
        kernels = fuse(results, capacity=1, fusible=ELEMENTWISE)
        buffers, sizes = allocate(kernels, lambda shape: shape.rows * shape.columns, resize=True)

        locals_ = [names.claim(f"v{index}") for index in range(len(sizes))]
        given = {node.detail: name for name, node in inputs.items()}
        read = {node: given[node.detail] for node in graph.toposort(values) if node.detail in given}
        self.arrays = read | dict(zip(results, outputs, strict=True))
        self.arrays |= {node: locals_[index] for node, index in buffers.items()}
        self.stack = 4 * sum(sizes)  # In bytes.
        self.lines = [
            *(f"float {name}[{size}];" for name, size in zip(locals_, sizes, strict=True)),
            "",
            *(f"(void){name};" for name in inputs if name not in read.values()),
            *map(self._statement, kernels),
        ]

    def array(self, node: Node) -> str:
        """The name of the array that holds `node`. A constant's is defined on first use."""
        if (node := owner(node)) not in self.arrays:
            values = text.floats(node.detail.values if node.op is Op.READ else node.detail)
            name = text.identifier(self.weight_names.get(node.detail, ""), "table")
            self.arrays[node] = self._define("float", name, values)
        return self.arrays[node]

    def column(self, columns: tuple[int, ...]) -> str:
        """An expression for `columns[i]`."""
        if columns == tuple(range(columns[0], columns[0] + len(columns))):
            return _plus(str(columns[0]), "i" if len(columns) > 1 else "0")
        if columns not in self._index_tables:
            self._index_tables[columns] = self._define("int", "columns", list(map(str, columns)))
        return f"{self._index_tables[columns]}[i]"

    def element(self, node: Node, column: str = "i") -> str:
        """The value in row `r` and `column`. A single row or column is repeated."""
        if node.op is Op.CONSTANT:
            return text.floats(node.detail)[0]
        column = column if node.shape.columns > 1 else "0"
        return f"{self.array(node)}[{_plus(_row_start(node.shape), column)}]"

    def row(self, node: Node, column: int = 0) -> str:
        """A pointer into row `r`."""
        return _plus(self.array(node), _row_start(node.shape), str(column))

    def _define(self, kind: str, preferred: str, items: Sequence[str]) -> str:
        # The prefix keeps a layer's name clear of all that math.h and string.h declare.
        name = self.names.claim(f"k_{preferred}")
        self.tables.append(text.array(f"static const {kind} {name}[{len(items)}]", items))
        return name

    def _statement(self, kernel: Kernel) -> str:
        node = kernel.nodes[0]
        lines = RULES[node.op](self, node) if node.op in RULES else _fused_loop(self, kernel)
        return "\n" * (node.op is Op.MATMUL) + _over("r", kernel.shape.rows, *lines)


def _lower(node: Node) -> Node | None:
    """Inputs are read where they are. Arrays have no padding, so a reshape moves nothing."""
    op = {Op.FEED: Op.READ, Op.RESHAPE: Op.VIEW}.get(node.op)
    return Node(op, node.args, node.shape, node.detail) if op else None


def _plus(*terms: str) -> str:
    return " + ".join(term for term in terms if term != "0") or "0"


def _row_start(shape: Shape) -> str:
    return "0" if shape.rows == 1 else "r" if shape.columns == 1 else f"r * {shape.columns}"


def _over(index: str, count: int, *lines: str) -> str:
    """A loop, unless it would run once: the lines then do not mention `index`."""
    return loop(index, count, *lines) if count > 1 else "\n".join(lines)


def _fused_loop(body: Body, kernel: Kernel) -> list[str]:
    uses = Counter(arg for node in kernel.nodes for arg in node.args)
    expressions: dict[Node, str] = {}
    lines = []
    for node in kernel.nodes:
        args = [expressions.get(arg) or body.element(arg) for arg in node.args]
        if node.op is Op.WHERE:
            is_test = args[0].startswith("(float)")
            args[0] = args[0].removeprefix("(float)") if is_test else f"{args[0]} != 0"
        is_nan_test = node.op is Op.EQUAL and node.args[0] is node.args[1]
        value = ("(float)!isnan({})" if is_nan_test else EXPRESSIONS[node.op]).format(*args)
        is_stored = node in body.arrays
        if uses[node] + is_stored > 1 or (uses[node] and len(value) > LONGEST_EXPRESSION):
            name = body.names.claim("t")
            lines.append(f"const float {name} = {_bare(value)};")
            value = name
        if is_stored:
            lines.append(f"{body.element(node)} = {_bare(value)};")
        expressions[node] = value
    return [_over("i", kernel.shape.columns, *lines)]


def _bare(value: str) -> str:
    return value[1:-1] if value.startswith("(") and not value.startswith("(float)") else value


def _reduce(body: Body, node: Node) -> list[str]:
    (x,), total = node.args, body.element(node)
    step = EXPRESSIONS[Op.ADD if node.op is Op.REDUCE_SUM else Op.MAXIMUM]
    update = f"{total} = {_bare(step.format(total, body.element(x, 'i + 1')))};"
    return [f"{total} = {body.element(x, '0')};", loop("i", x.shape.columns - 1, update)]


def _matmul(body: Body, node: Node) -> list[str]:
    x, weights = node.args
    rows, columns, _ = weights.shape
    return [f"multiply({body.row(node)}, {body.row(x)}, {body.array(weights)}, {rows}, {columns});"]


def _concatenate(body: Body, node: Node) -> list[str]:
    lines, start = [], 0
    for part in node.args:
        size = f"{part.shape.columns} * sizeof(float)"
        lines.append(f"memcpy({body.row(node, start)}, {body.row(part)}, {size});")
        start += part.shape.columns
    return lines


def _take(body: Body, node: Node) -> list[str]:
    (x,) = node.args
    source = body.element(x, body.column(node.detail) if x.shape.columns > 1 else "0")
    return [_over("i", node.shape.columns, f"{body.element(node)} = {source};")]


def _gather(body: Body, node: Node) -> list[str]:
    table, indices = node.args
    rows, columns, _ = table.shape
    name, row = body.array(table), f"clamp_index({body.element(indices)}, {rows})"
    if columns == 1:
        return [f"{body.element(node)} = {name}[{row}];"]
    return [f"memcpy({body.row(node)}, {name} + {row} * {columns}, {columns} * sizeof(float));"]


# The statements for row `r` of each primitive that is not element-wise.
RULES: dict[Op, Callable[[Body, Node], list[str]]] = {
    Op.REDUCE_SUM: _reduce,
    Op.REDUCE_MAX: _reduce,
    Op.MATMUL: _matmul,
    Op.CONCATENATE: _concatenate,
    Op.TAKE: _take,
    Op.GATHER: _gather,
}
