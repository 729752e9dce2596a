"""One-hot encoding of class labels."""

from typing import Any

import numpy as np

from denselet.data.arrays import require_finite, to_array


def to_categorical(x: Any, num_classes: int | None = None) -> np.ndarray:
    """Turn the labels `x` into float64 rows of zeros with a one at each label.

    Labels of shape (n,) or (n, 1) give (n, num_classes), and `num_classes` defaults to the
    largest label plus one. As in Keras, a fraction is cut off, and a negative label counts
    from the last class.
    """
    if np.isscalar(x) or getattr(x, "ndim", None) == 0:
        row: np.ndarray = to_categorical([x], num_classes)[0]
        return row
    values = to_array(x, "the labels")
    require_finite(values, "the labels", x)
    if values.ndim > 1 and values.shape[-1] == 1:
        values = values[..., 0]
    lowest, highest = int(values.min()), int(values.max())
    classes = num_classes or max(highest + 1, 1)
    if not isinstance(classes, int | np.integer) or classes < 1:
        raise ValueError(f"Expected `num_classes` as a positive integer, but got {classes!r}.")
    if highest >= classes or lowest < -classes:
        raise ValueError(
            f"Expected labels from 0 to {classes - 1}, but they run from {lowest} to {highest}. "
            "Number the classes from 0, or raise `num_classes`."
        )
    one_hot = np.zeros((*values.shape, classes))
    np.put_along_axis(one_hot, values.astype(np.int64)[..., None], 1, axis=-1)
    return one_hot
