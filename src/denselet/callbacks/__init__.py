"""Callbacks: objects that watch and steer `fit`, `evaluate` and `predict`."""

from denselet._catalog import defined_within
from denselet.callbacks.averaged_weights import SwapEMAWeights as SwapEMAWeights
from denselet.callbacks.callback import Callback as Callback, LambdaCallback as LambdaCallback
from denselet.callbacks.callback_list import CallbackList as CallbackList
from denselet.callbacks.checkpoint import ModelCheckpoint as ModelCheckpoint
from denselet.callbacks.csv_logger import CSVLogger as CSVLogger
from denselet.callbacks.early_stopping import (
    EarlyStopping as EarlyStopping,
    TerminateOnNaN as TerminateOnNaN,
)
from denselet.callbacks.history import History as History
from denselet.callbacks.learning_rate import (
    LearningRateScheduler as LearningRateScheduler,
    ReduceLROnPlateau as ReduceLROnPlateau,
)
from denselet.callbacks.progbar_logger import ProgbarLogger as ProgbarLogger
from denselet.compat.imports import module_getattr

__all__ = defined_within(__name__, globals())

__getattr__ = module_getattr(__name__)
