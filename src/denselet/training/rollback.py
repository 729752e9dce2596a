"""When the loss stops being finite, go back to the last finite weights and say why it happened."""

from typing import TYPE_CHECKING, Any

import numpy as np

from denselet._hooks import is_builtin
from denselet._warnings import warn
from denselet.core import nest
from denselet.data.rows import Rows
from denselet.training.diagnosis import SetupWarning, unscaled_column

if TYPE_CHECKING:
    from denselet.training.trainer import Trainer


class NonFiniteRollback:
    """Copies of the weights at the start of this epoch and of the one before.

    Two are kept because an epoch's very last update may be the one that overflows.
    """

    def __init__(self, model: "Trainer") -> None:
        self.model = model
        self._matrices = [weight.matrix for weight in model.weights]
        self._copies: list[list[tuple[Any, Any]]] = []

    def snapshot(self) -> None:
        if len(self._copies) < 2:
            stores = (matrix.storage for matrix in self._matrices)
            self._copies.append([(store, store.copy()) for store in stores])
            return
        self._copies.reverse()
        for store, copy in self._copies[1]:
            copy[...] = store

    def weights_are_finite(self) -> bool:
        return all(np.isfinite(matrix.values).all() for matrix in self._matrices)

    def restore(self, epoch: int, data: Any) -> None:
        for copies in reversed(self._copies):
            for store, copy in copies:
                store[...] = copy
            if self.weights_are_finite():
                break
        optimizer: Any = self.model.optimizer
        optimizer.forget_non_finite()
        self.model.stop_training = True
        warn(
            f"Training stopped in epoch {epoch + 1} because its numbers stopped being finite. The "
            f"model keeps its last finite weights. {self._likely_cause(optimizer, data)}",
            SetupWarning,
        )

    def _likely_cause(self, optimizer: Any, data: Any) -> str:
        if not self.weights_are_finite():
            return "The weights were not finite to begin with: build the model again."
        if isinstance(data, Rows):
            for role, arrays in (("x", nest.flatten(data.inputs)), ("y", data.targets)):
                for array in arrays:
                    if array is not None and (finding := unscaled_column(array, limit=30)):
                        return f"The likely cause is unscaled data: in {role}, {finding}."
        if any(callable(loss) and not is_builtin(loss) for loss in nest.flatten(self.model.loss)):
            return "The likely cause is a log, a root or a division at 0 in your own loss."
        rate = float(optimizer.learning_rate)
        return (
            f"The likely cause is the learning rate, {rate:.3g}: try {rate / 10:.3g}, or give the "
            "optimizer clipnorm=1."
        )
