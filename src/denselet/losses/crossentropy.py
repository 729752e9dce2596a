"""Cross-entropies.

As on Keras's TensorFlow backend, the output of a sigmoid or a softmax is traded for the logits it
came from, which gives an exact loss. Other probabilities are clipped away from 0 and 1.
"""

from denselet import activations, ops
from denselet.core import trace
from denselet.core.tensor import Operand, Tensor, as_tensor
from denselet.losses.loss import FormulaLoss, catalog, same_rank

EPSILON = 1e-7


def _logits(y_pred: Tensor, from_logits: bool) -> Tensor | None:
    return trace.current().logits.get(y_pred.node, y_pred if from_logits else None)


def _clip(probabilities: Tensor) -> Tensor:
    return ops.clip(probabilities, EPSILON, 1 - EPSILON)


def _require_same_shape(y_true: Tensor, y_pred: Tensor, advice: str) -> None:
    if y_true.shape != y_pred.shape:
        raise ValueError(
            f"Expected targets of the output's shape, {y_pred.shape}, "
            f"but got {y_true.shape}. {advice}"
        )


def binary_terms(y_true: Tensor, y_pred: Tensor, from_logits: bool) -> Tensor:
    """The binary cross-entropy of each output."""
    _require_same_shape(y_true, y_pred, "For two classes, end the model with Dense(1, 'sigmoid').")
    if (z := _logits(y_pred, from_logits)) is not None:
        return _binary_on_logits(y_true, z)
    p = _clip(y_pred)
    return -(y_true * ops.log(p + EPSILON) + (1 - y_true) * ops.log(1 - p + EPSILON))


def _binary_on_logits(y: Tensor, z: Tensor) -> Tensor:
    value = ops.maximum(0, z) - z * y + ops.log1p(ops.exp(-abs(z)))
    return ops.with_slope(value, z, activations.sigmoid(z) - y)


@catalog.register("bce", "BCE")
def binary_crossentropy(
    y_true: Operand,
    y_pred: Operand,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    y_true, y_pred = same_rank(y_true, y_pred)
    y_true = y_true * (1 - label_smoothing) + label_smoothing / 2
    return ops.mean(binary_terms(y_true, y_pred, from_logits), axis)


@catalog.register()
def categorical_crossentropy(
    y_true: Operand,
    y_pred: Operand,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    y_true, y_pred = same_rank(y_true, y_pred)
    advice = "For whole-number labels, use 'sparse_categorical_crossentropy'."
    _require_same_shape(y_true, y_pred, advice)
    y_true = y_true * (1 - label_smoothing) + label_smoothing / ops.shape(y_true)[axis]
    if (z := _logits(y_pred, from_logits)) is not None:
        return _categorical_on_logits(y_true, z, axis)
    p = _clip(y_pred / ops.sum(y_pred, axis, keepdims=True))
    return -ops.sum(y_true * ops.log(p), axis)


def _categorical_on_logits(y: Tensor, z: Tensor, axis: int) -> Tensor:
    # TensorFlow's gradient is softmax(z) - y even where a row of y does not sum to 1.
    terms = -y * activations.log_softmax(z, axis)
    return ops.sum(ops.with_slope(terms, z, activations.softmax(z, axis) - y), axis)


@catalog.register()
def sparse_categorical_crossentropy(
    y_true: Operand, y_pred: Operand, from_logits: bool = False
) -> Tensor:
    y_pred = as_tensor(y_pred)
    labels = sparse_labels(y_true, y_pred)
    classes = ops.shape(y_pred)[-1]
    advice = "Number the classes from 0, and give the last layer one unit for each."
    trace.current().checks.append(trace.IndexCheck(labels, classes, "labels", advice))
    z = _logits(y_pred, from_logits)
    z = ops.log(_clip(y_pred)) if z is None else z
    return _categorical_on_logits(ops.one_hot(labels, classes), z, axis=-1)


def sparse_labels(y_true: Operand, y_pred: Tensor) -> Tensor:
    """One class number for each row of `y_pred`."""
    labels = as_tensor(y_true)
    if labels.shape not in (y_pred.shape[:-1], (*y_pred.shape[:-1], 1)):
        raise ValueError(
            f"Expected one whole-number label for each row of the output {y_pred.shape}, but the "
            f"targets have shape {labels.shape}. For one-hot rows, use 'categorical_crossentropy'."
        )
    return ops.reshape(labels, y_pred.shape[:-1])


@catalog.register()
class BinaryCrossentropy(FormulaLoss):
    formula = binary_crossentropy


@catalog.register()
class CategoricalCrossentropy(FormulaLoss):
    formula = categorical_crossentropy


@catalog.register()
class SparseCategoricalCrossentropy(FormulaLoss):
    formula = sparse_categorical_crossentropy
