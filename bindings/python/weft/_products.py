"""An operator's product with an array, from its product with a vector."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ._context import Context
from ._errors import InvalidError
from ._import import in_kind_of
from ._libraries import library_of
from ._types import DType, dtype_of, problem_type, real_array
from ._vector import Vector, asvector


class Map(Protocol):
    context: Context
    shape: tuple[int, int]
    dtype: DType


def times_array(A: Map, multiply: Callable[[Vector], Vector], x: Any) -> Any:
    """The product with one column or several, in the kind of array that x is."""
    array, library = real_array(x), library_of(x)
    dtype = problem_type(A.dtype, dtype_of(array))
    if array.ndim not in (1, 2) or len(array) != A.shape[1]:
        raise InvalidError(f"an operator of shape {A.shape} cannot multiply {tuple(array.shape)}")
    if array.ndim == 1:
        return in_kind_of(array, multiply(asvector(array, dtype, context=A.context)))
    shape = A.shape[0], array.shape[1]
    product = library.empty(shape, dtype, array) if library else np.empty(shape, dtype)
    for column in range(shape[1]):
        product[:, column] = times_array(A, multiply, array[:, column])
    return product
