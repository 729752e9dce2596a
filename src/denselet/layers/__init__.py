"""Layers."""

from denselet.compat.imports import other_names
from denselet.layers.activation import ELU, LeakyReLU, PReLU, ReLU, Softmax
from denselet.layers.core import Activation, Dense, Embedding, Identity, Lambda
from denselet.layers.encoding import CategoryEncoding, Discretization, IntegerLookup
from denselet.layers.input import Input, InputLayer
from denselet.layers.input_spec import InputSpec
from denselet.layers.layer import Layer, catalog
from denselet.layers.merging import (
    Add,
    Average,
    Concatenate,
    Dot,
    Maximum,
    Minimum,
    Multiply,
    Subtract,
    add,
    average,
    concatenate,
    dot,
    maximum,
    minimum,
    multiply,
    subtract,
)
from denselet.layers.normalization import (
    BatchNormalization,
    LayerNormalization,
    Normalization,
    Rescaling,
    UnitNormalization,
)
from denselet.layers.regularization import (
    ActivityRegularization,
    AlphaDropout,
    Dropout,
    GaussianDropout,
    GaussianNoise,
    SpatialDropout1D,
)
from denselet.layers.reshaping import Flatten, GlobalAveragePooling1D, GlobalMaxPooling1D, Reshape
from denselet.layers.tabular import CategoryEmbedding, OneHot, PiecewiseLinearEmbedding, Scale

__all__ = [
    "ELU",
    "Activation",
    "ActivityRegularization",
    "Add",
    "AlphaDropout",
    "Average",
    "BatchNormalization",
    "CategoryEmbedding",
    "CategoryEncoding",
    "Concatenate",
    "Dense",
    "Discretization",
    "Dot",
    "Dropout",
    "Embedding",
    "Flatten",
    "GaussianDropout",
    "GaussianNoise",
    "GlobalAveragePooling1D",
    "GlobalMaxPooling1D",
    "Identity",
    "Input",
    "InputLayer",
    "InputSpec",
    "IntegerLookup",
    "Lambda",
    "Layer",
    "LayerNormalization",
    "LeakyReLU",
    "Maximum",
    "Minimum",
    "Multiply",
    "Normalization",
    "OneHot",
    "PReLU",
    "PiecewiseLinearEmbedding",
    "ReLU",
    "Rescaling",
    "Reshape",
    "Scale",
    "Softmax",
    "SpatialDropout1D",
    "Subtract",
    "UnitNormalization",
    "add",
    "average",
    "concatenate",
    "deserialize",
    "dot",
    "maximum",
    "minimum",
    "multiply",
    "serialize",
    "subtract",
]

serialize, deserialize = catalog.serialize, catalog.deserialize
__getattr__ = other_names(__name__)
