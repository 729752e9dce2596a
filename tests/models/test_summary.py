import io
from contextlib import redirect_stdout
from types import SimpleNamespace

import numpy as np
import pytest

from denselet.models.summary import summary


class Block(SimpleNamespace):
    built = trainable = True
    output_shape = (None, 4)

    def count_params(self):
        return 1200


MODEL = SimpleNamespace(
    name="net",
    layers=[
        Block(name="[bold]{a}"),
        Block(name="outer", layers=[Block(name="inner", trainable=False)]),
        Block(name="last", built=False, output_shape=None),
    ],
    trainable_weights=[np.empty((300, 4))],
    non_trainable_weights=[np.empty(3)],
)


def text(**options):
    printed = []
    summary(MODEL, print_fn=printed.append, **options)
    return printed[0]


def test_contents():
    words = " ".join(text(expand_nested=True, show_trainable=True).split())
    assert "│ [bold]{a} (Block) │ (None, 4) │ 1,200 │ Y │" in words
    assert "│ └ inner (Block) │ (None, 4) │ 1,200 │ N │" in words
    assert "│ last (Block) │ ? │ 0 (unbuilt) │ - │" in words
    assert "Total params: 1,203 (4.70 KB)" in words
    assert "inner" not in text()


@pytest.mark.parametrize("positions", [None, [0.3, 0.6, 1]])
@pytest.mark.parametrize("length", [40, 120])
def test_line_length(length, positions):
    table = text(line_length=length, positions=positions, show_trainable=True).splitlines()[1:-3]
    assert set(map(len, table)) == {length}


def test_layer_range():
    assert text(layer_range=["out", "last"]).count("(Block)") == 2
    with pytest.raises(ValueError, match="layer_range"):
        text(layer_range=["outer", "nowhere"])


def test_an_ascii_console_gets_an_ascii_table():
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)) as output:
        summary(MODEL)
    assert b"| outer (Block)" in output.buffer.getvalue()
