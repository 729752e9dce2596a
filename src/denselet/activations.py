"""Activations by name. Most of the formulas are in `ops.nn`."""

from collections.abc import Callable
from typing import Any

from denselet import ops
from denselet._catalog import Catalog
from denselet.core.symbolic import op
from denselet.core.tensor import Operand, Tensor, as_tensor

Activation = Callable[[Tensor], Tensor]
catalog = Catalog("activation")


def get(identifier: Any) -> Activation:
    """Return the activation for a name, a function or a layer."""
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


celu = catalog.register()(ops.celu)
elu = catalog.register()(ops.elu)
glu = catalog.register()(ops.glu)
hard_shrink = catalog.register()(ops.hard_shrink)
hard_sigmoid = catalog.register()(ops.hard_sigmoid)
hard_tanh = catalog.register()(ops.hard_tanh)
leaky_relu = catalog.register()(ops.leaky_relu)
log_sigmoid = catalog.register()(ops.log_sigmoid)
log_softmax = catalog.register()(ops.log_softmax)
mish = catalog.register()(ops.mish)
relu = catalog.register()(ops.relu)
relu6 = catalog.register()(ops.relu6)
selu = catalog.register()(ops.selu)
sigmoid = catalog.register()(ops.sigmoid)
soft_shrink = catalog.register()(ops.soft_shrink)
softmax = catalog.register()(ops.softmax)
softplus = catalog.register()(ops.softplus)
softsign = catalog.register()(ops.softsign)
sparse_plus = catalog.register()(ops.sparse_plus)
sparse_sigmoid = catalog.register()(ops.sparse_sigmoid)
squareplus = catalog.register()(ops.squareplus)
tanh = catalog.register()(ops.tanh)
tanh_shrink = catalog.register()(ops.tanh_shrink)
threshold = catalog.register()(ops.threshold)
silu = swish = catalog.register("swish")(ops.silu)
hard_silu = hard_swish = catalog.register("hard_swish")(ops.hard_silu)
