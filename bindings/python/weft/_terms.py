"""From operands to handles, and back: the one way by which operations on vectors reach C."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ._base import VectorBase
from ._composed import testing
from ._context import Context
from ._errors import InvalidError
from ._library import Handle, lib
from ._types import (
    BOOL,
    CODES,
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    SINGLES,
    DType,
    Number,
    Rule,
    check_conversion,
    check_number,
    common_type,
    host_array,
)

T = TypeVar("T")
V = TypeVar("V", bound=VectorBase)

# Numbers, and at least one vector, all in one context.
Terms: TypeAlias = Sequence[V | Number]


def term_of(operand: Any, kind: type[V], context: Context) -> V | Number:
    """A number stays on the host, and an array becomes a vector of this kind."""
    if isinstance(operand, kind):
        if operand._context is not context:
            raise InvalidError("the operands belong to different contexts; asvector copies one")
        return operand
    if isinstance(operand, int | float | complex):
        return operand
    # NumPy makes an array of the number in `np.float64(1) < x`.
    if isinstance(operand, np.generic | np.ndarray) and operand.ndim == 0:
        return host_array(operand)[()]  # type: ignore[return-value]
    return kind._upload(operand, None, context)


def vectors_in(terms: Terms[V]) -> list[V]:
    return [term for term in terms if isinstance(term, VectorBase)]  # type: ignore[misc]


def type_of(terms: Terms[Any]) -> DType:
    """The type in which NumPy would combine the terms."""
    if _are_float64(terms):
        return FLOAT64
    if all(vector._is_scalar for vector in vectors_in(terms)):
        return common_type(*[t._dtype.type(0) if isinstance(t, VectorBase) else t for t in terms])
    return _beside_vectors(terms)


def _are_float64(terms: Terms[Any]) -> bool:
    """The common case, which needs no call to NumPy."""
    has_vector = False
    for term in terms:
        if type(term) not in (int, float):
            if getattr(term, "_dtype", None) is not FLOAT64 or term._is_widened:  # type: ignore[union-attr]
                return False
            has_vector = True
    return has_vector


def _beside_vectors(terms: Terms[Any]) -> DType:
    """NumPy 1 would look at a scalar's value. That is on the device, so its whole type counts."""
    stand_ins = [_narrow_type(term) if isinstance(term, VectorBase) else term for term in terms]
    return common_type(*stand_ins)


def _narrow_type(vector: VectorBase) -> DType:
    if not vector._is_widened:
        return vector._dtype
    return COMPLEX64 if vector._dtype.kind == "c" else FLOAT32


def converted(term: VectorBase | Number, dtype: DType) -> Handle:
    if isinstance(term, VectorBase):
        if term._dtype == dtype:
            return term._handle
        check_conversion(term._dtype, dtype)
        return lib.weft_cast(term._handle, CODES[dtype])
    if dtype.kind == "f" and not isinstance(term, complex | np.complexfloating):
        return lib.weft_literal(float(term))
    check_number(term, dtype)
    if dtype.kind == "c":
        return lib.weft_literal_complex(float(term.real), float(term.imag))
    return (lib.weft_literal_uint if dtype.kind == "u" else lib.weft_literal_int)(int(term.real))


def perform(terms: Terms[VectorBase], action: Callable[[], T]) -> T:
    vectors = vectors_in(terms)
    return vectors[0]._context._perform([vector._memory for vector in vectors], action)


def broadcast(terms: Terms[V]) -> Terms[V]:
    """Beside a block, a vector or a block of one row becomes C's row, which pairs with any."""
    blocks = [term for term in terms if isinstance(term, VectorBase) and term._columns]
    if not blocks:
        return terms
    shapes = [vector.shape for vector in vectors_in(terms)]
    try:
        rows = np.broadcast_shapes(*shapes)[0]
    except ValueError:
        raise InvalidError(f"the shapes {' and '.join(map(str, shapes))} do not fit") from None
    return [_as_row(term) if _is_row(term, rows) else term for term in terms]  # type: ignore[type-var]


def _is_row(term: VectorBase | Number, rows: int) -> bool:
    return isinstance(term, VectorBase) and (term.ndim == 1 or term.shape[:1] == (1,) != (rows,))


def _as_row(vector: V) -> V:
    block = vector.reshape((1, vector.size))
    return block._like(lib.weft_vec_row(block._variable(), 0), True, block._memory)


def apply(call: Callable[..., Handle], terms: Terms[VectorBase], dtype: DType) -> Handle:
    """The call on the terms, each converted to `dtype`."""
    paired = broadcast(terms)
    return perform(paired, lambda: call(*[converted(term, dtype) for term in paired]))


def result(terms: Terms[V], handle: Handle, is_bool: bool = False, *, reduced: bool = False) -> V:
    """What an operation on the terms gives. Unless they are `reduced`, it has their shape."""
    vectors = vectors_in(terms)
    is_scalar = reduced or all([vector._is_scalar for vector in vectors])
    is_2d = any([vector._columns for vector in vectors])
    first = vectors[0]
    made = type(first)(first._context, handle, is_scalar=is_scalar, is_2d=is_2d, is_bool=is_bool)
    if is_scalar and made._dtype in (FLOAT64, COMPLEX128) and not _are_float64(terms):
        # Sums of float32 are float64, and yet x / x.norm() has the type of x.
        made._is_widened = _beside_vectors(terms) in SINGLES
    return _as_vector(made) if reduced and is_2d else made


def _as_vector(row: V) -> V:
    """C's row, with an element for each column of a block."""
    stored = row.copy()
    return stored._like(lib.weft_vec_reshape(stored._handle, 1), False, stored._memory)


def elementwise(call: Callable[..., Handle], rule: Rule, terms: Terms[V]) -> V:
    dtype = rule(type_of(terms))
    return result(terms, apply(call, terms, dtype), is_bool=dtype == BOOL)


def predicate(call: Callable[..., Handle], rule: Rule, terms: Terms[V]) -> V:
    return result(terms, apply(testing(call), terms, rule(type_of(terms))), is_bool=True)


def reduction(call: Callable[..., Handle], rule: Rule, terms: Terms[V]) -> V:
    dtype = rule(type_of(terms))
    return result(terms, apply(call, terms, dtype), is_bool=dtype == BOOL, reduced=True)


def choose(mask: V, values: Terms[V], dtype: DType) -> V:
    terms = [mask, *values]  # the mask is converted too, since two numbers take its type
    return result(terms, apply(lib.weft_select, terms, dtype), is_bool=dtype == BOOL)
