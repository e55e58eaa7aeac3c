"""Matrices from matrices, on their device.

Each function makes a new matrix. Given as `out` one that it made from the same matrices, it keeps
that one's pattern and computes only the values, as an update of `out`.
"""

from __future__ import annotations

import numpy as np

from ._errors import InvalidError
from ._functions import arange
from ._library import lib
from ._matrix import LinearMap, Matrix, check_operand, combined, scaled, summed
from ._types import host_array
from ._vector import Operand, Vector, asvector

__all__ = ["add", "galerkin", "multiply", "ordering", "scale", "select", "transpose"]


def add(
    A: LinearMap, B: LinearMap, alpha: complex = 1, beta: complex = 1, *, out: Matrix | None = None
) -> Matrix:
    """alpha * A + beta * B."""
    return summed(alpha, A, beta, B, out)


def multiply(A: LinearMap, B: LinearMap, *, out: Matrix | None = None) -> Matrix:
    """A @ B."""
    return combined(lib.weft_matrix_multiply, [A, B], out)


def galerkin(R: LinearMap, A: LinearMap, P: LinearMap, *, out: Matrix | None = None) -> Matrix:
    """R @ (A @ P)."""
    return combined(lib.weft_matrix_galerkin, [R, A, P], out)


def transpose(A: LinearMap, *, out: Matrix | None = None) -> Matrix:
    """A.T as a matrix of its own, which later updates of A leave alone."""
    return combined(lib.weft_matrix_transpose, [A], out)


def scale(
    A: LinearMap, left: Operand = 1, right: Operand = 1, *, out: Matrix | None = None
) -> Matrix:
    """diag(left) @ A @ diag(right), in A's precision. A number scales all rows or columns alike."""
    return scaled(left, A, right, out)


def select(
    A: LinearMap,
    rows: Operand | None = None,
    cols: Operand | None = None,
    *,
    out: Matrix | None = None,
) -> Matrix:
    """A[rows][:, cols], for indices from 0 in any order. None takes them all."""
    lists = [_indices(A, given, size) for given, size in zip((rows, cols), A.shape)]
    return combined(
        lambda a, result: lib.weft_matrix_select(a, lists[0]._handle, lists[1]._handle, result),
        [A],
        out,
        lists,
    )


def ordering(A: LinearMap) -> Vector:
    """The Cuthill-McKee order of a square matrix's unknowns, for select(A, order, order)."""
    check_operand(A, LinearMap)
    handle = A.context._perform([], lambda: lib.weft_matrix_ordering(A._operand(A.dtype)))
    return Vector(A.context, handle)


def _indices(A: LinearMap, given: Operand | None, size: int) -> Vector:
    if given is None:
        return arange(size, context=A.context)
    indices = given if isinstance(given, Vector) else host_array(given)
    if len(indices.shape) != 1 or (indices.size and indices.dtype.kind not in "iu"):
        raise InvalidError(
            f"rows and columns are chosen by a list of integers, not by {indices.dtype} of shape "
            f"{indices.shape}"
        )
    return asvector(indices, np.int64, context=A.context)
