"""Random formulas, run by the engine and by NumPy in float64, and their finite differences."""

import numpy as np
import pytest
from scipy.special import erf

from denselet import ops
from denselet.core.tensor import Tensor
from denselet.core.variable import Tally, Variable
from denselet.engine.cpu import jit
from denselet.engine.cpu.llvm import driver
from denselet.engine.cpu.target import Target
from denselet.engine.gradients import gradients
from denselet.engine.memory import Counter, Matrix, Port
from denselet.engine.passes.schedule import schedule
from denselet.engine.program import Order, Program, Runner, run_once
from denselet.runtime.batches import run_all
from denselet.runtime.step import Step

WIDTHS = [1, 2, 3, 5, 8, 13, 16, 17, 33, 64, 70, 128]
BATCHES = [1, 2, 3, 8, 10, 16, 19, 32, 100]


class NumPy:
    """NumPy under the names of `ops`."""

    erf = staticmethod(erf)

    def __getattr__(self, name):
        return getattr(np, name)


def random_formula(random, width):
    """Return `formula(library, x, weights)` and the weights, for inputs of this width."""
    weights, moves = [], []

    def weight(*shape):
        weights.append(random.normal(size=shape) / np.sqrt(shape[0]))
        return len(weights) - 1

    def add_move(kind, width):
        wider = int(random.choice(WIDTHS))
        if kind == "dense":
            k, b = weight(width, wider), weight(wider)
            return (lambda o, x, w: o.tanh(x @ w[k] + w[b])), wider
        if kind == "tied":
            k = weight(width, wider)
            return (lambda o, x, w: o.sin(o.cos(x @ w[k]) @ w[k].T) + x), width
        if kind == "centre":
            return (lambda o, x, w: x - 0.5 * o.mean(x * x, axis=0)), width
        if kind == "normalise":
            return (lambda o, x, w: x / o.sqrt(o.sum(x * x, axis=1, keepdims=True) + 1)), width
        if kind == "largest":
            return (lambda o, x, w: x * o.erf(o.max(x, axis=1, keepdims=True))), width
        if kind == "join":
            s = weight(width)
            return (lambda o, x, w: o.concatenate([x, o.log1p(o.exp(x * w[s]))], 1)), 2 * width
        if kind == "pick":
            columns = random.integers(width, size=wider)
            return (lambda o, x, w: x[:, columns]), wider
        if kind == "lookup":
            table, rows = weight(7, width), random.integers(7, size=3)
            return (lambda o, x, w: x + o.sum(o.take(w[table], o.abs(rows), 0), 0)), width
        depth = int(random.integers(2, 6))
        s, k = weight(depth, width), weight(width, 3)
        return (lambda o, x, w: o.mean(o.tanh((x[:, None] * w[s]) @ w[k]), axis=1)), 3

    kinds = ["dense", "tied", "centre", "normalise", "largest", "join", "pick", "lookup", "deep"]
    for kind in ["dense", *random.choice(kinds, size=4)]:
        move, width = add_move(kind, width)
        moves.append(move)

    def formula(library, x, weights):
        for move in moves:
            x = move(library, x, weights)
        return x

    return formula, weights


def descent_step(formula, variables, width):
    """A step that outputs the formula, and subtracts its gradient from the weights."""

    def descend(x):
        y = formula(ops, x, variables)
        found = gradients(ops.mean(y * y).node, [variable.node for variable in variables])
        for variable, gradient in zip(variables, found, strict=True):
            variable.assign_sub(Tensor(gradient, variable.shape))
        return y

    return Step(descend, [(None, width)])


