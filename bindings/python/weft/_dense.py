"""The dense products of tall blocks."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._errors import InvalidError
from ._library import lib
from ._terms import converted, perform, term_of, type_of, vectors_in
from ._types import floating


def _arrays(x: Any, y: Any) -> list[Any]:
    vectors = vectors_in([x, term_of(y, type(x), x.context)])
    if len(vectors) < 2 or not all(vector.ndim for vector in vectors):
        raise InvalidError("a matrix product takes vectors and blocks; multiply by a scalar with *")
    return vectors


def gram_of(X: Any, Y: Any) -> Any:
    x, y = both = _arrays(X, Y)
    dtype = floating(type_of(both))
    result = x._upload(np.zeros(((*x.shape, 1)[1], (*y.shape, 1)[1])), dtype, x.context)
    perform(
        [x, y, result],
        lambda: lib.weft_gram(converted(x, dtype), converted(y, dtype), result._handle),
    )
    shape = x.shape[1:] + y.shape[1:]
    return result.reshape(shape) if shape else result[0, 0]


def matmul(X: Any, C: Any) -> Any:
    """X @ C, where one of them is a block."""
    x, c = both = _arrays(X, C)
    if x.ndim == 1:
        return gram_of(x.conj(), c)
    if x.shape[1] != c.shape[0]:
        raise InvalidError(f"the shapes {x.shape} and {c.shape} do not fit a matrix product")
    dtype = floating(type_of(both))
    column = x[:, 0].astype(dtype)  # which is split over the ranks as the result must be
    result = (column[:, None] + np.zeros(c.shape[1], dtype) if c.ndim > 1 else column).copy()
    perform(
        [x, c, result],
        lambda: lib.weft_matmul(1, converted(x, dtype), converted(c, dtype), 0, result._handle),
    )
    return result


class Transposed:
    """A block's `.T`. X.T @ Y is computed on the device, and anything else takes it as an array."""

    def __init__(self, block: Any) -> None:
        self.T = block
        self.shape, self.dtype = block.shape[::-1], block.dtype

    def conj(self) -> Transposed:
        return Transposed(self.T.conj())

    def __matmul__(self, other: Any) -> Any:
        return gram_of(self.T.conj(), other)

    def __rmatmul__(self, other: Any) -> Any:
        return other @ np.asarray(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.T.__array__(dtype, copy).T
