"""What the caller of an exported model sees: arrays for a network, and a struct for a table."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from denselet.export.c import text
from denselet.export.c.body import Body
from denselet.export.formula import Formula, NamedTensor
from denselet.export.names import Names

if TYPE_CHECKING:
    from denselet.table.encoding import ColumnEncoder, Encoder
    from denselet.table.encoding.column import Vocabulary

SPARE_TEXT = 16  # Room for the zeros of "3.000", which is the category "3".


class Interface(NamedTuple):
    declarations: list[str]  # For the header, above the function.
    signature: str
    tables: list[str]
    lines: list[str]
    stack: int  # In bytes.
    settings: list[str]  # Macros that the library needs.


def of_network(formula: Formula, prefix: str, names: Names) -> Interface:
    def named(tensors: list[NamedTensor], fallback: str) -> dict[str, NamedTensor]:
        return {names.claim(text.identifier(tensor.name, fallback)): tensor for tensor in tensors}

    inputs, outputs = named(formula.inputs, "input"), named(formula.outputs, "output")
    nodes = (
        {name: tensor.node for name, tensor in tensors.items()} for tensors in (inputs, outputs)
    )
    body = Body(next(nodes), next(nodes), formula.weight_names, names)
    parameters = [
        f"\n    /* {text.quoted(tensor.name)}, of shape {list(tensor.dims[1:])} */"
        f"\n    {'const ' * (name in inputs)}float {name}[{tensor.node.shape.columns}]"
        for name, tensor in (inputs | outputs).items()
    ]
    signature = f"void {prefix}_predict({','.join(parameters)})"
    note = "/* Predict for one example. The arrays are in row-major order, and may not overlap. */"
    return Interface([note], signature, body.tables, body.lines, body.stack, [])


def of_table(formula: Formula, encoder: "Encoder", prefix: str, names: Names) -> Interface:
    fields, members = Names(text.RESERVED), []
    tables, lines, longest = [], [f"float raw[{encoder.width}];"], 0
    for i, part in enumerate(encoder.parts):
        column = part.column
        field = fields.claim(text.identifier(column.name, "column"))
        kind, value = "float ", f"row->{field}"
        if vocabulary := part.vocabulary():
            name = names.claim(f"k_{field}")
            definitions, length = _vocabulary(vocabulary, column.cased, name, names)
            tables += definitions
            kind, value = "const char *", f"code_of({value}, &{name})"
            longest = max(longest, length)
        elif encoder.finite:
            value = f"(isinf({value}) ? NAN : {value})"
        line = f"raw[{i}] = {value};"
        if part.centring:
            origin, scale = map(float, part.centring)
            kind, precise = "double ", f"({value} - {origin!r}) * {scale!r}"
            line = f"split({precise}, &raw[{i}], &raw[{encoder.remainders[i]}]);"
        members.append(f"{kind}{field}; /* {text.quoted(column.name)}: {_meaning(part)} */")
        lines.append(line)

    outputs = {tensor.name: tensor.node for tensor in formula.outputs}
    body = Body({"raw": formula.inputs[0].node}, outputs, formula.weight_names, names)
    answer = formula.outputs[-1].name
    lines += ["", f"float {answer}[1];", *body.lines]
    declarations = [text.block("typedef struct", members) + f" {prefix}_row;\n"]
    if count := len(formula.labels):
        labels = f"const char *const {prefix}_labels[{count}]"
        tables.append(text.array(labels, (text.quoted(str(label)) for label in formula.labels)))
        declarations += [
            f"#define {prefix.upper()}_CLASSES {count}\nextern {labels};\n",
            "/* Write each class's probability, and return the chosen label's index. */",
        ]
        signature = f"int {prefix}_predict(const {prefix}_row *row, float probabilities[{count}])"
        lines.append(f"return clamp_index({answer}[0], {count});")
    else:
        declarations.append("/* Predict the target, in its own units. */")
        signature = f"float {prefix}_predict(const {prefix}_row *row)"
        lines.append(f"return {answer}[0];")
    settings = [f"#define LONGEST_TEXT {longest + SPARE_TEXT}"] if longest else []
    stack = body.stack + 4 * encoder.width + longest
    return Interface(declarations, signature, tables + body.tables, lines, stack, settings)


def _meaning(part: "ColumnEncoder") -> str:
    """What to pass. Nothing here converts a unit or a zone, so the caller must know them."""
    column = part.column
    percent = "%" if column.share == "percent" else None
    units = column.zones if column.kind == "date" else (column.currency, column.unit_name, percent)
    given = [text.quoted(unit) for unit in units if unit]
    return part.export_meaning + (f", in {' or '.join(given)}" if given else "")


def _vocabulary(
    vocabulary: "Vocabulary", cased: bool, name: str, names: Names
) -> tuple[list[str], int]:
    """Define what `code_of` searches, in the form it gives a text. Also measure the longest."""
    missing = {_single_spaced(mark): code for mark, code in vocabulary.missing.items()}
    keys = {
        _key(_single_spaced(spelling), cased): code for spelling, code in vocabulary.known.items()
    }
    definitions, parts = [], []
    for role, codes in {"missing": missing, "known": keys}.items():
        if entries := _entries(codes):
            table = names.claim(f"{name}_{role}")
            definitions.append(text.array(f"static const entry {table}[]", entries))
        parts += [table if entries else "NULL", len(entries)]
    parts += [vocabulary.unknown, int(cased)]
    definitions.append(text.array(f"static const vocabulary {name}", map(str, parts)))
    return definitions, max(map(len, missing | keys))


def _entries(codes: Mapping[bytes, int]) -> list[str]:
    """In `strcmp`'s order. A C string cannot hold a NUL, so no caller can ask for one that does."""
    return [f"{{{text.quoted(key)}, {codes[key]}}}" for key in sorted(codes) if b"\0" not in key]


def _single_spaced(spelling: str) -> bytes:
    return b" ".join(spelling.encode().split())


def _key(spelling: bytes, cased: bool) -> bytes:
    whole = re.sub(rb"\A(-?\d+)\.0+\Z", rb"\1", spelling)
    return whole if cased else whole.lower()
