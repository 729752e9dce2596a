"""Models as scikit-learn estimators, with Keras 3's arguments or with SciKeras's."""

from denselet.wrappers import scikit_learn
from denselet.wrappers.keras3 import SKLearnClassifier, SKLearnRegressor
from denselet.wrappers.scikeras import KerasClassifier, KerasRegressor

__all__ = [
    "KerasClassifier",
    "KerasRegressor",
    "SKLearnClassifier",
    "SKLearnRegressor",
    "scikit_learn",
]
