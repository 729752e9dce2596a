"""The statements that work a formula out for one example. A matrix is a flat array of its rows."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from denselet.engine import graph
from denselet.engine.graph import ELEMENTWISE, Node, Op, Shape
from denselet.engine.memory import Matrix
from denselet.export.c import text
from denselet.export.c.text import loop
from denselet.export.names import Names

LONGEST_EXPRESSION = 48  # A longer one gets a line of its own.

EXPRESSIONS = {
    Op.ADD: "({} + {})",
    Op.SUBTRACT: "({} - {})",
    Op.MULTIPLY: "({} * {})",
    Op.DIVIDE: "({} / {})",
    Op.MAXIMUM: "larger({}, {})",
    Op.MINIMUM: "smaller({}, {})",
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
        self.buffers: dict[str, int] = {}
        results = {graph.elementwise(Op.COPY, node): name for name, node in outputs.items()}
        self._arrays = {node: name for name, node in inputs.items()} | results
        self._places: dict[tuple[int, ...], str] = {}

        groups = _fuse(list(results))
        reads = [{_behind(arg) for node in group for arg in node.args} for group in groups]
        readers = Counter(node for nodes in reads for node in nodes)
        self.statements = [f"(void){name};" for name, x in inputs.items() if x not in readers]
        held: dict[Node, str] = {}
        for group, nodes in zip(groups, reads, strict=True):
            if (result := group[-1]) not in results:
                held[result] = self._arrays[result] = self._buffer(result.shape, held)
            rule = _sweep if result.op in ELEMENTWISE else RULES[result.op]
            self.statements.append(rule(self, *group))
            readers.subtract(nodes)
            held = {node: name for node, name in held.items() if readers[node]}

    @property
    def lines(self) -> list[str]:
        return [
            *(f"float {name}[{size}];" for name, size in self.buffers.items()),
            "",
            *self.statements,
        ]

    def array(self, node: Node) -> str:
        """The name of the array that holds `node`. A constant's is defined on first use."""
        if (node := _behind(node)) not in self._arrays:
            values = text.floats(node.detail.values if node.op is Op.READ else node.detail)
            wish = text.identifier(self.weight_names.get(node.detail, ""), "table")
            self._arrays[node] = self._define("float", wish, values)
        return self._arrays[node]

    def places(self, columns: tuple[int, ...]) -> str:
        """An expression for `columns[i]`."""
        if columns == tuple(range(columns[0], columns[0] + len(columns))):
            return _plus(str(columns[0]), "i")
        if columns not in self._places:
            self._places[columns] = self._define("int", "places", list(map(str, columns)))
        return f"{self._places[columns]}[i]"

    def element(self, node: Node, column: str = "i") -> str:
        """The value in row `r` and `column`. A single row or column is repeated."""
        if node.op is Op.CONSTANT:
            return text.floats(node.detail)[0]
        column = column if node.shape.columns > 1 else "0"
        return f"{self.array(node)}[{_plus(_row_start(node.shape), column)}]"

    def row(self, node: Node, column: int = 0) -> str:
        """A pointer into row `r`."""
        return _plus(self.array(node), _row_start(node.shape), str(column))

    def _define(self, kind: str, wish: str, items: Sequence[str]) -> str:
        # The prefix keeps a layer's name clear of all that math.h and string.h declare.
        name = self.names.claim(f"k_{wish}")
        self.tables.append(text.array(f"static const {kind} {name}[{len(items)}]", items))
        return name

    def _buffer(self, shape: Shape, held: Mapping[Node, str]) -> str:
        """The free buffer that fits best, grown if need be, or else a new one."""
        size, busy = shape.rows * shape.columns, set(held.values())
        free = (name for name in self.buffers if name not in busy)
        name = min(free, key=lambda name: abs(self.buffers[name] - size), default=None)
        name = name or self.names.claim(f"v{len(self.buffers)}")
        self.buffers[name] = max(size, self.buffers.get(name, 0))
        return name


def _fuse(results: Sequence[Node]) -> list[list[Node]]:
    """Group the nodes into loops, in running order. Only a group's last node is stored."""
    nodes = [node for node in graph.ancestry(results) if node.args]
    users: dict[Node, set[Node]] = {}  # The groups that use a node, each by its last.
    groups: dict[Node, list[Node]] = {}
    for node in reversed(nodes):
        user, *others = users.get(node, [node])
        fits = not others and {node.op, user.op} <= ELEMENTWISE and node.shape == user.shape
        last = user if fits else node
        groups.setdefault(last, []).append(node)
        for arg in node.args:
            users.setdefault(arg, set()).add(last)
    return [group[::-1] for last, group in reversed(groups.items()) if last.op is not Op.RESHAPE]


