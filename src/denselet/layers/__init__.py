"""Layers."""

from denselet._catalog import defined_within
from denselet.compat.imports import module_getattr
from denselet.layers.activation import (
    ELU as ELU,
    LeakyReLU as LeakyReLU,
    PReLU as PReLU,
    ReLU as ReLU,
    Softmax as Softmax,
)
from denselet.layers.core import (
    Activation as Activation,
    Dense as Dense,
    Embedding as Embedding,
    Identity as Identity,
    Lambda as Lambda,
)
from denselet.layers.encoding import (
    CategoryEncoding as CategoryEncoding,
    Discretization as Discretization,
    IntegerLookup as IntegerLookup,
)
from denselet.layers.input import Input as Input, InputLayer as InputLayer
from denselet.layers.input_spec import InputSpec as InputSpec
from denselet.layers.layer import Layer as Layer, catalog as catalog
from denselet.layers.merging import (
    Add as Add,
    Average as Average,
    Concatenate as Concatenate,
    Dot as Dot,
    Maximum as Maximum,
    Minimum as Minimum,
    Multiply as Multiply,
    Subtract as Subtract,
    add as add,
    average as average,
    concatenate as concatenate,
    dot as dot,
    maximum as maximum,
    minimum as minimum,
    multiply as multiply,
    subtract as subtract,
)
from denselet.layers.normalization import (
    BatchNormalization as BatchNormalization,
    LayerNormalization as LayerNormalization,
    Normalization as Normalization,
    Rescaling as Rescaling,
    UnitNormalization as UnitNormalization,
)
from denselet.layers.regularization import (
    ActivityRegularization as ActivityRegularization,
    AlphaDropout as AlphaDropout,
    Dropout as Dropout,
    GaussianDropout as GaussianDropout,
    GaussianNoise as GaussianNoise,
    SpatialDropout1D as SpatialDropout1D,
)
from denselet.layers.reshaping import (
    Flatten as Flatten,
    GlobalAveragePooling1D as GlobalAveragePooling1D,
    GlobalMaxPooling1D as GlobalMaxPooling1D,
    Reshape as Reshape,
)
from denselet.layers.tabular import (
    CategoryEmbedding as CategoryEmbedding,
    OneHot as OneHot,
    PiecewiseLinearEmbedding as PiecewiseLinearEmbedding,
    Scale as Scale,
)

__all__ = [*defined_within(__name__, globals()), "deserialize", "serialize"]

serialize, deserialize = catalog.serialize, catalog.deserialize
__getattr__ = module_getattr(__name__)
