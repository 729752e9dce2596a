"""What the passes leave for a back end. None of these tests compiles anything."""

import numpy as np
import pytest

from denselet.engine import graph
from denselet.engine.gradients import gradients
from denselet.engine.graph import ELEMENTWISE, Op
from denselet.engine.memory import Matrix, Port
from denselet.engine.passes.allocation import allocate
from denselet.engine.passes.fusion import fuse
from denselet.engine.passes.rewrite import rewrite
from denselet.engine.passes.schedule import schedule


def network(widths):
    """The output of a stack of dense relu layers, and its weights."""
    x, weights = Port(widths[0]).feed(), []
    for width in widths[1:]:
        kernel, bias = Matrix(np.ones((x.shape.columns, width))), Matrix(np.ones(width))
        weights += [kernel.read(), bias.read()]
        x = graph.elementwise(Op.MAXIMUM, graph.matmul(x, weights[-2]) + weights[-1], 0)
    return x, weights


def ops_by_kernel(effects):
    kernels = schedule(effects, capacity=32, bfloat16=False).kernels
    return [[node.op for node in kernel.nodes] for kernel in kernels]


@pytest.mark.parametrize("depth", [1, 4])
def test_a_dense_layer_predicts_in_one_kernel(depth):
    y, _ = network([32] * (depth + 1))
    layers = [[Op.MATMUL, Op.ADD, Op.MAXIMUM]] * depth
    assert ops_by_kernel([Port(32).output(y)]) == [[Op.FEED], *layers, [Op.OUTPUT]]


@pytest.mark.parametrize("depth", [1, 2, 5])
def test_a_dense_layer_trains_in_four_kernels(depth):
    """Forward, the weights' transpose, the input's gradient, and the update of the weights."""
    y, weights = network([32] * (depth + 1))
    steps = zip(weights, gradients(y * y, weights), strict=True)
    kernels = ops_by_kernel([w.detail.assign(w - gradient * 0.1) for w, gradient in steps])
    # The first layer needs no input gradient or transpose. The feed and all biases add two.
    assert len(kernels) == 4 * depth
    updates = [ops for ops in kernels if Op.MATMUL_TN in ops]
    assert updates == [[Op.MATMUL_TN, Op.MULTIPLY, Op.SUBTRACT, Op.ASSIGN]] * depth


def test_a_back_end_chooses_what_may_fuse():
    y, _ = network([8, 8])
    kernels = fuse([y], capacity=1, fusible=ELEMENTWISE)
    ops = [[node.op for node in kernel.nodes] for kernel in kernels]
    assert ops == [[Op.FEED], [Op.MATMUL], [Op.ADD, Op.MAXIMUM]]


@pytest.mark.parametrize(("resize", "expected"), [(False, [8, 64, 32, 16]), (True, [32, 64])])
def test_buffers_are_reused(resize, expected):
    y, _ = network([8, 64, 32, 64, 16])
    kernels = fuse([Port(16).output(y)], capacity=1)
    assert allocate(kernels, lambda shape: shape.columns, resize)[1] == expected


def test_equal_subexpressions_are_merged():
    port = Port(3)
    (product,) = rewrite([(port.feed() + 1) * (port.feed() + 1)], rules=[])
    assert product.args[0] is product.args[1]
