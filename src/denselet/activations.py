"""Activations. Where a derivative has a cheaper or safer closed form, `with_slope` states it."""

import math
from collections.abc import Callable
from typing import Any

from denselet import ops
from denselet._catalog import Catalog
from denselet.core import trace
from denselet.core.symbolic import op
from denselet.core.tensor import Operand, Tensor, as_tensor
from denselet.ops.shapes import Axes

Activation = Callable[[Tensor], Tensor]
catalog = Catalog("activation")


def get(identifier: Any) -> Activation:
    activation: Activation = linear if identifier is None else catalog.get(identifier)
    return activation


@catalog.register()
def linear(x: Operand) -> Tensor:
    return as_tensor(x)


@catalog.register()
@op
def relu(
    x: Operand, negative_slope: float = 0.0, max_value: float | None = None, threshold: float = 0.0
) -> Tensor:
    x = as_tensor(x)
    if negative_slope or threshold:
        y = ops.where(x > threshold, x, negative_slope * (x - threshold))
    else:
        y = ops.maximum(0, x)
    return y if max_value is None else ops.minimum(y, max_value)


@catalog.register()
@op
def leaky_relu(x: Operand, negative_slope: float = 0.2) -> Tensor:
    return relu(x, negative_slope)


@catalog.register()
@op
def elu(x: Operand, alpha: float = 1.0) -> Tensor:
    x = as_tensor(x)
    y = ops.where(x > 0, x, alpha * (ops.exp(x) - 1))
    return ops.with_slope(y, x, ops.where(y > 0, 1, y + alpha))


@catalog.register()
@op
def selu(x: Operand) -> Tensor:
    x, scale, alpha = as_tensor(x), 1.0507009873554805, 1.6732632423543772
    y = scale * elu(x, alpha)
    return ops.with_slope(y, x, ops.where(y < 0, y + scale * alpha, scale))


@catalog.register()
@op
def sigmoid(x: Operand) -> Tensor:
    x = as_tensor(x)
    y = 1 / (1 + ops.exp(-x))
    return _from_logits(ops.with_slope(y, x, y - y * y), x)


@catalog.register()
@op
def softmax(x: Operand, axis: Axes = -1) -> Tensor:
    x = as_tensor(x)
    grown = ops.exp(x - ops.stop_gradient(ops.max(x, axis, keepdims=True)))
    return _from_logits(grown / ops.sum(grown, axis, keepdims=True), x)


@catalog.register()
@op
def log_softmax(x: Operand, axis: Axes = -1) -> Tensor:
    shifted = x - ops.stop_gradient(ops.max(x, axis, keepdims=True))
    return shifted - ops.log(ops.sum(ops.exp(shifted), axis, keepdims=True))


@catalog.register()
@op
def softplus(x: Operand) -> Tensor:
    x = as_tensor(x)
    small = ops.exp(-abs(x))
    y = ops.maximum(0, x) + ops.log1p(small)
    return ops.with_slope(y, x, ops.where(x > 0, 1, small) / (1 + small))


@catalog.register("swish")
@op
def silu(x: Operand) -> Tensor:
    gate = sigmoid(x := as_tensor(x))
    y = x * gate
    return ops.with_slope(y, x, gate + y - y * gate)


@catalog.register()
@op
def tanh(x: Operand) -> Tensor:
    return ops.tanh(x)


@catalog.register()
@op
def gelu(x: Operand, approximate: bool = False) -> Tensor:
    x = as_tensor(x)
    if approximate:
        return 0.5 * x * (1 + ops.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return 0.5 * x * (1 + ops.erf(x * math.sqrt(0.5)))


@catalog.register()
@op
def mish(x: Operand) -> Tensor:
    """x * tanh(softplus(x)), which needs only one exponential."""
    x = as_tensor(x)
    grown = ops.exp(ops.minimum(x, 20))
    rise = grown * (grown + 2)
    share = 1 / (rise + 2)
    gate = rise * share
    return ops.with_slope(x * gate, x, gate + 4 * x * share * (share * grown * (grown + 1)))


swish = silu


def _from_logits(probabilities: Tensor, logits: Tensor) -> Tensor:
    trace.current().logits[probabilities.node] = logits
    return probabilities
