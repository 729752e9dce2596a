"""Judge a model by the moving average of its weights."""

from denselet.callbacks.callback import Callback, Logs


class SwapEMAWeights(Callback):
    """Put the averages of an optimizer with `use_ema` in the model while it is tested or predicts.

    With `swap_on_epoch` they are also there when an epoch ends, for the callbacks that follow.
    """

    def __init__(self, swap_on_epoch: bool = False) -> None:
        super().__init__()
        self.swap_on_epoch = swap_on_epoch

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self._swap_in(False)

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self._swap_in(self.swap_on_epoch)

    def on_test_begin(self, logs: Logs | None = None) -> None:
        self._swap_in(True)

    def on_test_end(self, logs: Logs | None = None) -> None:
        self._swap_in(False)

    on_predict_begin, on_predict_end = on_test_begin, on_test_end

    def _swap_in(self, in_model: bool) -> None:
        if not getattr(self.model.optimizer, "use_ema", False):
            raise ValueError("`SwapEMAWeights` needs an optimizer made with `use_ema=True`.")
        self.model.optimizer.averages.swap_in(in_model)
