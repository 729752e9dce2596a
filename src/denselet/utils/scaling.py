"""Scale arrays before training."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def normalize(x: ArrayLike, axis: int | None = -1, order: int = 2) -> NDArray[Any]:
    """Scale each row to a norm of 1. A row of zeros stays as it is."""
    array, axis = np.asarray(x), -1 if axis is None else axis
    norms = np.linalg.norm(array, order, axis, keepdims=True)
    return np.asarray(array / np.where(norms, norms, 1))
