"""Making vectors, and the operations on them that are not operators or methods."""

import math
from collections.abc import Callable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ._base import check_shape
from ._context import Context, Memory, context_or_default
from ._errors import InvalidError
from ._library import c_count, lib
from ._numpy_functions import implements
from ._terms import choose, elementwise, type_of
from ._types import (
    BOOL,
    CODES,
    INT64,
    UINT64,
    DType,
    Number,
    check_number,
    common_type,
    counting,
    element_type,
    floating,
    real_type,
    unchanged,
)
from ._ufuncs import UFUNCS
from ._vector import Operand, Vector, asvector, context_of, terms_of

Size: TypeAlias = SupportsIndex | tuple[int, ...]


def length_of(size: Size) -> int:
    if not isinstance(size, tuple):
        return c_count("size", size)
    if len(size) != 1:
        raise InvalidError(f"a vector has one dimension, and this has shape {size}")
    return c_count("size", size[0])


def zeros(size: Size, dtype: DTypeLike = np.float64, *, context: Context | None = None) -> Vector:
    """A vector of zeros, or for (rows, columns) a block."""
    if isinstance(size, tuple) and len(size) == 2:
        shape = c_count("size", size[0]), c_count("size", size[1])
        check_shape(shape)
        return zeros(shape[0] * shape[1], dtype, context=context).reshape(shape)
    home, wanted, length = context_or_default(context), element_type(dtype), length_of(size)
    handle = home._perform([], lambda: lib.weft_vec_zeros(home._handle, CODES[wanted], length))
    return Vector(home, handle, is_bool=wanted == BOOL, memory=Memory())


def widened(vector: Vector, columns: tuple[int, ...]) -> Vector:
    """For (k,), a block of k copies, split over the ranks as the vector is. For (), the vector."""
    if not columns:
        return vector
    return (vector[:, None] + zeros(columns, vector.dtype, context=vector.context)).copy()


def full(
    size: Size,
    value: Number,
    dtype: DTypeLike | None = None,
    *,
    context: Context | None = None,
) -> Vector:
    """A vector with `value` in every element: of float64, unless that would change it."""
    if dtype is None:
        is_rounded = isinstance(value, int | np.integer) and float(value) != int(value)
        dtype = common_type(value) if is_rounded else complex if np.iscomplexobj(value) else float
    vector = zeros(size, dtype, context=context)
    vector[...] = value
    return vector


