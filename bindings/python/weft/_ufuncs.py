"""The operations that NumPy has as ufuncs, by its names and its rules."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from ._base import VectorBase
from ._composed import floor_divide, integer_power, modulo, testing, truncated_modulo
from ._errors import InvalidError
from ._library import Handle, lib
from ._terms import Terms, V, apply, elementwise, predicate, reduction, result, type_of, vectors_in
from ._types import (
    BOOL,
    CODES,
    COMPARES_INTEGERS_EXACTLY,
    UINT64,
    DType,
    Number,
    bitwise,
    counting,
    dividing,
    fits,
    floating,
    rounding,
    shifting,
    type_of_number,
    unchanged,
)

Holds: TypeAlias = Callable[[int, int], bool]


def _add(terms: Terms[V]) -> V:
    dtype = type_of(terms)
    call = lib.weft_or if dtype == BOOL else lib.weft_add
    return result(terms, apply(call, terms, dtype), is_bool=dtype == BOOL)


def _invert(terms: Terms[V]) -> V:
    return elementwise(lib.weft_not if type_of(terms) == BOOL else lib.weft_bit_not, bitwise, terms)


def _count_bits(terms: Terms[V]) -> V:
    """NumPy counts those of the absolute value, and gives bytes."""

    def count(a: Handle) -> Handle:
        return lib.weft_cast(lib.weft_popcount(lib.weft_abs(a)), CODES[BOOL])

    return result(terms, apply(count, terms, bitwise(type_of(terms))))


def _power(terms: Terms[V]) -> V:
    dtype, exponent = dividing(type_of(terms)), terms[1]
    if not isinstance(exponent, VectorBase) and exponent == 2:
        return result(terms, apply(lambda a: lib.weft_mul(a, a), terms[:1], dtype))
    if dtype.kind in "fc":
        return result(terms, apply(lib.weft_pow, terms, dtype))
    if _has_negatives(exponent):
        raise InvalidError("integers have no negative powers; make the base a float")
    return result(terms, apply(partial(integer_power, dtype), terms, dtype))


def _has_negatives(term: VectorBase | Number) -> bool:
    """Waits for a vector of signed integers."""
    if not isinstance(term, VectorBase):
        return int(term.real) < 0
    return term._dtype.kind == "i" and int(reduction(lib.weft_min, unchanged, [term])) < 0


def _compare(call: Callable[..., Handle], holds: Holds, terms: Terms[V]) -> V:
    dtype = type_of(terms)
    if dtype.kind in "fc" and not (COMPARES_INTEGERS_EXACTLY and all(map(_is_integer, terms))):
        handle = apply(testing(call), terms, dtype)
    else:
        handle = _compare_integers(call, holds, terms, dtype)
    return result(terms, handle, is_bool=True)


def _is_integer(term: VectorBase | Number) -> bool:
    return (term._dtype if isinstance(term, VectorBase) else type_of_number(term)).kind in "biu"


def _compare_integers(
    call: Callable[..., Handle], holds: Holds, terms: Terms[V], dtype: DType
) -> Handle:
    """Exact, also where no integer type holds both sides."""
    vectors = vectors_in(terms)
    if len(vectors) == 1:
        own = counting(vectors[0]._dtype)
        sides = [0 if isinstance(term, VectorBase) else int(term.real) for term in terms]
        if all(fits(side, own) for side in sides):
            return apply(testing(call), terms, own)
        # The number is past the type's range, so each element compares with it as 0 does.
        constant = lib.weft_eq if holds(*sides) else lib.weft_ne
        return apply(testing(constant), vectors * 2, own)
    if dtype.kind != "f":
        return apply(testing(call), terms, dtype)
    signs = [-1 if vector._dtype.kind == "i" else 0 for vector in vectors]

    def by_sign(a: Handle, b: Handle) -> Handle:
        negative = lib.weft_lt(vectors[signs.index(-1)]._handle, lib.weft_literal_int(0))
        return lib.weft_select(negative, lib.weft_literal_int(holds(*signs)), call(a, b))

    return apply(testing(by_sign), terms, UINT64)


UFUNCS: dict[str, Callable[[Terms[Any]], Any]] = {
    "add": _add,
    "subtract": partial(elementwise, lib.weft_sub, counting),
    "multiply": partial(elementwise, lib.weft_mul, unchanged),
    "divide": partial(elementwise, lib.weft_div, floating),
    "floor_divide": partial(elementwise, floor_divide, dividing),
    "remainder": partial(elementwise, modulo, dividing),
    "power": _power,
    "negative": partial(elementwise, lib.weft_neg, counting),
    "absolute": partial(elementwise, lib.weft_abs, unchanged),
    "conjugate": partial(elementwise, lib.weft_conj, dividing),
    "less": partial(_compare, lib.weft_lt, operator.lt),
    "less_equal": partial(_compare, lib.weft_le, operator.le),
    "greater": partial(_compare, lib.weft_gt, operator.gt),
    "greater_equal": partial(_compare, lib.weft_ge, operator.ge),
    "equal": partial(_compare, lib.weft_eq, operator.eq),
    "not_equal": partial(_compare, lib.weft_ne, operator.ne),
    "bitwise_and": partial(elementwise, lib.weft_bit_and, bitwise),
    "bitwise_or": partial(elementwise, lib.weft_bit_or, bitwise),
    "bitwise_xor": partial(elementwise, lib.weft_bit_xor, bitwise),
    "bitwise_count": _count_bits,
    "invert": _invert,
    "left_shift": partial(elementwise, lib.weft_left_shift, shifting),
    "right_shift": partial(elementwise, lib.weft_right_shift, shifting),
    "sqrt": partial(elementwise, lib.weft_sqrt, floating),
    "exp": partial(elementwise, lib.weft_exp, floating),
    "log": partial(elementwise, lib.weft_log, floating),
    "sin": partial(elementwise, lib.weft_sin, floating),
    "cos": partial(elementwise, lib.weft_cos, floating),
    "tan": partial(elementwise, lib.weft_tan, floating),
    "tanh": partial(elementwise, lib.weft_tanh, floating),
    "erf": partial(elementwise, lib.weft_erf, floating),
    "arctan2": partial(elementwise, lib.weft_atan2, floating),
    "floor": partial(elementwise, lib.weft_floor, rounding),
    "ceil": partial(elementwise, lib.weft_ceil, rounding),
    "fmod": partial(elementwise, truncated_modulo, dividing),
    "minimum": partial(elementwise, lib.weft_minimum, unchanged),
    "maximum": partial(elementwise, lib.weft_maximum, unchanged),
    "isfinite": partial(predicate, lib.weft_isfinite, floating),
}
