"""Lazy vectors, with NumPy's operators and methods."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _capsule
from ._axes import over_axes
from ._base import VectorBase
from ._block_indexing import get_part, has_two_axes, set_part
from ._context import Context, context_or_default, default_context
from ._dense import Transposed, matmul
from ._errors import Error, InvalidError
from ._export import capsule_of, lend
from ._import import context_beside, copied
from ._indexing import apply_at, assign, get_item, set_item
from ._libraries import library_of
from ._library import c_count, lib
from ._numpy_functions import dispatch
from ._terms import choose, elementwise, perform, predicate, reduction, term_of, type_of, vectors_in
from ._types import (
    BOOL,
    CODES,
    Number,
    check_keeps_imaginary,
    counting,
    element_type,
    real_array,
    real_type,
    unchanged,
)
from ._ufuncs import UFUNCS

Operand: TypeAlias = "Vector | ArrayLike"
Key: TypeAlias = "SupportsIndex | slice | EllipsisType | Operand | tuple[Any, ...] | None"
Term: TypeAlias = "Vector | Number"
Binary: TypeAlias = Callable[["Vector", Operand], "Vector"]


def _operators(name: str) -> tuple[Binary, Binary, Binary]:
    """a + b, b + a and a += b."""
    operation = UFUNCS[name]

    def forward(self: Vector, other: Operand) -> Vector:
        return operation(terms_of(self, other)) if _is_operand(other) else NotImplemented

    def reflected(self: Vector, other: Operand) -> Vector:
        return operation(terms_of(other, self)) if _is_operand(other) else NotImplemented

    def in_place(self: Vector, other: Operand) -> Vector:
        if self._is_scalar or not _is_operand(other):  # scalars are values, as NumPy's are
            return NotImplemented
        self._perform(lambda: assign(self, forward(self, other)))
        return self

    return forward, reflected, in_place


def _comparison(name: str, on_host: Callable[[Any, Any], Any]) -> Binary:
    operation = UFUNCS[name]

    def compare(self: Vector, other: Operand) -> Vector:
        if _is_operand(other):
            return operation(terms_of(self, other))
        # Left to Python, `x == range(3)` would be one False.
        return NotImplemented if hasattr(other, "__array_ufunc__") else on_host(self.numpy(), other)

    return compare


def _is_operand(value: object) -> bool:
    kinds = Vector, int, float, complex, np.generic, np.ndarray, list, tuple
    return isinstance(value, kinds) or library_of(value) is not None


class Vector(VectorBase):
    """Elements on a device, with NumPy's operators. One of shape () is a scalar on the device,
    and one of shape (rows, columns), with at most 256 columns, is a block.

    Operations wait, and fuse into few kernels when a result is read. weft.asvector, weft.zeros
    and weft.from_dlpack make vectors.
    """

    __slots__ = ()

    @classmethod
    def _upload(cls, values: Any, dtype: DTypeLike | None, context: Context) -> Self:
        """An array that is on the context's device does not go through the host."""
        library = library_of(values)
        if not library or library.device(values) != context.device or values.ndim > 2:
            return super()._upload(values, dtype, context)
        array = real_array(values)
        wanted = element_type(library.dtype(array) if dtype is None else dtype)
        check_keeps_imaginary(library.dtype(array), wanted)
        return copied(cls, library, array, wanted, context)

    def __repr__(self) -> str:
        try:
            elements = np.array2string(self.numpy(), prefix="<weft.Vector ")
        except Error as error:
            elements = f"({error})"
        return f"<weft.Vector {elements} of {self._dtype} on {self._context.device}>"

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if self._is_scalar else object.__format__(self, spec)

    def __str__(self) -> str:
        return str(self.numpy())

    # ---- Reading, which waits ----

    def numpy(self, *, copy: bool = True) -> NDArray[Any]:
        """The elements in a new array. With copy=False it shares them, as DLPack does."""
        if not copy:
            if not self._context._host_can_address:
                raise InvalidError(f"the memory of {self._context.device} reaches NumPy by copy")
            return np.asarray(lend(self, wait=True))
        return self._download()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and dtype is not None and np.dtype(dtype) != self._dtype:
            raise InvalidError(f"{self._dtype} becomes {np.dtype(dtype)} only by copy")
        return np.asarray(self.numpy(copy=copy is not False), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return asvector, (self.numpy(),)

    # ---- Conversion, indexing and assignment ----

    def astype(self, dtype: DTypeLike) -> Vector:
        """Converts as C does, but a float past an integer type's range gives the nearest end."""
        wanted = element_type(dtype)
        check_keeps_imaginary(self._dtype, wanted)
        if wanted == BOOL:
            return predicate(lib.weft_ne, unchanged, terms_of(self, False))
        handle = self._perform(lambda: lib.weft_cast(self._handle, CODES[wanted]))
        return Vector(self._context, handle, is_scalar=self._is_scalar, is_2d=self.ndim == 2)

    def __getitem__(self, key: Key) -> Vector:
        """A slice is a view. An index gives a scalar; indices or a mask give a new vector."""
        return (get_part if has_two_axes(self, key) else get_item)(self, key)

    def __setitem__(self, key: Key, value: Operand) -> None:
        (set_part if has_two_axes(self, key) else set_item)(self, key, value)

    # ---- Complex numbers ----

    @property
    def real(self) -> Vector:
        """The real parts. Those of a complex vector are no view: assign to `real` itself."""
        return self._part(lib.weft_real) if self._dtype.kind == "c" else self

    @real.setter
    def real(self, value: Operand) -> None:
        self._set_parts(value, self.imag)

    @property
    def imag(self) -> Vector:
        return self._part(lib.weft_imag)

    @imag.setter
    def imag(self, value: Operand) -> None:
        if self._dtype.kind != "c":
            raise TypeError(f"a vector of {self._dtype} has no imaginary parts to set")
        self._set_parts(self.real, value)

    def conj(self) -> Vector:
        return elementwise(lib.weft_conj, unchanged, [self])

    conjugate = conj

    def _part(self, call: Callable[..., Any]) -> Vector:
        """It is read-only, since NumPy's would pass a write on to the whole."""
        part = elementwise(call, unchanged, [self])
        part._readonly = True
        return part

    def _set_parts(self, re: Operand, im: Operand) -> None:
        if self._dtype.kind != "c":
            return assign(self, re)
        dtype = real_type(self._dtype)
        _, *terms = terms_of(self, re, im)
        self._perform(lambda: assign(self, elementwise(lib.weft_complex, lambda _: dtype, terms)))

    # ---- Operators ----

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("power")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("right_shift")
    __lt__ = _comparison("less", operator.lt)
    __le__ = _comparison("less_equal", operator.le)
    __gt__ = _comparison("greater", operator.gt)
    __ge__ = _comparison("greater_equal", operator.ge)
    __eq__ = _comparison("equal", operator.eq)  # type: ignore[assignment]
    __ne__ = _comparison("not_equal", operator.ne)  # type: ignore[assignment]

    def __neg__(self) -> Vector:
        return UFUNCS["negative"]([self])

    def __pos__(self) -> Vector:
        return elementwise(lambda a: lib.weft_cast(a, CODES[self._dtype]), unchanged, [self])

    def __abs__(self) -> Vector:
        return UFUNCS["absolute"]([self])

    def __invert__(self) -> Vector:
        return UFUNCS["invert"]([self])

    def __matmul__(self, other: Operand) -> Vector:
        return self.dot(other) if _is_operand(other) else NotImplemented

    def __rmatmul__(self, other: Operand) -> Vector:
        return (
            asvector(other, context=self.context) @ self if _is_operand(other) else NotImplemented
        )

    @property
    def T(self) -> Any:
        """A block's transpose, for X.T @ Y. A vector is its own."""
        return Transposed(self) if self._columns else self

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """Keeps `array + vector` and np.exp(vector) lazy. NumPy does the rest, on copies."""
        outputs = options.get("out", ())
        if method == "__call__" and ufunc.__name__ in UFUNCS:
            operation = UFUNCS[ufunc.__name__]
            if not options:
                return operation(terms_of(*inputs))
            if options.keys() <= {"out", "where"} and outputs and isinstance(outputs[0], Vector):
                return _compute_into(outputs[0], operation, inputs, options.get("where", True))
        if method == "at" and isinstance(inputs[0], Vector):
            return apply_at(ufunc, *inputs)
        return _ufunc_on_host(getattr(ufunc, method), inputs, options)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, args: Any, options: dict[str, Any]
    ) -> Any:
        return dispatch(function, types, args, options)

    def sort(self, axis: int = -1, **options: Any) -> None:
        """In place, as an array's."""
        assign(self, np.sort(self, axis, **options))

    def argsort(self, axis: int = -1, **options: Any) -> Any:
        return np.argsort(self, axis, **options)

    # ---- Reductions, which give scalars. np.sum(vector) and the like pass `axis` and `out`. ----

    @over_axes
    def sum(self, *, axis: int | None = None, out: Vector | None = None) -> Vector:
        return self._reduce(axis, out, lambda: reduction(lib.weft_sum, counting, [self]))

    @over_axes
    def min(self, *, axis: int | None = None, out: Vector | None = None) -> Vector:
        return self._reduce(
            axis, out, lambda: reduction(lib.weft_min, unchanged, [self._not_empty()])
        )

    @over_axes
    def max(self, *, axis: int | None = None, out: Vector | None = None) -> Vector:
        return self._reduce(
            axis, out, lambda: reduction(lib.weft_max, unchanged, [self._not_empty()])
        )

    @over_axes
    def argmin(self, *, axis: int | None = None, out: Vector | None = None) -> Vector:
        return self._reduce(
            axis, out, lambda: reduction(lib.weft_argmin, counting, [self._not_empty()])
        )

    @over_axes
    def argmax(self, *, axis: int | None = None, out: Vector | None = None) -> Vector:
        return self._reduce(
            axis, out, lambda: reduction(lib.weft_argmax, counting, [self._not_empty()])
        )

    @over_axes
    def any(self, *, axis: int | None = None, out: Vector | None = None) -> Vector:
        return self._reduce(
            axis, out, lambda: reduction(lib.weft_max, unchanged, [self.astype(BOOL)])
        )

    @over_axes
    def all(self, *, axis: int | None = None, out: Vector | None = None) -> Vector:
        return self._reduce(axis, out, lambda: ~(~self.astype(BOOL)).any())

    @over_axes
    def mean(
        self, *, axis: int | None = None, dtype: DTypeLike | None = None, out: Vector | None = None
    ) -> Vector:
        return self._reduce(axis, out, lambda: reduction(lib.weft_mean, counting, [self]), dtype)

    @over_axes
    def var(
        self,
        *,
        axis: int | None = None,
        dtype: DTypeLike | None = None,
        out: Vector | None = None,
        ddof: int = 0,
    ) -> Vector:
        """The variance, which stays accurate beside a large mean."""
        return self._reduce(axis, out, lambda: self._variance(ddof), dtype)

    @over_axes
    def std(
        self,
        *,
        axis: int | None = None,
        dtype: DTypeLike | None = None,
        out: Vector | None = None,
        ddof: int = 0,
    ) -> Vector:
        return self._reduce(axis, out, lambda: UFUNCS["sqrt"]([self._variance(ddof)]), dtype)

    def _variance(self, ddof: int) -> Vector:
        lost = c_count("ddof", ddof)
        return reduction(lambda a: lib.weft_variance(a, lost), counting, [self])

    def _reduce(
        self,
        axis: int | None,
        out: Vector | None,
        compute: Callable[[], Vector],
        dtype: DTypeLike | None = None,
    ) -> Vector:
        if axis not in (None, 0, -1):
            raise InvalidError(f"a vector has one dimension, and so no axis {axis}")
        if out is not None and not (isinstance(out, Vector) and out._is_scalar):
            raise TypeError("the `out` of a vector's reduction is a scalar on the device")
        total = self._perform(lambda: compute() if dtype is None else compute().astype(dtype))
        if out is None:
            return total
        assign(out, total)
        return out

    def dot(self, other: Operand) -> Vector:
        """As NumPy's, it conjugates neither. weft.vdot conjugates the first."""
        if self._is_scalar or np.ndim(other) == 0:
            raise InvalidError("a dot product takes two vectors; multiply by a scalar with *")
        if self._columns or np.ndim(other) > 1:
            return matmul(self, other)
        terms = terms_of(self, other)
        total = reduction(lib.weft_dotu, counting, terms)
        return total if total._dtype.kind in "fc" else total.astype(type_of(terms))

    @over_axes
    def norm(self, *, axis: int | None = None) -> Vector:
        """The 2-norm, which neither overflows nor underflows on the way."""
        return self._reduce(axis, None, lambda: reduction(lib.weft_norm, counting, [self]))

    def _not_empty(self) -> Self:
        if self.size == 0:
            raise InvalidError("an empty vector has no least or greatest element")
        return self

    # ---- DLPack ----

    def __dlpack_device__(self) -> tuple[int, int]:
        return _capsule.device_of(self._context)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return capsule_of(self, stream, max_version, dl_device, copy)


