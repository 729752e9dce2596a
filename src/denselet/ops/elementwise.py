"""Ops that treat each value alone. Truth values are 1 and 0."""

import math

import numpy as np

from denselet.core.symbolic import op
from denselet.core.tensor import Operand, Tensor, as_tensor, dtype_name
from denselet.engine import graph
from denselet.engine.graph import Op
from denselet.ops.shapes import aligned, common_dims


def _apply(primitive: Op, *operands: Operand) -> Tensor:
    tensors = [as_tensor(operand) for operand in operands]
    dims = common_dims([x.shape for x in tensors])
    return Tensor(graph.elementwise(primitive, *(aligned(x, dims) for x in tensors)), dims)


@op
def with_slope(value: Tensor, x: Tensor, slope: Tensor) -> Tensor:
    """Return `value`, whose derivative by `x` is `slope`: faster or safer than the derived one."""
    return Tensor(graph.custom_gradient(value.node, x.node, slope.node), value.shape)


@op
def stop_gradient(variable: Operand) -> Tensor:
    x = as_tensor(variable)
    return Tensor(graph.custom_gradient(x.node), x.shape)


@op
def add(x1: Operand, x2: Operand) -> Tensor:
    return _apply(Op.ADD, x1, x2)


@op
def subtract(x1: Operand, x2: Operand) -> Tensor:
    return _apply(Op.SUBTRACT, x1, x2)


@op
def multiply(x1: Operand, x2: Operand) -> Tensor:
    return _apply(Op.MULTIPLY, x1, x2)


@op
def divide(x1: Operand, x2: Operand) -> Tensor:
    return _apply(Op.DIVIDE, x1, x2)


@op
def maximum(x1: Operand, x2: Operand) -> Tensor:
    return _apply(Op.MAXIMUM, x1, x2)


@op
def minimum(x1: Operand, x2: Operand) -> Tensor:
    return _apply(Op.MINIMUM, x1, x2)


@op
def less(x1: Operand, x2: Operand) -> Tensor:
    return _apply(Op.LESS, x1, x2)


@op
def equal(x1: Operand, x2: Operand) -> Tensor:
    return _apply(Op.EQUAL, x1, x2)


@op
def where(condition: Operand, x1: Operand, x2: Operand) -> Tensor:
    return _apply(Op.WHERE, condition, x1, x2)


@op
def absolute(x: Operand) -> Tensor:
    return _apply(Op.ABS, x)


@op
def floor(x: Operand) -> Tensor:
    return _apply(Op.FLOOR, x)


@op
def sqrt(x: Operand) -> Tensor:
    return _apply(Op.SQRT, x)


@op
def exp(x: Operand) -> Tensor:
    return _apply(Op.EXP, x)


@op
def log(x: Operand) -> Tensor:
    return _apply(Op.LOG, x)


@op
def tanh(x: Operand) -> Tensor:
    return _apply(Op.TANH, x)


@op
def erf(x: Operand) -> Tensor:
    return _apply(Op.ERF, x)


@op
def sin(x: Operand) -> Tensor:
    return _apply(Op.SIN, x)


@op
def cos(x: Operand) -> Tensor:
    return _apply(Op.COS, x)


@op
def negative(x: Operand) -> Tensor:
    return multiply(x, -1)


@op
def square(x: Operand) -> Tensor:
    return multiply(x, x)


@op
def rsqrt(x: Operand) -> Tensor:
    return 1 / sqrt(x)


@op
def sign(x: Operand) -> Tensor:
    return greater(x, 0) - less(x, 0)


@op
def trunc(x: Operand) -> Tensor:
    return sign(x) * floor(absolute(x))


@op
def clip(x: Operand, x_min: Operand, x_max: Operand) -> Tensor:
    return minimum(maximum(x, x_min), x_max)


@op
def greater(x1: Operand, x2: Operand) -> Tensor:
    return less(x2, x1)


@op
def less_equal(x1: Operand, x2: Operand) -> Tensor:
    return less(x1, x2) + equal(x1, x2)


@op
def greater_equal(x1: Operand, x2: Operand) -> Tensor:
    return less_equal(x2, x1)


@op
def not_equal(x1: Operand, x2: Operand) -> Tensor:
    return 1 - equal(x1, x2)


@op
def logical_not(x: Operand) -> Tensor:
    return equal(x, 0)


@op
def logical_and(x1: Operand, x2: Operand) -> Tensor:
    return where(x1, not_equal(x2, 0), 0)


