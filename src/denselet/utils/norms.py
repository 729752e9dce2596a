"""Scaling of arrays to unit length."""

from typing import Any

import numpy as np


def normalize(x: Any, axis: int = -1, order: int = 2) -> Any:
    """Divide `x` by its norm along `axis`. Zeros stay zeros."""
    norms = np.linalg.norm(x, order, axis, keepdims=True)
    return x / np.where(norms == 0, 1, norms)
