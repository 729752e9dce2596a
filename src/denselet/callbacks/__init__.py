"""Callbacks: objects that watch and steer `fit`, `evaluate` and `predict`."""

from denselet.callbacks.averaged_weights import SwapEMAWeights
from denselet.callbacks.callback import Callback, LambdaCallback
from denselet.callbacks.callback_list import CallbackList
from denselet.callbacks.checkpoint import ModelCheckpoint
from denselet.callbacks.csv_logger import CSVLogger
from denselet.callbacks.early_stopping import EarlyStopping, TerminateOnNaN
from denselet.callbacks.history import History
from denselet.callbacks.learning_rate import LearningRateScheduler, ReduceLROnPlateau
from denselet.callbacks.progbar_logger import ProgbarLogger
from denselet.compat.imports import other_names

__all__ = [
    "CSVLogger",
    "Callback",
    "CallbackList",
    "EarlyStopping",
    "History",
    "LambdaCallback",
    "LearningRateScheduler",
    "ModelCheckpoint",
    "ProgbarLogger",
    "ReduceLROnPlateau",
    "SwapEMAWeights",
    "TerminateOnNaN",
]

__getattr__ = other_names(__name__)
