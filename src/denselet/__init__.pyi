from . import (
    activations as activations,
    backend as backend,
    callbacks as callbacks,
    config as config,
    constraints as constraints,
    initializers as initializers,
    layers as layers,
    losses as losses,
    metrics as metrics,
    mixed_precision as mixed_precision,
    models as models,
    ops as ops,
    optimizers as optimizers,
    plots as plots,
    random as random,
    regularizers as regularizers,
    saving as saving,
    utils as utils,
    wrappers as wrappers,
)
from ._version import __version__ as __version__
from .backend import Variable as Variable
from .compat.imports import version as version
from .engine.threads import get_num_threads as get_num_threads, set_num_threads as set_num_threads
from .experiment import train as train
from .initializers import Initializer as Initializer
from .layers import Input as Input, InputSpec as InputSpec, Layer as Layer
from .losses import Loss as Loss
from .metrics import Metric as Metric
from .models import Model as Model, Sequential as Sequential
from .optimizers import Optimizer as Optimizer
from .regularizers import Regularizer as Regularizer
from .table.estimators import (
    TableClassifier as TableClassifier,
    TableRegressor as TableRegressor,
    load as load,
)
from .table.reading import read_table as read_table
