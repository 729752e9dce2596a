from types import SimpleNamespace

import pytest

from denselet.callbacks import Callback, CallbackList, EarlyStopping


def run(callbacks, results):
    metrics = [SimpleNamespace(name="odd", direction=None)]
    model = SimpleNamespace(stop_training=False, metrics=metrics)
    run = CallbackList(callbacks, model, 0, len(results), 1)
    run.on_train_begin()
    for epoch, logs in enumerate(results):
        run.on_epoch_begin(epoch)
        run.on_epoch_end(epoch, logs)
    run.on_train_end()
    return model


def test_history_records_what_callbacks_add():
    class Doubler(Callback):
        def __init__(self):
            pass

        def on_epoch_end(self, epoch, logs):
            logs["twice"] = 2 * logs["loss"]

    history = run([[Doubler()]], [{"loss": 3}, {"loss": 2}]).history
    assert history.history == {"loss": [3, 2], "twice": [6, 4]}
    assert history.epoch == [0, 1]


@pytest.mark.parametrize(
    ("hook", "phases"),
    [
        ("on_epoch_end", []),
        ("on_batch_end", ["train"]),
        ("on_train_batch_begin", ["train"]),
        ("on_test_batch_end", ["test"]),
        ("on_predict_batch_begin", ["predict"]),
    ],
)
def test_only_batch_hooks_ask_for_batches(hook, phases):
    callback = type("Mine", (Callback,), {hook: lambda *_: None})()
    callbacks = CallbackList([callback], None, 1, 1, 1)
    assert list(filter(callbacks.watches_batches, ["train", "test", "predict"])) == phases


def test_a_hook_may_be_an_attribute_and_have_its_older_name():
    seen = []
    callback = Callback()
    callback.on_batch_end = lambda batch, logs: seen.append((batch, logs))
    CallbackList(callback).on_train_batch_end(3)
    assert seen == [(3, {})]


@pytest.mark.parametrize(("given", "message"), [(EarlyStopping, "Write"), (print, "import it")])
def test_other_things_are_refused(given, message):
    with pytest.raises(TypeError, match=message):
        CallbackList([given])


def test_a_missing_monitor_warns():
    with pytest.warns(UserWarning, match="validation_split"):
        assert not run(EarlyStopping(), [{"loss": 1}, {"loss": 2}]).stop_training


def test_a_metric_without_direction_needs_a_mode():
    with pytest.raises(ValueError, match="mode='max'"):
        run(EarlyStopping("odd"), [{"odd": 1}])
    assert run(EarlyStopping("odd", mode="max"), [{"odd": 1}, {"odd": 0}]).stop_training
