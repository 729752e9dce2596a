"""Activations and cross-entropies. `with_slope` states a derivative's cheaper or safer form."""

import math

from denselet.core import trace
from denselet.core.symbolic import op
from denselet.core.tensor import EPSILON, Operand, Tensor, as_tensor
from denselet.ops.elementwise import (
    clip,
    erf,
    exp,
    log,
    log1p,
    maximum,
    minimum,
    ones_like,
    sqrt,
    stop_gradient,
    tanh,
    where,
    with_slope,
)
from denselet.ops.reductions import cumsum, max, one_hot, sum
from denselet.ops.shapes import Axes, reshape, split, squeeze
from denselet.ops.sorting import sort


@op
def relu(
    x: Operand, negative_slope: float = 0.0, max_value: float | None = None, threshold: float = 0.0
) -> Tensor:
    x = as_tensor(x)
    if negative_slope or threshold:
        y = where(x > threshold, x, negative_slope * (x - threshold))
    else:
        y = maximum(0, x)
    return y if max_value is None else minimum(y, max_value)


@op
def leaky_relu(x: Operand, negative_slope: float = 0.2) -> Tensor:
    return relu(x, negative_slope)


@op
def elu(x: Operand, alpha: float = 1.0) -> Tensor:
    x = as_tensor(x)
    y = where(x > 0, x, alpha * (exp(x) - 1))
    return with_slope(y, x, where(y > 0, 1, y + alpha))


@op
def selu(x: Operand) -> Tensor:
    x, scale, alpha = as_tensor(x), 1.0507009873554805, 1.6732632423543772
    y = scale * elu(x, alpha)
    return with_slope(y, x, where(y < 0, y + scale * alpha, scale))


@op
def sigmoid(x: Operand) -> Tensor:
    x = as_tensor(x)
    y = 1 / (1 + exp(-x))
    return _from_logits(with_slope(y, x, y - y * y), x)


@op
def softmax(x: Operand, axis: Axes = -1) -> Tensor:
    x = as_tensor(x)
    grown = exp(x - stop_gradient(max(x, axis, keepdims=True)))
    return _from_logits(grown / sum(grown, axis, keepdims=True), x)


@op
def log_softmax(x: Operand, axis: Axes = -1) -> Tensor:
    shifted = x - stop_gradient(max(x, axis, keepdims=True))
    return shifted - log(sum(exp(shifted), axis, keepdims=True))


@op
def sparsemax(x: Operand, axis: int = -1) -> Tensor:
    """The nearest probabilities to `x`, of which some may be exactly 0."""
    x = x - stop_gradient(max(x, axis, keepdims=True))
    levels = (cumsum(-sort(-x, axis), axis) - 1) / cumsum(ones_like(x), axis)
    kept = x > max(levels, axis, keepdims=True)  # Only this choice needs the sort, not the slope.
    level = (sum(where(kept, x, 0), axis, keepdims=True) - 1) / sum(kept, axis, keepdims=True)
    return where(kept, x - level, 0)


@op
def softplus(x: Operand) -> Tensor:
    x = as_tensor(x)
    small = exp(-abs(x))
    y = maximum(0, x) + log1p(small)
    return with_slope(y, x, where(x > 0, 1, small) / (1 + small))


@op
def silu(x: Operand) -> Tensor:
    gate = sigmoid(x := as_tensor(x))
    y = x * gate
    return with_slope(y, x, gate + y - y * gate)