def arange(
    start: Any,
    stop: Any = None,
    step: Any = None,
    dtype: DTypeLike | None = None,
    *,
    context: Context | None = None,
) -> Vector:
    """As np.arange; or arange(size, dtype). 0, 1, 2, ... takes no memory until it is written to."""
    if stop is not None and not isinstance(stop, Number | Vector | np.ndarray):
        stop, dtype = None, stop
    given = (0, start, step) if stop is None else (start, stop, step)
    first, end, by = (1 if number is None else _plain_number(number) for number in given)
    if by == 0:
        raise InvalidError("the step must not be 0")
    is_whole = all(isinstance(number, int) for number in (first, end, by))
    wanted = counting(element_type((np.int64 if is_whole else float) if dtype is None else dtype))
    if wanted.kind == "c":
        return arange(first, end, by, real_type(wanted), context=context).astype(wanted)
    count = -((first - end) // by) if is_whole else _count_steps(end - first, by)
    length, home = c_count("size", max(count, 0)), context_or_default(context)
    if wanted.kind == "f" and length <= 1:
        return full(length, first, wanted, context=home)
    if wanted.kind == "f":  # NumPy steps by the difference of the first two, once they are rounded
        return _sequence(home, wanted, length, first, wanted.type(first + by) - wanted.type(first))
    first, by = int(first), int(first + by) - int(first)
    for number in (first, first + (length - 1) * by)[:length]:
        check_number(number, wanted)
    if (first, by) == (0, 1):
        return _sequence(home, wanted, length, 0, 1)
    if length and by == 1 and wanted == INT64:  # a CPU draws batches for this form of index
        return _sequence(home, wanted, length, 0, 1) + first
    wrapped = _sequence(home, UINT64, length, first % (1 << 64), by % (1 << 64))
    return wrapped.astype(wanted)


def _count_steps(span: float, step: float) -> int:
    steps = span / step
    if not math.isfinite(steps):
        raise InvalidError(f"a range of {span} in steps of {step} has no length")
    return max(math.ceil(steps), int(span != 0 and (span > 0) == (step > 0)))


def _plain_number(number: Any) -> Any:
    return number.item() if isinstance(number, np.generic | np.ndarray | Vector) else number


def _sequence(home: Context, dtype: DType, length: int, first: Number, step: Number) -> Vector:
    code = CODES[dtype]
    index = Vector(home, home._perform([], lambda: lib.weft_index(home._handle, code, length)))
    return index if (first, step) == (0, 1) else index * dtype.type(step) + dtype.type(first)


def _named(function: Callable[..., Vector], name: str) -> Callable[..., Vector]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{name}, element by element."
    return function


def _unary(name: str) -> Callable[[Operand], Vector]:
    return _named(lambda a, /: UFUNCS[name](terms_of(a)), name)


def _binary(name: str) -> Callable[[Operand, Operand], Vector]:
    return _named(lambda a, b, /: UFUNCS[name](terms_of(a, b)), name)


sqrt = _unary("sqrt")
exp = _unary("exp")
log = _unary("log")
sin = _unary("sin")
cos = _unary("cos")
tan = _unary("tan")
tanh = _unary("tanh")
erf = _unary("erf")
floor = _unary("floor")
ceil = _unary("ceil")
conj = _unary("conjugate")
arctan2 = _binary("arctan2")
fmod = _binary("fmod")
minimum = _binary("minimum")
maximum = _binary("maximum")


def isfinite(a: Operand, /) -> Vector:
    """True where an element is neither a NaN nor an Inf."""
    return UFUNCS["isfinite"](terms_of(a))


def angle(a: Operand, /) -> Vector:
    """The argument of each element, from -pi to pi."""
    return elementwise(lib.weft_angle, floating, terms_of(a))


def vdot(a: Operand, b: Operand, /) -> Vector:
    """The sum of conj(a[i]) * b[i]."""
    first, second = terms = terms_of(a, b)
    return asvector(first, context=context_of(terms)).conj().dot(second)


@implements(np.vdot)
def _vdot(a: Any, b: Any, /) -> Any:
    return vdot(a, b) if np.ndim(a) == np.ndim(b) == 1 else NotImplemented


def where(condition: Operand, a: Operand, b: Operand) -> Vector:
    """`a` where the condition is not zero, and `b` elsewhere."""
    choice, *values = terms = terms_of(condition, a, b)
    return choose(asvector(choice, BOOL, context=context_of(terms)), values, type_of(values))


@implements(np.where)
def _numpy_where(condition: Any, *values: Any) -> Any:
    """NumPy finds indices, and takes what a vector cannot hold or broadcast, such as strings."""
    try:
        return where(condition, *values) if len(values) == 2 else NotImplemented
    except (TypeError, OverflowError, InvalidError):
        return NotImplemented


def fma(a: Operand, b: Operand, c: Operand, /) -> Vector:
    """a * b + c, rounded once."""
    return elementwise(lib.weft_fma, counting, terms_of(a, b, c))


def cumsum(a: Operand, /) -> Vector:
    """a[0] + ... + a[i], in the type of a.sum()."""
    return elementwise(lib.weft_prefix_sum, counting, terms_of(a))


def shift(a: Operand, offset: SupportsIndex, fill: Operand = False) -> Vector:
    """a[i + offset], and `fill`, which may be a vector too, where that lies outside."""
    by = c_count("offset", offset, least=-(1 << 63))
    return elementwise(
        lambda v, outside: lib.weft_shift(v, by, outside), unchanged, terms_of(a, fill)
    )
