"""Sorting, searching and grouping, under weft's names and under NumPy's."""

import ctypes
import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from ._errors import InvalidError
from ._functions import arange, zeros
from ._indexing import greatest_index
from ._library import Handle, c_count, choice, lib
from ._numpy_functions import implements
from ._terms import converted, perform
from ._types import BOOL, FLOAT64, INT64, common_type, counting
from ._vector import Operand, Vector, asvector, context_of

# ---- weft's names ----


def sort(keys: Operand, /, *, descending: bool = False) -> Vector:
    """The keys in order. Equal keys keep their order, and NaN is the greatest."""
    (given,) = _vectors(keys)
    return given._perform(
        lambda: given._like(lib.weft_sort(given._handle, bool(descending)), False)
    )


def argsort(keys: Operand, /, *, descending: bool = False) -> Vector:
    """Where each of the sorted keys came from."""
    (given,) = _vectors(keys)
    handle = given._perform(lambda: lib.weft_argsort(given._handle, bool(descending)))
    return Vector(given._context, handle)


def sort_by_key(
    keys: Operand, values: Operand, /, *, descending: bool = False
) -> tuple[Vector, Vector]:
    """The keys in order, and the values that stood beside them."""
    by, moved = both = _vectors(keys, values)
    first, second = _two(both, lib.weft_sort_by_key, by._handle, moved._handle, bool(descending))
    return by._like(first, False), moved._like(second, False)


def top_k(keys: Operand, k: SupportsIndex, /, *, largest: bool = True) -> tuple[Vector, Vector]:
    """The k greatest or least keys, the best first, and their indices."""
    (given,) = _vectors(keys)
    top, indices = _two([given], lib.weft_top_k, given._handle, c_count("k", k), bool(largest))
    return given._like(top, False), Vector(given._context, indices)


def reduce_by_key(keys: Operand, values: Operand, /, reducer: str = "sum") -> tuple[Vector, Vector]:
    """For each run of equal keys, the key and the "sum", "min" or "max" of its values."""
    code = choice("reducer", ("sum", "min", "max"), reducer)
    by, terms = _vectors(keys, values)
    terms = terms.astype(INT64) if terms.dtype == BOOL and reducer == "sum" else terms
    heads, results = _two([by, terms], lib.weft_reduce_by_key, by._handle, terms._handle, code)
    return by._like(heads, False), Vector(by._context, results, is_bool=terms.dtype == BOOL)


def histogram(a: Operand, /, bins: SupportsIndex, range: tuple[float, float]) -> Vector:
    """How many elements lie in each of `bins` equal parts of the range, whose end is in the last."""
    (given,) = _vectors(a)
    count, (low, high) = c_count("bins", bins), map(float, range)
    handle = given._perform(lambda: lib.weft_histogram(given._handle, count, low, high))
    return Vector(given._context, handle)


def _vectors(*operands: Operand) -> list[Vector]:
    context = context_of(operands)
    if any(isinstance(each, Vector) and each._context is not context for each in operands):
        raise InvalidError("the operands belong to different contexts; asvector copies one")
    return [asvector(operand, context=context) for operand in operands]


def _two(vectors: list[Vector], call: Callable[..., None], *arguments: Any) -> list[Handle]:
    """The results of a call that gives two through pointers."""
    first, second = ctypes.c_void_p(), ctypes.c_void_p()

    def action() -> list[Handle]:
        call(*arguments, first, second)
        return [Handle(made.value or 0, lib.weft_vec_release) for made in (first, second)]

    return perform(vectors, action)


# ---- NumPy's names ----


def _has_order(a: object, axis: object = None) -> bool:
    """Whether `a` is a vector that the device can sort along that axis."""
    return isinstance(a, Vector) and a.ndim == 1 and a.dtype.kind != "c" and axis in (None, 0, -1)


def _as_numpy_sorts(function: Callable[..., Vector]) -> Callable[..., Any]:
    """Every `kind` is stable here."""

    def call(
        a: Any,
        axis: Any = -1,
        kind: Any = None,
        order: Any = None,
        *,
        stable: Any = None,
        descending: Any = None,
    ) -> Any:
        is_known = kind in (None, "quicksort", "mergesort", "heapsort", "stable")
        takes = _has_order(a, axis) and is_known and order is None and not descending
        return function(a) if takes else NotImplemented

    return call


implements(np.sort)(_as_numpy_sorts(sort))
implements(np.argsort)(_as_numpy_sorts(argsort))


@implements(np.searchsorted)
def _searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    if np.ndim(a) != 1 or np.ndim(v) > 1 or side not in ("left", "right"):
        return NotImplemented
    if any(_dtype_of(each).kind not in "biuf" for each in (a, v)):
        return NotImplemented
    table, keys = _vectors(a, v)
    table = table if sorter is None else table[sorter]
    dtype = common_type(table.dtype, keys.dtype)
    call = lib.weft_lower_bound if side == "left" else lib.weft_upper_bound
    handle = perform([table, keys], lambda: call(converted(table, dtype), converted(keys, dtype)))
    return Vector(table._context, handle, is_scalar=keys._is_scalar)


def _dtype_of(operand: Any) -> np.dtype[Any]:
    return operand.dtype if isinstance(operand, Vector) else np.asarray(operand).dtype


@implements(np.unique)
def _unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Any = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    if not _has_order(ar, axis) or (ar.dtype.kind == "f" and not equal_nan):
        return NotImplemented
    if return_index:
        keys, order = sort_by_key(ar, arange(ar.size, context=ar._context))
        answers = list(reduce_by_key(keys, order, "min"))
        counts = reduce_by_key(keys, 1)[1] if return_counts else None
    else:
        distinct, tally = _two([ar], lib.weft_unique_counts, ar._handle)
        answers, counts = [ar._like(distinct, False)], Vector(ar._context, tally)
    if return_inverse:
        answers.append(_searchsorted(answers[0], ar))
    if return_counts and counts is not None:
        answers.append(counts)
    return tuple(answers) if len(answers) > 1 else answers[0]


@implements(np.bincount)
def _bincount(x: Any, /, weights: Any = None, minlength: SupportsIndex = 0) -> Any:
    least = operator.index(minlength)
    if np.ndim(x) != 1 or _dtype_of(x).kind not in "biu" or least < 0:
        return NotImplemented
    if weights is not None and (
        np.shape(weights) != np.shape(x) or _dtype_of(weights).kind not in "biuf"
    ):
        return NotImplemented
    indices, *terms = _vectors(x) if weights is None else _vectors(x, weights)
    indices = asvector(indices, counting(indices.dtype))
    greatest = greatest_index(indices)
    if greatest < 0 < indices.size:
        raise InvalidError(f"bincount takes no negative index, such as {greatest}")
    bins = c_count("the count of bins", max(greatest + 1, least))
    if not terms:
        handle = indices._perform(lambda: lib.weft_bincount(indices._handle, bins))
        return Vector(indices._context, handle)
    sums = zeros(bins, context=indices._context)
    perform(
        [indices, *terms],
        lambda: lib.weft_scatter_add(sums._handle, indices._handle, converted(terms[0], FLOAT64)),
    )
    return sums
