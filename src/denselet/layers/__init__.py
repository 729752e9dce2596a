"""Layers."""

from denselet.layers.core import Activation, Dense, Dropout
from denselet.layers.input import Input, InputLayer
from denselet.layers.layer import Layer

__all__ = ["Activation", "Dense", "Dropout", "Input", "InputLayer", "Layer"]