def _on_host(given: object) -> object:
    return given.numpy() if isinstance(given, Vector) else given


def _compute_into(
    out: Vector,
    operation: Callable[[list[Term]], Vector],
    inputs: Sequence[Operand],
    where: Operand,
) -> Vector:
    """A ufunc with `out`, as one statement."""
    _, *terms = terms_of(out, *inputs)
    if not vectors_in(terms):
        terms[0] = asvector(terms[0], context=out._context)

    def store() -> None:
        value = operation(terms)
        if where is not True:
            value = choose(asvector(where, BOOL, context=out._context), [value, out], out._dtype)
        assign(out, value)

    perform([out, *terms], store)
    return out


def _ufunc_on_host(call: Callable[..., Any], inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    """Vectors among the outputs get what NumPy leaves in their copies."""
    outputs = options.get("out", ())
    on_host = {name: _on_host(given) for name, given in options.items()}
    if outputs:
        on_host["out"] = tuple(map(_on_host, outputs))
    answer = call(*map(_on_host, inputs), **on_host)
    if not any(isinstance(output, Vector) for output in outputs):
        return answer
    results = list(answer) if isinstance(answer, tuple) else [answer]
    for k, output in enumerate(outputs):
        if isinstance(output, Vector):
            assign(output, results[k])
            results[k] = output
    return tuple(results) if isinstance(answer, tuple) else results[0]


def asvector(
    values: Operand, dtype: DTypeLike | None = None, *, context: Context | None = None
) -> Vector:
    """A copy of the values on the device; of a number, a scalar. A vector that fits is itself."""
    if isinstance(values, Vector) and context in (None, values.context):
        return values if dtype is None or values.dtype == dtype else values.astype(dtype)
    return Vector._upload(values, dtype, context_or_default(context or context_beside(values)))


def context_of(operands: Sequence[object]) -> Context:
    for operand in operands:
        if isinstance(operand, Vector):
            return operand._context
    return context_beside(*operands) or default_context()


def terms_of(*operands: Operand) -> list[Term]:
    """Numbers, and at least one vector, all in one context."""
    context = context_of(operands)
    terms = [term_of(operand, Vector, context) for operand in operands]
    if Vector not in map(type, terms):
        terms[0] = asvector(terms[0], context=context)
    return terms
