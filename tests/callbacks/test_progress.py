import io
import re
from contextlib import redirect_stdout, suppress
from types import SimpleNamespace

import pytest

from denselet.callbacks import Callback, CallbackList, screen


class Terminal(io.StringIO):
    writes = 0

    def isatty(self):
        return True

    def write(self, text):
        self.writes += bool(text)
        return super().write(text)


def fit(output, epochs, callbacks=None, verbose="auto", interrupt_at=None):
    with (
        redirect_stdout(output),
        suppress(KeyboardInterrupt),
        CallbackList(callbacks, SimpleNamespace(), verbose, epochs, 10) as run,
    ):
        run.on_train_begin()
        for epoch in range(epochs):
            if epoch == interrupt_at:
                raise KeyboardInterrupt
            run.on_epoch_begin(epoch)
            run.on_progress(5, lambda: {"loss": 0.75})
            run.on_test_begin()
            run.on_progress(1, lambda: {"hidden": 1.0})
            run.on_test_end({"hidden": 1.0})
            run.on_epoch_end(epoch, {"loss": 0.5})
        run.on_train_end()
    return output


@pytest.fixture
def slow_epochs(monkeypatch):
    monkeypatch.setattr(screen, "INTERVAL", 0)


@pytest.fixture
def instant_epochs(monkeypatch):
    monkeypatch.setattr(screen, "monotonic", lambda: 0)


@pytest.mark.parametrize(("output", "verbose"), [(io.StringIO, "auto"), (Terminal, 2)])
def test_plain_lines(slow_epochs, output, verbose):
    text = fit(output(), 2, verbose=verbose).getvalue()
    assert re.fullmatch(r"(Epoch \d/2\n10/10 - \d+s - \d+\w+/step - loss: 0.5000\n){2}", text)


def test_a_terminal_gets_a_bar_that_ignores_validation(slow_epochs):
    text = fit(Terminal(), 1).getvalue()
    assert f" 5/10 {'━' * 10}{'─' * 10} " in text
    assert f"\r10/10 {'━' * 20} " in text
    assert "hidden" not in text


@pytest.mark.parametrize(("interrupt_at", "lines"), [(None, 500), (300, 300)])
def test_short_epochs_share_writes_and_lose_no_line(instant_epochs, interrupt_at, lines):
    terminal = fit(Terminal(), 500, interrupt_at=interrupt_at)
    assert terminal.writes == 2
    assert terminal.getvalue().count("loss: 0.5000\n") == lines


def test_a_callbacks_prints_keep_their_place(instant_epochs):
    class Talker(Callback):
        def on_epoch_end(self, epoch, logs=None):
            print("hello")

    words = [line[:5] for line in fit(Terminal(), 3, Talker()).getvalue().splitlines()]
    assert words == ["Epoch", "hello", "10/10"] * 3


def test_verbose_0_is_silent():
    assert fit(Terminal(), 2, verbose=0).getvalue() == ""


@pytest.mark.parametrize("phase", ["test", "predict"])
def test_a_run_on_its_own_prints_one_line(capsys, phase):
    run = CallbackList(None, None, 1, None, 4)
    getattr(run, f"on_{phase}_begin")()
    getattr(run, f"on_{phase}_end")()
    assert re.fullmatch(r"4/4 - .*/step\n", capsys.readouterr().out)