@op
def gelu(x: Operand, approximate: bool = True) -> Tensor:
    x = as_tensor(x)
    if approximate:
        return 0.5 * x * (1 + tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return 0.5 * x * (1 + erf(x * math.sqrt(0.5)))


@op
def mish(x: Operand) -> Tensor:
    """x * tanh(softplus(x)), which needs only one exponential."""
    x = as_tensor(x)
    grown = exp(minimum(x, 20))
    rise = grown * (grown + 2)
    share = 1 / (rise + 2)
    gate = rise * share
    return with_slope(x * gate, x, gate + 4 * x * share * (share * grown * (grown + 1)))


@op
def relu6(x: Operand) -> Tensor:
    return relu(x, max_value=6)


@op
def celu(x: Operand, alpha: float = 1.0) -> Tensor:
    return alpha * elu(as_tensor(x) / alpha)


@op
def softsign(x: Operand) -> Tensor:
    x = as_tensor(x)
    return x / (1 + abs(x))


@op
def log_sigmoid(x: Operand) -> Tensor:
    return -softplus(-as_tensor(x))


@op
def hard_sigmoid(x: Operand) -> Tensor:
    return relu6(as_tensor(x) + 3) / 6


@op
def hard_silu(x: Operand) -> Tensor:
    return x * hard_sigmoid(x)


@op
def hard_tanh(x: Operand) -> Tensor:
    return clip(x, -1, 1)


@op
def hard_shrink(x: Operand, threshold: float = 0.5) -> Tensor:
    x = as_tensor(x)
    return where(abs(x) > threshold, x, 0)


@op
def soft_shrink(x: Operand, threshold: float = 0.5) -> Tensor:
    return x - clip(x, -threshold, threshold)


@op
def tanh_shrink(x: Operand) -> Tensor:
    return x - tanh(x)


@op
def sparse_plus(x: Operand) -> Tensor:
    x = as_tensor(x)
    return where(x < 1, relu(x + 1) ** 2 / 4, x)


@op
def sparse_sigmoid(x: Operand) -> Tensor:
    return (hard_tanh(x) + 1) / 2


@op
def squareplus(x: Operand, b: float = 4) -> Tensor:
    x = as_tensor(x)
    return (x + sqrt(x * x + b)) / 2


@op
def threshold(x: Operand, threshold: float, default_value: float) -> Tensor:
    return where(as_tensor(x) > threshold, x, default_value)


@op
def glu(x: Operand, axis: int = -1) -> Tensor:
    value, gate = split(x, 2, axis)
    return value * sigmoid(gate)


@op
def binary_crossentropy(target: Operand, output: Operand, from_logits: bool = False) -> Tensor:
    """One value for each entry, unlike the loss of this name."""
    y, p = as_tensor(target), as_tensor(output)
    if (logits := logits_of(p, from_logits)) is not None:
        return softplus(logits) - logits * y
    p = clip(p, EPSILON, 1 - EPSILON)
    return -(y * log(p) + (1 - y) * log(1 - p))


@op
def categorical_crossentropy(
    target: Operand, output: Operand, from_logits: bool = False, axis: int = -1
) -> Tensor:
    p = as_tensor(output)
    if (logits := logits_of(p, from_logits)) is not None:
        return -sum(target * log_softmax(logits, axis), axis)
    return -sum(target * log(probabilities_of(p, axis)), axis)


@op
def sparse_categorical_crossentropy(
    target: Operand, output: Operand, from_logits: bool = False
) -> Tensor:
    labels, p = as_tensor(target), as_tensor(output)
    marks = one_hot(squeeze(labels, -1) if labels.ndim == p.ndim else labels, p.shape[-1] or 1)
    return categorical_crossentropy(marks, p, from_logits)


swish, hard_swish = silu, hard_silu


def _from_logits(probabilities: Tensor, logits: Tensor) -> Tensor:
    trace.current().logits[probabilities.node] = logits
    return probabilities


def logits_of(output: Tensor, from_logits: bool) -> Tensor | None:
    """What went into the sigmoid or softmax that made `output`, if one did."""
    logits = trace.current().logits.get(output.node, output if from_logits else None)
    return None if logits is None else reshape(logits, output.shape)


def probabilities_of(scores: Tensor, axis: int) -> Tensor:
    """Scores scaled to sum to 1, and kept far enough from 0 to have a logarithm."""
    return clip(scores / sum(scores, axis, keepdims=True), EPSILON, 1 - EPSILON)
