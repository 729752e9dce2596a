"""Write LLVM's textual IR from Python expressions."""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Type(NamedTuple):
    element: str
    lanes: int = 0  # Zero for a scalar.

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.element}>" if self.lanes else self.element

    @property
    def is_float(self) -> bool:
        return self.element in ("float", "double")


I64, POINTER, VOID = Type("i64"), Type("ptr"), Type("void")


def floats(lanes: int) -> Type:
    return Type("float", lanes)


class Module:
    def __init__(self) -> None:
        self.declarations: dict[str, None] = {}  # An ordered set.
        self._names: dict[str, str] = {}

    def define(self, text: str, name: str | None = None) -> str:
        """Add a definition with `@@` for its name. Equal definitions are compiled only once."""
        return self._names.setdefault(text, f"@{name or f'part{len(self._names)}'}")

    def render(self, lanes: int) -> str:
        definitions = (text.replace("@@", name) for text, name in self._names.items())
        bits = lanes * 32  # Unless told, LLVM splits 512-bit vectors on some processors.
        width = f'"min-legal-vector-width"="{bits}" "prefer-vector-width"="{bits}"'
        attributes = f"attributes #0 = {{ noinline {width} }}"
        return "\n".join([*self.declarations, *definitions, attributes])


class Function:
    """A function being written. `for` statements over its methods write loops and branches."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.parameters: list[Value] = []
        self._locals: list[str] = []
        self._lines: list[str] = []

    def parameter(self, type: Type) -> "Value":
        self.parameters.append(Value(self, type, f"%p{len(self.parameters)}"))
        return self.parameters[-1]

    def finish(self, exported_as: str | None = None) -> str:
        """Add the function to its module, and return its name."""
        linkage = "" if exported_as else "internal "
        parameters = ", ".join(map(str, self.parameters))
        body = "\n".join([*self._locals, *self._lines, "ret void"])
        text = f"define {linkage}void @@({parameters}) nounwind #0 {{\n{body}\n}}"
        return self.module.define(text, exported_as)

    def emit(self, instruction: str) -> None:
        self._lines.append(instruction)

    def value(self, type: Type, instruction: str) -> "Value":
        name = f"%v{len(self._lines)}"
        self.emit(f"{name} = {instruction}")
        return Value(self, type, name)

    def constant(self, type: Type, number: float | Sequence[float]) -> "Value":
        if isinstance(number, Sequence):
            items = ", ".join(f"{type.element} {_literal(type, item)}" for item in number)
            return Value(self, type, f"<{items}>")
        literal = _literal(type, number)
        return Value(self, type, f"splat ({type.element} {literal})" if type.lanes else literal)

    def integer(self, index: "Index") -> "Value":
        return index if isinstance(index, Value) else self.constant(I64, index)

    def call(self, name: str, *args: "Value", returns: Type = VOID) -> "Value":
        if name.startswith("@llvm."):
            types = ", ".join(str(arg.type) for arg in args)
            self.module.declarations[f"declare {returns} {name}({types})"] = None
        instruction = f"call {returns} {name}({', '.join(map(str, args))})"
        if returns != VOID:
            return self.value(returns, instruction)
        self.emit(instruction)
        return Value(self, VOID, "")

    def local(self, type: Type, count: int = 1) -> "Value":
        """Reserve stack memory. LLVM keeps it in registers unless it is indexed at run time."""
        name = f"%local{len(self._locals)}"
        self._locals.append(f"{name} = alloca {type}, i32 {count}, align 64")
        return Value(self, POINTER, name)

    def variable(self, initial: "Value") -> "Variable":
        variable = Variable(self.local(initial.type), initial.type)
        variable.set(initial)
        return variable

    def loop(self, start: "Index", stop: "Index", step: "Index" = 1) -> Iterator["Index"]:
        """Write a loop over a range: iterate over this, once, to write its body."""
        if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
            trips = range(start, stop, step)
            if len(trips) <= 1:
                yield from trips
                return
        counter = self.variable(self.integer(start))
        body, after = self._labels()
        self._branch(counter.get() < stop, body, after, then=body)
        index = counter.get()
        yield index
        counter.set(index + step)
        self._branch(counter.get() < stop, body, after, then=after)

    def when(self, condition: "Value | bool") -> Iterator[None]:
        """Write a branch: iterate over this to write what happens if `condition` holds."""
        if isinstance(condition, bool):
            yield from [None] * condition
            return
        body, after = self._labels()
        self._branch(condition, body, after, then=body)
        yield None
        self.emit(f"br label %{after}\n{after}:")

    def until(self, condition: Callable[[], "Value"]) -> Iterator[None]:
        """Write a loop that ends once `condition` holds, which may be at the start."""
        body, after = self._labels()
        self.emit(f"br label %test{body}\ntest{body}:")
        self._branch(condition(), after, body, then=body)
        yield None
        self.emit(f"br label %test{body}\n{after}:")

    def minimum(self, a: "Index", b: "Index") -> "Index":
        if isinstance(a, int) and isinstance(b, int):
            return min(a, b)
        return self.call("@llvm.smin.i64", self.integer(a), self.integer(b), returns=I64)

    def _labels(self) -> tuple[str, str]:
        return f"body{len(self._lines)}", f"after{len(self._lines)}"

    def _branch(self, condition: "Value", yes: str, no: str, then: str) -> None:
        self.emit(f"br {condition}, label %{yes}, label %{no}\n{then}:")


Operator = Callable[["Value", "Value | float"], "Value"]


def _arithmetic(on_integers: str, on_floats: str = "") -> Operator:
    def write(a: "Value", b: "Value | float") -> "Value":
        # `contract` allows fused multiply-add and nothing else: NaN and infinity keep meaning.
        name = f"{on_floats} contract" if a.type.is_float else on_integers
        return a.code.value(a.type, f"{name} {a}, {a.like(b).name}")

    return write


def _comparison(on_integers: str, on_floats: str) -> Operator:
    def write(a: "Value", b: "Value | float") -> "Value":
        name = f"fcmp {on_floats}" if a.type.is_float else f"icmp {on_integers}"
        return a.code.value(Type("i1", a.type.lanes), f"{name} {a}, {a.like(b).name}")

    return write


@dataclass(frozen=True, eq=False)
class Value:
    """A value in the function being written. Its operators write instructions."""

    code: Function
    type: Type
    name: str

    __add__ = __radd__ = _arithmetic("add", "fadd")
    __sub__ = _arithmetic("sub", "fsub")
    __mul__ = __rmul__ = _arithmetic("mul", "fmul")
    __truediv__ = __floordiv__ = _arithmetic("udiv", "fdiv")
    __mod__ = _arithmetic("urem")
    __and__ = _arithmetic("and")
    __or__ = _arithmetic("or")
    __xor__ = _arithmetic("xor")
    __lshift__ = _arithmetic("shl")
    __rshift__ = _arithmetic("lshr")
    __lt__ = _comparison("slt", "olt")
    __gt__ = _comparison("sgt", "ogt")
    equals = _comparison("eq", "oeq")
    not_equals = _comparison("ne", "une")

    def __rsub__(self, other: float) -> "Value":
        return self.like(other) - self

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    @property
    def is_constant(self) -> bool:
        return not self.name.startswith("%")

    def like(self, other: "Value | float") -> "Value":
        """`other` as a value: a number becomes a constant of this type."""
        return other if isinstance(other, Value) else self.code.constant(self.type, other)

    def select(self, yes: "Value", no: "Value | float") -> "Value":
        return self.code.value(yes.type, f"select {self}, {yes}, {yes.like(no)}")

    def convert(self, how: str, element: str) -> "Value":
        type = Type(element, self.type.lanes)
        return self.code.value(type, f"{how} {self} to {type}")

    def intrinsic(self, name: str, *others: "Value") -> "Value":
        """Call one of LLVM's functions on float vectors."""
        full_name = f"@llvm.{name}.v{self.type.lanes}f32"
        return self.code.call(full_name, self, *others, returns=self.type)

    def shuffle(self, lanes: Iterable[int], other: "Value | None" = None) -> "Value":
        """Pick lanes by number; those of `other` follow this vector's."""
        picked = list(lanes)
        if picked == list(range(self.type.lanes)):
            return self
        mask = self.code.constant(Type("i32", len(picked)), picked)
        type = Type(self.type.element, len(picked))
        return self.code.value(type, f"shufflevector {self}, {other or self}, {mask}")

    def splat(self, lanes: int) -> "Value":
        single = Type(self.type.element, 1)
        vector = self.code.value(single, f"insertelement {single} poison, {self}, i32 0")
        return vector.shuffle([0] * lanes)

    def at(self, index: "Index", element: str = "float") -> "Value":
        """The address `index` elements on from this one."""
        if isinstance(index, int) and index == 0:
            return self
        offset = self.code.integer(index)
        return self.code.value(POINTER, f"getelementptr {element}, {self}, {offset}")

    def load(self, type: Type) -> "Value":
        return self.code.value(type, f"load {type}, {self}, align 4")

    def is_null(self) -> "Value":
        return self.equals(Value(self.code, POINTER, "null"))

    def load_acquire(self) -> "Value":
        """Load a number that another thread stored, and see all that it wrote before."""
        return self.code.value(I64, f"load atomic i64, {self} acquire, align 8")

    def store_release(self, number: int) -> None:
        self.code.emit(f"store atomic i64 {number}, {self} release, align 8")

    def atomic(self, how: str, number: int) -> "Value":
        """Change a number atomically, and return what it was."""
        return self.code.value(I64, f"atomicrmw {how} {self}, i64 {number} acq_rel, align 8")

    def prefetch(self) -> None:
        to_read, keep_close, data = (self.code.constant(Type("i32"), flag) for flag in (0, 3, 1))
        self.code.call("@llvm.prefetch.p0", self, to_read, keep_close, data)

    def store(self, value: "Value") -> None:
        self.code.emit(f"store {value}, {self}, align 4")


# Arithmetic on an index that is known while compiling is simply done by Python.
Index = int | Value


class Variable(NamedTuple):
    """A value that changes as a loop runs."""

    address: Value
    type: Type

    def get(self) -> Value:
        return self.address.load(self.type)

    def set(self, value: Value) -> None:
        self.address.store(value)


def _literal(type: Type, number: float) -> str:
    if not type.is_float:
        return str(int(number))
    with np.errstate(over="ignore"):
        return "0x" + struct.pack(">d", np.float32(number)).hex()