@op
def logical_or(x1: Operand, x2: Operand) -> Tensor:
    return where(x1, 1, not_equal(x2, 0))


@op
def divide_no_nan(x1: Operand, x2: Operand) -> Tensor:
    return where(x2, divide(x1, where(x2, x2, 1)), 0)


@op
def zeros_like(x: Operand, dtype: object = None) -> Tensor:
    return where(x, 0, 0)


@op
def ones_like(x: Operand, dtype: object = None) -> Tensor:
    return where(x, 1, 1)


@op
def log1p(x: Operand) -> Tensor:
    x = as_tensor(x)
    near = 1 + x
    lost = where(less(absolute(x), 0.5), (x - (near - 1)) / near, 0)  # What rounding 1 + x drops.
    return with_slope(log(near) + lost, x, 1 / near)


@op
def power(x1: Operand, x2: Operand) -> Tensor:
    x = as_tensor(x1)
    if isinstance(x2, int | float) and x2 in range(1, 9):
        return math.prod([x] * (int(x2) - 1), start=x)
    if isinstance(x1, int | float) and x1 > 0:
        return exp(multiply(x2, math.log(np.float32(x1))))
    y = as_tensor(x2)
    odd = not_equal(y / 2, floor(y / 2))
    sign_if_negative = where(equal(y, floor(y)), 1 - 2 * odd, math.nan)
    size = exp(y * log(where(x, absolute(x), 1))) * where(x < 0, sign_if_negative, 1)
    at_zero = where(y > 0, x * equal(y, 1), where(y, math.inf, 1))
    return where(x, size, at_zero)


@op
def cast(x: Operand, dtype: object) -> Tensor:
    """Every tensor holds float32, so this only rounds as the new type would."""
    name = dtype_name(dtype)
    if "bool" in name:
        return not_equal(x, 0).with_dtype("bool")
    if "int" in name:
        return trunc(x).with_dtype(name)
    x = as_tensor(x)
    return x if x.dtype == "float32" else x.with_dtype("float32")


@op
def ceil(x: Operand) -> Tensor:
    return -floor(negative(x))


@op
def round(x: Operand, decimals: int = 0) -> Tensor:
    """Halves go to the even neighbour."""
    if decimals:
        return round(multiply(x, 10.0**decimals)) / 10.0**decimals
    below = floor(x)
    rest = subtract(x, below)
    return stop_gradient(below + where(equal(rest, 0.5), mod(below, 2), rest > 0.5))


@op
def floor_divide(x1: Operand, x2: Operand) -> Tensor:
    return floor(divide(x1, x2))


@op
def mod(x1: Operand, x2: Operand) -> Tensor:
    return subtract(x1, floor_divide(x1, x2) * x2)


@op
def reciprocal(x: Operand) -> Tensor:
    return divide(1, x)


@op
def expm1(x: Operand) -> Tensor:
    x = as_tensor(x)
    grown = exp(x)
    near_zero = tanh(x / 2) * (grown + 1)  # Subtracting 1 would cancel the digits that matter.
    return with_slope(where(absolute(x) < 0.5, near_zero, grown - 1), x, grown)


@op
def log2(x: Operand) -> Tensor:
    return log(x) / math.log(2)


@op
def log10(x: Operand) -> Tensor:
    return log(x) / math.log(10)


@op
def tan(x: Operand) -> Tensor:
    return sin(x) / cos(x)


@op
def sinh(x: Operand) -> Tensor:
    return (expm1(x) - expm1(negative(x))) / 2


@op
def cosh(x: Operand) -> Tensor:
    return (exp(x) + exp(negative(x))) / 2


@op
def isnan(x: Operand) -> Tensor:
    return not_equal(x, x)


@op
def isinf(x: Operand) -> Tensor:
    return equal(absolute(x), math.inf)


@op
def isfinite(x: Operand) -> Tensor:
    return less(absolute(x), math.inf)


@op
def nan_to_num(
    x: Operand, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    largest = float(np.finfo(np.float32).max)
    x = where(equal(x, math.inf), largest if posinf is None else posinf, x)
    x = where(equal(x, -math.inf), -largest if neginf is None else neginf, x)
    return where(isnan(x), nan, x)


@op
def logical_xor(x1: Operand, x2: Operand) -> Tensor:
    return not_equal(logical_not(x1), logical_not(x2))


abs = absolute
true_divide = divide
