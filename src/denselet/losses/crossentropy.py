"""Cross-entropies.

As on Keras's TensorFlow backend, the output of a sigmoid or a softmax is traded for the logits it
came from, which gives an exact loss. Other probabilities are clipped away from 0 and 1.
"""

from denselet import activations, ops
from denselet._arguments import fraction
from denselet.core import trace
from denselet.core.tensor import EPSILON, Operand, Tensor, as_tensor
from denselet.losses.loss import FormulaLoss, catalog, same_rank
from denselet.ops.nn import logits_of, probabilities_of


def _smooth(y_true: Tensor, share: float, classes: int) -> Tensor:
    return y_true * (1 - fraction("label_smoothing", share)) + share / classes


def _require_same_shape(y_true: Tensor, y_pred: Tensor, advice: str) -> None:
    if y_true.shape != y_pred.shape:
        raise ValueError(
            f"Expected targets of the output's shape, {y_pred.shape}, "
            f"but got {y_true.shape}. {advice}"
        )


def binary_terms(y_true: Tensor, y_pred: Tensor, from_logits: bool) -> Tensor:
    """The binary cross-entropy of each output."""
    _require_same_shape(y_true, y_pred, "For two classes, end the model with Dense(1, 'sigmoid').")
    if (z := logits_of(y_pred, from_logits)) is not None:
        return _binary_on_logits(y_true, z)
    return ops.binary_crossentropy(y_true, y_pred)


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
    y_true = _smooth(y_true, label_smoothing, 2)
    return ops.mean(binary_terms(y_true, y_pred, from_logits), axis)


@catalog.register()
def categorical_crossentropy(
    y_true: Operand,
    y_pred: Operand,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    y_true, y_pred = _distributions(y_true, y_pred, label_smoothing, axis)
    if (z := logits_of(y_pred, from_logits)) is not None:
        return _categorical_on_logits(y_true, z, axis)
    return ops.categorical_crossentropy(y_true, y_pred, axis=axis)


def _distributions(
    y_true: Operand, y_pred: Operand, label_smoothing: float, axis: int
) -> tuple[Tensor, Tensor]:
    y_true, y_pred = same_rank(y_true, y_pred)
    advice = "For whole-number labels, use 'sparse_categorical_crossentropy'."
    _require_same_shape(y_true, y_pred, advice)
    return _smooth(y_true, label_smoothing, ops.shape(y_true)[axis]), y_pred


def _categorical_on_logits(y: Tensor, z: Tensor, axis: int) -> Tensor:
    # TensorFlow's gradient is softmax(z) - y even where a row of y does not sum to 1.
    terms = -y * activations.log_softmax(z, axis)
    return ops.sum(ops.with_slope(terms, z, activations.softmax(z, axis) - y), axis)


@catalog.register()
def sparse_categorical_crossentropy(
    y_true: Operand,
    y_pred: Operand,
    from_logits: bool = False,
    ignore_class: int | None = None,
    axis: int = -1,
    label_smoothing: float = 0.0,
) -> Tensor:
    y_pred = as_tensor(y_pred)
    if axis not in (-1, y_pred.ndim - 1):
        raise ValueError(f"Expected the classes on the last axis, but got axis={axis}.")
    labels, classes = sparse_labels(y_true, y_pred), ops.shape(y_pred)[-1]
    counted = counted_labels(labels, y_pred, ignore_class)
    labels = labels if counted is None else labels * counted
    advice = "Number the classes from 0, and give the last layer one unit for each."
    trace.current().checks.append(trace.IndexCheck(labels, classes, "labels", advice))
    z = logits_of(y_pred, from_logits)
    z = ops.log(ops.clip(y_pred, EPSILON, 1 - EPSILON)) if z is None else z
    y_true = _smooth(ops.one_hot(labels, classes), label_smoothing, classes)
    return _categorical_on_logits(y_true, z, axis=-1) * (1 if counted is None else counted)


def counted_labels(y_true: Operand, y_pred: Operand, ignore_class: int | None) -> Tensor | None:
    if ignore_class is None:
        return None
    return sparse_labels(y_true, as_tensor(y_pred)) != ignore_class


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
def binary_focal_crossentropy(
    y_true: Operand,
    y_pred: Operand,
    apply_class_balancing: bool = False,
    alpha: float = 0.25,
    gamma: float = 2.0,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    y, y_pred = same_rank(y_true, y_pred)
    y, p = _smooth(y, label_smoothing, 2), activations.sigmoid(y_pred) if from_logits else y_pred
    terms = binary_terms(y, y_pred, from_logits) * (y * (1 - p) + (1 - y) * p) ** gamma
    balance = y * alpha + (1 - y) * (1 - alpha) if apply_class_balancing else 1
    return ops.mean(terms * balance, axis)


@catalog.register()
def categorical_focal_crossentropy(
    y_true: Operand,
    y_pred: Operand,
    alpha: Operand = 0.25,
    gamma: float = 2.0,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    y_true, y_pred = _distributions(y_true, y_pred, label_smoothing, axis)
    p = probabilities_of(activations.softmax(y_pred, axis) if from_logits else y_pred, axis)
    return -ops.sum(y_true * ops.log(p) * (1 - p) ** gamma * alpha, axis)


@catalog.register("kld", "KLD", "kullback_leibler_divergence")
def kl_divergence(y_true: Operand, y_pred: Operand) -> Tensor:
    y_true, y_pred = (ops.clip(y, EPSILON, 1) for y in same_rank(y_true, y_pred))
    return ops.sum(y_true * ops.log(y_true / y_pred), axis=-1)


@catalog.register()
class BinaryCrossentropy(FormulaLoss):
    formula = binary_crossentropy


@catalog.register()
class CategoricalCrossentropy(FormulaLoss):
    formula = categorical_crossentropy


@catalog.register()
class SparseCategoricalCrossentropy(FormulaLoss):
    formula = sparse_categorical_crossentropy
    positional = ("from_logits", "ignore_class", "reduction", "axis", "label_smoothing", "name")

    def _mask(self, y_true: Tensor, y_pred: Tensor) -> Tensor | None:
        return counted_labels(y_true, y_pred, self.options["ignore_class"])


@catalog.register()
class BinaryFocalCrossentropy(FormulaLoss):
    formula = binary_focal_crossentropy


@catalog.register()
class CategoricalFocalCrossentropy(FormulaLoss):
    formula = categorical_focal_crossentropy


@catalog.register()
class KLDivergence(FormulaLoss):
    formula = kl_divergence
