"""Activations by name. Most of the formulas are in `ops.nn`."""

from collections.abc import Callable
from typing import Any

import denselet
from denselet import ops
from denselet._catalog import Catalog
from denselet.compat.imports import module_getattr
from denselet.core.symbolic import op
from denselet.core.tensor import Operand, Tensor, as_tensor
from denselet.ops import (
    celu as celu,
    elu as elu,
    glu as glu,
    hard_shrink as hard_shrink,
    hard_sigmoid as hard_sigmoid,
    hard_silu as hard_silu,
    hard_swish as hard_swish,
    hard_tanh as hard_tanh,
    leaky_relu as leaky_relu,
    log_sigmoid as log_sigmoid,
    log_softmax as log_softmax,
    mish as mish,
    relu as relu,
    relu6 as relu6,
    selu as selu,
    sigmoid as sigmoid,
    silu as silu,
    soft_shrink as soft_shrink,
    softmax as softmax,
    softplus as softplus,
    softsign as softsign,
    sparse_plus as sparse_plus,
    sparse_sigmoid as sparse_sigmoid,
    sparsemax as sparsemax,
    squareplus as squareplus,
    swish as swish,
    tanh as tanh,
    tanh_shrink as tanh_shrink,
    threshold as threshold,
)

Activation = Callable[[Tensor], Tensor]
catalog = Catalog("activation")
serialize, deserialize = catalog.serialize, catalog.deserialize


def get(identifier: Any) -> Activation:
    """Return the activation for a name, a function or a layer."""
    if identifier in ("ELU", "LeakyReLU", "PReLU", "ReLU", "Softmax"):  # Keras 2 took these too.
        identifier = getattr(denselet.layers, identifier)
    activation: Activation = linear if identifier is None else catalog.get(identifier)
    return activation


@catalog.register()
def linear(x: Operand) -> Tensor:
    return as_tensor(x)


@catalog.register()
@op
def exponential(x: Operand) -> Tensor:
    return ops.exp(x)


@catalog.register()
@op
def gelu(x: Operand, approximate: bool = False) -> Tensor:
    """Exact by default, where `ops.gelu` is approximate."""
    return ops.gelu(x, approximate)


catalog.parts |= {name: part for name, part in globals().items() if name in ops.__all__}

__getattr__ = module_getattr(__name__)
