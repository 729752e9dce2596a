"""Blocks of batches train as those batches would, without a return to Python for each."""

import itertools

import numpy as np
import pytest

import denselet
from denselet import layers
from denselet.data.streams import Blocks
from denselet.engine.program import Runner


def blocks(batch_size):
    rng = np.random.default_rng(0)
    for count in itertools.cycle((7, 1, 12)):
        x, y, weights = (rng.random((count * batch_size, n), np.float32) for n in (5, 1, 1))
        yield {"x": x}, y, weights[:, 0]


def batches(batch_size):
    for x, y, weights in blocks(batch_size):
        for start in range(0, len(y), batch_size):
            rows = slice(start, start + batch_size)
            yield {"x": x["x"][rows]}, y[rows], weights[rows]


def train(data, **settings):
    denselet.utils.set_random_seed(1)
    x = denselet.Input((5,), name="x")
    hidden = layers.Dropout(0.2)(layers.Dense(8, "relu")(x))
    model = denselet.Model({"x": x}, layers.Dense(1)(hidden))
    model.compile("adam", "mse")
    history = model.fit(data, epochs=4, steps_per_epoch=5, verbose=0, **settings)
    return history.history, model.get_weights()


@pytest.mark.parametrize("batch_size", [10, 100])
def test_blocks_give_the_bits_of_their_batches(batch_size):
    got = train(Blocks(blocks(batch_size)), batch_size=batch_size)
    np.testing.assert_equal(got, train(batches(batch_size)))


def test_a_native_call_ends_only_with_a_block_or_an_epoch(monkeypatch):
    counts, run = [], Runner.run

    def counted(runner, start, stop, batch_size):
        counts.append((stop - start) // batch_size)
        return run(runner, start, stop, batch_size)

    monkeypatch.setattr(Runner, "run", counted)
    train(Blocks(source := blocks(10)), batch_size=10)
    assert counts == [5, 2, 1, 2, 5, 5]
    assert len(next(source)[1]) == 70  # No block was fetched ahead.