@pytest.mark.parametrize("seed", range(40))
def test_random_formulas_and_gradients(seed, cpu):
    random = np.random.default_rng(seed)
    width, batch_size = int(random.choice(WIDTHS)), int(random.choice(BATCHES))
    formula, weights = random_formula(random, width)
    x = random.normal(size=(batch_size - seed % 2 * (batch_size // 3), width))  # Some are short.
    variables = [Variable(values) for values in weights]

    (y,) = run_all(descent_step(formula, variables, width), [x], batch_size)

    np.testing.assert_allclose(y, formula(NumPy(), x, weights), rtol=1e-4, atol=1e-4)
    for i, variable in enumerate(variables):
        nudge = 1e-6 * random.normal(size=variable.shape)
        above, below = (
            np.mean(formula(NumPy(), x, [*weights[:i], weights[i] + d, *weights[i + 1 :]]) ** 2)
            for d in (nudge, -nudge)
        )
        predicted = np.sum((weights[i] - variable.numpy()) * nudge)
        assert predicted * 1e6 == pytest.approx((above - below) / 2e-6, rel=2e-3, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_code_for_aarch64_compiles(seed):
    jit.llvm.initialize_all_targets()
    jit.llvm.initialize_all_asmprinters()
    formula, weights = random_formula(np.random.default_rng(seed), 13)
    step = descent_step(formula, [Variable(values) for values in weights], 13)
    arm = Target("aarch64-unknown-linux-gnu", "generic", "+neon")
    plan = schedule(step.effects, 10, arm.has_bfloat16)
    code = jit.compile_object(driver.write_program(plan, step.program(10).slots, arm), arm)
    assert int.from_bytes(code[18:20], "little") == 183  # ELF's number for AArch64.


def every_kind_of_float():
    spread = np.arange(0, 2**32, 4099, dtype=np.uint32).view(np.float32)
    edges = np.array([0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 88.7, 88.8], np.float32)
    values = np.concatenate([spread, edges])
    return values[~((values != 0) & (np.abs(values) < np.finfo(np.float32).tiny))]


@pytest.mark.parametrize(
    ("name", "rtol", "atol"),
    [
        ("exp", 3e-7, 2e-38),
        ("log", 3e-7, 0),
        ("log1p", 4e-7, 0),
        ("tanh", 5e-7, 0),
        ("erf", 1e-6, 3e-38),
    ],
)
def test_functions_over_the_whole_range(name, rtol, atol, cpu):
    with np.errstate(all="ignore"):
        x = every_kind_of_float()
        expected = getattr(NumPy(), name)(x.astype(float)).astype(np.float32)
    np.testing.assert_allclose(getattr(ops, name)(x).numpy(), expected, rtol=rtol, atol=atol)


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_waves_are_accurate_near_and_bounded_far(name, cpu):
    with np.errstate(all="ignore"):
        x = every_kind_of_float()
    actual, near, finite = getattr(ops, name)(x).numpy(), np.abs(x) < 1e5, np.isfinite(x)
    np.testing.assert_allclose(actual[near], getattr(np, name)(x[near].astype(float)), atol=4e-7)
    assert np.abs(actual[finite]).max() <= 1
    assert np.isnan(actual[~finite]).all()


def test_reads_see_memory_as_the_step_found_it():
    a, b = Matrix([[1.0, 2.0]]), Matrix([[3.0, 4.0]])
    run_once([a.assign(b.read()), b.assign(a.read() * 2)])
    assert (a.values.tolist(), b.values.tolist()) == ([[3, 4]], [[2, 4]])


def test_a_tally_counts_past_float32():
    tally = Tally()
    for amount in (2.0**25, 1):
        tally.add(amount)
    assert tally.item() == 2**25 + 1


def test_random_numbers_are_uniform_and_fresh_each_step(cpu):
    counter, port = Counter(7), Port(50)
    runner = Runner(Program([port.output(counter.uniform(port.shape, 0)), counter.advance()], 100))
    draws = np.empty((2000, 50), np.float32)
    runner.bind({port: draws})
    runner.run(0, 2000, 100)
    assert np.histogram(draws, 10, (0, 1))[0] == pytest.approx(10_000, rel=0.04)
    assert np.abs(np.corrcoef(draws.reshape(20, -1)) - np.eye(20)).max() < 0.06
    assert np.abs(np.corrcoef(draws.T) - np.eye(50)).max() < 0.1


def test_shuffling_is_fair():
    order, seen = Order(4), np.zeros((4, 4))
    for round in range(4000):
        order.shuffle(0, 2, 4 * round)
        order.shuffle(2, 4, 4 * round)
        seen[range(4), order.rows[:4]] += 1
    assert seen == pytest.approx(1000, rel=0.12)


def test_the_boundary_refuses_what_would_reach_outside_a_table():
    port = Port(3)
    runner = Runner(Program([port.output(port.feed() * 2)], 4))
    good = np.ones((8, 3), np.float32)
    for bad in (good.astype(float), good[:, :2], good[::2], np.broadcast_to(good, (8, 3))):
        with pytest.raises(ValueError, match="Cannot bind"):
            runner.bind({port: bad})
    runner.bind({port: good})
    for span in [(0, 9, 4), (-1, 8, 4), (0, 8, 5), (0, 8, 0)]:
        with pytest.raises(IndexError):
            runner.run(*span)


def test_the_callers_floating_point_mode_is_restored():
    assert float(ops.exp(0)) == 1
    assert np.float32(1e-38) / np.float32(100) > 0
