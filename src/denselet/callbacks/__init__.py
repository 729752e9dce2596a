"""Callbacks: objects that watch and steer `fit`, `evaluate` and `predict`."""

from denselet.callbacks.callback import Callback
from denselet.callbacks.callback_list import CallbackList
from denselet.callbacks.early_stopping import EarlyStopping
from denselet.callbacks.history import History
from denselet.callbacks.progbar_logger import ProgbarLogger

__all__ = ["Callback", "CallbackList", "EarlyStopping", "History", "ProgbarLogger"]
