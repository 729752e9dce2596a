"""Products of matrices and of tensors."""

from collections.abc import Sequence
from typing import Any

from denselet.core.symbolic import op
from denselet.core.tensor import Operand, Tensor, as_tensor, known_size
from denselet.engine import graph
from denselet.ops.reductions import sum
from denselet.ops.shapes import expand_dims, moveaxis, reshape, transpose


@op
def matmul(x1: Operand, x2: Operand, *, allow_bfloat16: bool = False) -> Tensor:
    """With `allow_bfloat16`, the operands of a large product may be rounded to bfloat16."""
    a, b = as_tensor(x1), as_tensor(x2)
    if not a.shape or not b.shape or a.shape[-1] != b.shape[-2:][0] or a.shape[-1] is None:
        raise ValueError(f"Cannot multiply matrices of shapes {a.shape} and {b.shape}.")
    if b.ndim == 1:
        return sum(a * b, axis=-1)
    if b.ndim == 2:
        return Tensor(graph.matmul(a.node, b.node, allow_bfloat16), (*a.shape[:-1], b.shape[1]))
    if a.ndim == 1:
        return sum(expand_dims(a, -1) * b, axis=-2)
    flipped = transpose(b, [*range(b.ndim - 2), -1, -2])
    return sum(expand_dims(a, -2) * expand_dims(flipped, -3), axis=-1)


@op
def tensordot(x1: Operand, x2: Operand, axes: int | Sequence[Any] = 2) -> Tensor:
    if isinstance(axes, int):
        axes = range(-axes, 0), range(axes)
    left, right = ([side] if isinstance(side, int) else list(side) for side in axes)
    count = len(left)
    a, b = moveaxis(x1, left, range(-count, 0)), moveaxis(x2, right, range(count))
    kept, summed = a.shape[: a.ndim - count], a.shape[a.ndim - count :]
    if summed != b.shape[:count] or None in b.shape:
        raise ValueError(f"Cannot sum products over axes of sizes {summed} and {b.shape[:count]}.")
    depth = known_size(summed)
    product = matmul(reshape(a, (*kept, depth)), reshape(b, (depth, -1)))
    return reshape(product, (*kept, *b.shape[count:]))


@op
def dot(x1: Operand, x2: Operand) -> Tensor:
    a, b = as_tensor(x1), as_tensor(x2)
    if not a.ndim or not b.ndim:
        return a * b
    return matmul(a, b) if b.ndim <= 2 else tensordot(a, b, (-1, -2))


@op
def outer(x1: Operand, x2: Operand) -> Tensor:
    return reshape(x1, (-1, 1)) * reshape(x2, (1, -1))


@op
def batch_dot(x: Operand, y: Operand, axes: int | Sequence[int] | None = None) -> Tensor:
    """A product of its own for each row of the batch."""
    x, y = as_tensor(x), as_tensor(y)
    if axes is None:
        axes = (-1, -1 if y.ndim == 2 else -2)
    left, right = (axes, axes) if isinstance(axes, int) else axes
    if not left % x.ndim or not right % y.ndim or x.shape[left] != y.shape[right]:
        raise ValueError(
            f"Expected axes of equal size, other than the batch axis, but got axes {axes} of "
            f"shapes {x.shape} and {y.shape}."
        )
    a, b = moveaxis(x, left, -1), moveaxis(y, right, -1)
    rows, depth = a.shape[0], a.shape[-1]
    product = sum(reshape(a, (rows, -1, 1, depth)) * reshape(b, (rows, 1, -1, depth)), axis=-1)
    return reshape(product, (rows, *(a.shape[1:-1] + b.shape[1:-1] or (1,))))


@op
def einsum(subscripts: str, *operands: Operand) -> Tensor:
    """For subscripts such as "bi,io->bo": with an arrow, and without "..." or diagonals."""
    given, arrow, result = subscripts.replace(" ", "").partition("->")
    terms = given.split(",")
    if not arrow or "." in subscripts or any(len(set(term)) < len(term) for term in terms):
        raise ValueError(
            f"Expected subscripts like 'bi,io->bo', with no '...' and no letter twice in a term, "
            f"but got {subscripts!r}."
        )
    tensors = [as_tensor(operand) for operand in operands]
    batch = "".join(term[0] for term, x in zip(terms, tensors, strict=True) if None in x.shape)
    letters = list(dict.fromkeys(batch + result + "".join(terms)))
    product = as_tensor(1)
    for term, x in zip(terms, tensors, strict=True):
        sizes = dict(zip(term, x.shape, strict=True))
        ordered = transpose(x, [term.index(letter) for letter in letters if letter in term])
        product *= reshape(ordered, [sizes.get(letter, 1) for letter in letters])
    total = sum(product, [i for i, letter in enumerate(letters) if letter not in result])
    left = [letter for letter in letters if letter in result]
    return transpose(total, [left.index(letter) for letter in result])
