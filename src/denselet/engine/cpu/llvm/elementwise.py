"""The element-wise primitives on vectors.

LLVM would call the C library for each lane of an exponential, so the transcendental functions are
polynomials here, fitted when first needed and good to a few units in the last place.
"""

import math
import operator
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from denselet.engine.cpu.llvm.ir import Value
from denselet.engine.graph import Op

LN2 = math.log(2)
ROUND_MAGIC = 1.5 * 2**23  # Adding this leaves a float's nearest integer in its lowest bits.


def exp(x: Value) -> Value:
    half_power, rest = _split_exp(clamp(x, -87.5, 89))
    return (rest * 2 + 2) * half_power


def log(x: Value) -> Value:
    # x = m * 2**e, with m between the square roots of 1/2 and 2.
    low = int(np.float32(math.sqrt(0.5)).view(np.int32))
    shifted = _bits(x) + ((127 << 23) - low)
    e = ((shifted >> 23) - 127).convert("sitofp", "float")
    f = _floats((shifted & (2**23 - 1)) + low) - 1
    finite = e * LN2 + (f + f * f * _polynomial(f, _log_tail, 8, -0.293, 0.415))
    edge = x.intrinsic("sqrt")  # Like log, it keeps infinity and makes negatives NaN.
    edge = x.equals(0).select(x.like(-math.inf), edge)
    return ((x > 0) & (x < math.inf)).select(finite, edge)


def tanh(x: Value) -> Value:
    grown = _expm1(clamp(x, -10, 10) * 2)
    return grown / (grown + 2)


def erf(x: Value) -> Value:
    size = clamp(x.intrinsic("fabs"), 0, 4)
    return _expm1(size * _polynomial(size, _erf_exponent, 10, 0, 4)).intrinsic("copysign", x)


def _sine(x: Value, phase: float) -> Value:
    """sin(x + phase * pi). Accurate for |x| up to 100,000, and within [-1, 1] beyond."""
    # Fused here, since LLVM would not fuse a product that a sine and a cosine share.
    rounded = x.intrinsic("fmuladd", x.like(1 / math.pi), x.like(phase)) + ROUND_MAGIC
    turns = (rounded - ROUND_MAGIC) - phase
    for part in _short_parts(math.pi):
        x = x - turns * part
    x = clamp(x, -1.6, 1.6)
    square = x * x
    sine = clamp(x + x * square * _polynomial(square, _sin_tail, 4, 0, 2.56), -1, 1)
    return _floats(_bits(sine) ^ (_bits(rounded) << 31))


def maximum(a: Value, b: Value) -> Value:
    """The larger value, or NaN. Against a constant, that takes one instruction."""
    a, b = (b, a) if b.is_constant else (a, b)
    return (a > b).select(a, b) if a.is_constant else a.intrinsic("maximum", b)


def minimum(a: Value, b: Value) -> Value:
    a, b = (b, a) if b.is_constant else (a, b)
    return (a < b).select(a, b) if a.is_constant else a.intrinsic("minimum", b)


def clamp(x: Value, low: float, high: float) -> Value:
    return minimum(maximum(x, x.like(low)), x.like(high))


FUNCTIONS: dict[Op, Callable[..., Value]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: operator.truediv,
    Op.MAXIMUM: maximum,
    Op.MINIMUM: minimum,
    Op.LESS: lambda a, b: (a < b).select(a.like(1), 0),
    Op.EQUAL: lambda a, b: a.equals(b).select(a.like(1), 0),
    Op.WHERE: lambda condition, a, b: condition.not_equals(0).select(a, b),
    Op.ABS: lambda x: x.intrinsic("fabs"),
    Op.FLOOR: lambda x: x.intrinsic("floor"),
    Op.SQRT: lambda x: x.intrinsic("sqrt"),
    Op.EXP: exp,
    Op.LOG: log,
    Op.TANH: tanh,
    Op.ERF: erf,
    Op.SIN: lambda x: _sine(x, phase=0),
    Op.COS: lambda x: _sine(x, phase=0.5),
    Op.COPY: lambda x: x,
    Op.BROADCAST: lambda x: x,
}


def _split_exp(x: Value) -> tuple[Value, Value]:
    """Return 2**(n-1) and r such that exp(x) = 2**n * (1 + r). Halving lets n reach 128."""
    rounded = x * (1 / LN2) + (ROUND_MAGIC + 126)
    n = rounded - (ROUND_MAGIC + 126)
    high = round(LN2 * 2**12) / 2**12
    x = x - n * high - n * (LN2 - high)
    rest = x + x * x * _polynomial(x, _exp_tail, 4, -LN2 / 2, LN2 / 2 + 1e-3)
    return _floats(_bits(rounded) << 23), rest


def _expm1(x: Value) -> Value:
    half_power, rest = _split_exp(x)
    power = half_power * 2
    return power * rest + (power - 1)


def _short_parts(number: float) -> list[float]:
    """Split a number into parts short enough that their multiples are exact."""
    first = round(number * 2**6) / 2**6
    second = round((number - first) * 2**17) / 2**17
    return [first, second, number - first - second]


def _exp_tail(x: float) -> float:
    return (math.expm1(x) - x) / x**2


def _log_tail(f: float) -> float:
    return (math.log1p(f) - f) / f**2


def _sin_tail(square: float) -> float:
    return (math.sin(math.sqrt(square)) / math.sqrt(square) - 1) / square


def _erf_exponent(x: float) -> float:
    return math.log(math.erfc(x)) / x


def _polynomial(
    x: Value, function: Callable[[float], float], degree: int, low: float, high: float
) -> Value:
    """Approximate `function` between `low` and `high`."""
    highest, *others = _fit(function, degree, low, high)
    result = x.like(highest)
    for coefficient in others:
        result = result * x + coefficient
    return result


@cache
def _fit(function: Callable[[float], float], degree: int, low: float, high: float) -> list[float]:
    series = Chebyshev.interpolate(np.vectorize(function), degree, domain=[low, high])
    return [float(coefficient) for coefficient in series.convert(kind=Polynomial).coef[::-1]]


def _bits(x: Value) -> Value:
    return x.convert("bitcast", "i32")


def _floats(x: Value) -> Value:
    return x.convert("bitcast", "float")