def _behind(node: Node) -> Node:
    """Reshaping moves nothing."""
    return _behind(node.args[0]) if node.op is Op.RESHAPE else node


def _plus(*terms: str) -> str:
    return " + ".join(term for term in terms if term != "0") or "0"


def _row_start(shape: Shape) -> str:
    return "0" if shape.rows == 1 else "r" if shape.columns == 1 else f"r * {shape.columns}"


def _over(index: str, count: int, *lines: str) -> str:
    """A loop, unless it would run once: the lines then do not mention `index`."""
    return loop(index, count, *lines) if count > 1 else "\n".join(lines)


def _sweep(body: Body, *group: Node) -> str:
    result, uses = group[-1], Counter(arg for node in group for arg in node.args)
    spelt: dict[Node, str] = {}
    lines = []
    for node in group:
        args = [spelt.get(arg) or body.element(arg) for arg in node.args]
        if node.op is Op.WHERE:
            is_test = args[0].startswith("(float)")
            args[0] = args[0].removeprefix("(float)") if is_test else f"{args[0]} != 0"
        is_nan_test = node.op is Op.EQUAL and node.args[0] is node.args[1]
        value = ("(float)!isnan({})" if is_nan_test else EXPRESSIONS[node.op]).format(*args)
        if node is not result and (uses[node] > 1 or len(value) > LONGEST_EXPRESSION):
            name = body.names.claim("t")
            lines.append(f"const float {name} = {_bare(value)};")
            value = name
        spelt[node] = value
    lines.append(f"{body.element(result)} = {_bare(spelt[result])};")
    return _over("r", result.shape.rows, _over("i", result.shape.columns, *lines))


def _bare(value: str) -> str:
    return value[1:-1] if value.startswith("(") and not value.startswith("(float)") else value


def _reduction(step: str) -> Callable[[Body, Node], str]:
    def rule(body: Body, node: Node) -> str:
        (x,), total = node.args, body.element(node)
        update = f"{total} = {step.format(total, body.element(x, 'i + 1'))};"
        rest = loop("i", x.shape.columns - 1, update)
        return _over("r", node.shape.rows, f"{total} = {body.element(x, '0')};", rest)

    return rule


def _matmul(body: Body, node: Node) -> str:
    x, weights = node.args
    rows, columns, _ = weights.shape
    call = f"multiply({body.row(node)}, {body.row(x)}, {body.array(weights)}, {rows}, {columns});"
    return "\n" + _over("r", node.shape.rows, call)


def _concatenate(body: Body, node: Node) -> str:
    lines, start = [], 0
    for part in node.args:
        size = f"{part.shape.columns} * sizeof(float)"
        lines.append(f"memcpy({body.row(node, start)}, {body.row(part)}, {size});")
        start += part.shape.columns
    return _over("r", node.shape.rows, *lines)


def _column(body: Body, node: Node) -> str:
    """The column that `node.detail` pairs with column `i`."""
    return body.places(node.detail) if len(node.detail) > 1 else str(node.detail[0])


def _take(body: Body, node: Node) -> str:
    (x,) = node.args
    source = body.element(x, _column(body, node) if x.shape.columns > 1 else "0")
    line = f"{body.element(node)} = {source};"
    return _over("r", node.shape.rows, _over("i", node.shape.columns, line))


def _spread(body: Body, node: Node) -> str:
    (x,), (rows, columns, _) = node.args, node.shape
    target = body.element(node, _column(body, node) if columns > 1 else "0")
    adding = _over("r", rows, _over("i", x.shape.columns, f"{target} += {body.element(x)};"))
    return f"memset({body.array(node)}, 0, {rows * columns} * sizeof(float));\n{adding}"


def _gather(body: Body, node: Node) -> str:
    table, indices = node.args
    rows, columns, _ = table.shape
    name, row = body.array(table), f"place({body.element(indices)}, {rows})"
    if columns == 1:
        return _over("r", node.shape.rows, f"{body.element(node)} = {name}[{row}];")
    line = f"memcpy({body.row(node)}, {name} + {row} * {columns}, {columns} * sizeof(float));"
    return _over("r", node.shape.rows, line)


RULES: dict[Op, Callable[..., str]] = {
    Op.SUM: _reduction("{} + {}"),
    Op.LARGEST: _reduction(EXPRESSIONS[Op.MAXIMUM]),
    Op.MATMUL: _matmul,
    Op.CONCATENATE: _concatenate,
    Op.TAKE: _take,
    Op.SPREAD: _spread,
    Op.GATHER: _gather,
}
