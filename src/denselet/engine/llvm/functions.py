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

from denselet.engine.graph import Op
from denselet.engine.llvm.text import Value

LN2 = math.log(2)
ROUNDER = 1.5 * 2**23  # Adding this leaves a float's nearest integer in its lowest bits.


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
    edge = x.equals(0).choose(x.like(-math.inf), edge)
    return ((x > 0) & (x < math.inf)).choose(finite, edge)


def tanh(x: Value) -> Value:
    grown = _expm1(clamp(x, -10, 10) * 2)
    return grown / (grown + 2)


def erf(x: Value) -> Value:
    size = clamp(x.intrinsic("fabs"), 0, 4)
    return _expm1(size * _polynomial(size, _erf_exponent, 10, 0, 4)).intrinsic("copysign", x)


def _wave(x: Value, phase: float) -> Value:
    """sin(x + phase * pi). Accurate for |x| up to 100,000, and within [-1, 1] beyond."""
    # Fused here, since LLVM would not fuse a product that a sine and a cosine share.
    rounded = x.intrinsic("fmuladd", x.like(1 / math.pi), x.like(phase)) + ROUNDER
    turns = (rounded - ROUNDER) - phase
    for part in _short_parts(math.pi):
        x = x - turns * part
    x = clamp(x, -1.6, 1.6)
    square = x * x
    wave = clamp(x + x * square * _polynomial(square, _sin_tail, 4, 0, 2.56), -1, 1)
    return _floats(_bits(wave) ^ (_bits(rounded) << 31))


def uniform(key: Value, positions: Value) -> Value:
    """Hash 32-bit positions, under a 64-bit key, to floats in [0, 1)."""
    low, high = (
        half.convert("trunc", "i32").splat(positions.type.lanes) for half in (key, key >> 32)
    )
    x = positions + low
    x = (x ^ (x >> 16)) * 0x7FEB352D
    x = (x ^ (x >> 15) ^ high) * 0x846CA68B
    return ((x ^ (x >> 16)) >> 8).convert("sitofp", "float") * 2.0**-24


def scramble(x: Value) -> Value:
    """SplitMix64: turn a count into 64 random bits."""
    x = x * 0x9E3779B97F4A7C15
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB
    return x ^ (x >> 31)


def maximum(a: Value, b: Value) -> Value:
    """The larger value, or NaN. Against a constant, that takes one instruction."""
    a, b = (b, a) if b.is_constant else (a, b)
    return (a > b).choose(a, b) if a.is_constant else a.intrinsic("maximum", b)


def minimum(a: Value, b: Value) -> Value:
    a, b = (b, a) if b.is_constant else (a, b)
    return (a < b).choose(a, b) if a.is_constant else a.intrinsic("minimum", b)


def clamp(x: Value, low: float, high: float) -> Value:
    return minimum(maximum(x, x.like(low)), x.like(high))


FUNCTIONS: dict[Op, Callable[..., Value]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: operator.truediv,
    Op.MAXIMUM: maximum,
    Op.MINIMUM: minimum,
    Op.LESS: lambda a, b: (a < b).choose(a.like(1), 0),
    Op.EQUAL: lambda a, b: a.equals(b).choose(a.like(1), 0),
    Op.WHERE: lambda condition, a, b: condition.differs(0).choose(a, b),
    Op.ABS: lambda x: x.intrinsic("fabs"),
    Op.FLOOR: lambda x: x.intrinsic("floor"),
    Op.SQRT: lambda x: x.intrinsic("sqrt"),
    Op.EXP: exp,
    Op.LOG: log,
    Op.TANH: tanh,
    Op.ERF: erf,
    Op.SIN: lambda x: _wave(x, phase=0),
    Op.COS: lambda x: _wave(x, phase=0.5),
    Op.COPY: lambda x: x,
    Op.BROADCAST: lambda x: x,
}


def _split_exp(x: Value) -> tuple[Value, Value]:
    """Return 2**(n-1) and r such that exp(x) = 2**n * (1 + r). Halving lets n reach 128."""
    rounded = x * (1 / LN2) + (ROUNDER + 126)
    n = rounded - (ROUNDER + 126)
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
