"""Sparse matrices on a device."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from numbers import Complex
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _abi
from ._arrays import DeviceArrays, parts_of, triangle_named
from ._context import Context, context_or_default
from ._errors import InvalidError
from ._functions import zeros
from ._import import context_beside
from ._libraries import library_of
from ._library import Handle, c_text, lib
from ._packed import Packed, describe, no_matrix, place_of
from ._pattern import (
    DevicePattern,
    Entries,
    Pattern,
    as_values,
    entries_of,
    is_dense,
    is_matrix,
    may_be_reordered,
    order_watch,
)
from ._products import times_array
from ._terms import converted
from ._types import (
    CODES,
    SINGLES,
    DType,
    check_keeps_imaginary,
    complex_type,
    dtype_of,
    element_type,
    host_array,
    problem_type,
    real_array,
    real_type,
    working_type,
)
from ._vector import Operand, Vector, asvector


class LinearMap:
    """Products, in the form that scipy.sparse.linalg takes as a LinearOperator."""

    __array_ufunc__ = None  # so that `array @ A` comes here
    ndim = 2

    def __init__(
        self, packed: Packed, shape: tuple[int, int], flipped: bool, conjugated: bool = False
    ) -> None:
        self.context, self.shape, self.dtype = packed.context, shape, packed.dtype
        self._packed, self._flipped = packed, flipped
        self._conjugated = conjugated and self.dtype.kind == "c"

    @property
    def T(self) -> LinearMap:
        """The transpose. Its first product makes it, which takes as much memory again."""
        rows, cols = self.shape
        return LinearMap(self._packed, (cols, rows), not self._flipped, self._conjugated)

    @property
    def H(self) -> LinearMap:
        """The conjugate transpose, which shares the memory of T."""
        return self.T.conj()

    def conj(self) -> LinearMap:
        return LinearMap(self._packed, self.shape, self._flipped, not self._conjugated)

    conjugate = conj

    @overload
    def matvec(self, x: Vector) -> Vector: ...  # type: ignore[overload-overlap]
    @overload
    def matvec(self, x: ArrayLike) -> NDArray[Any]: ...
    def matvec(self, x: Operand) -> Vector | NDArray[Any]:
        """A @ x. A vector gives a lazy vector; an array, of one or two dimensions, its like."""
        return self._times(x) if isinstance(x, Vector) else times_array(self, self._times, x)

    matmat = matvec

    @overload
    def dot(self, x: LinearMap) -> Matrix: ...
    @overload
    def dot(self, x: Vector) -> Vector: ...  # type: ignore[overload-overlap]
    @overload
    def dot(self, x: ArrayLike) -> NDArray[Any]: ...
    def dot(self, x: LinearMap | Operand) -> Matrix | Vector | NDArray[Any]:
        """A @ x, where x may also be a matrix."""
        if isinstance(x, LinearMap):
            return combined(lib.weft_matrix_multiply, [self, x])
        return self.matvec(x)

    __matmul__ = dot

    def __add__(self, other: LinearMap) -> Matrix:
        return summed(1, self, 1, other) if isinstance(other, LinearMap) else NotImplemented

    def __sub__(self, other: LinearMap) -> Matrix:
        return summed(1, self, -1, other) if isinstance(other, LinearMap) else NotImplemented

    def __mul__(self, factor: complex) -> Matrix:
        return scaled(factor, self, 1) if isinstance(factor, Complex) else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, divisor: complex) -> Matrix:
        if not isinstance(divisor, Complex):
            return NotImplemented
        factor = 1 / (complex(divisor) if np.iscomplexobj(divisor) else float(divisor.real))
        if abs(factor) > float(np.finfo(self.dtype).max):
            raise InvalidError(
                f"a matrix is divided by multiplying with the reciprocal, and that of {divisor} "
                f"overflows {self.dtype}: divide in two steps"
            )
        return self * factor

    def __neg__(self) -> Matrix:
        return self * -1

    def rmatvec(self, x: Operand) -> Any:
        """A.H @ x."""
        return self.H.matvec(x)

    rmatmat = rmatvec

    def __rmatmul__(self, x: Operand) -> Any:
        if isinstance(x, Vector) and x.ndim == 2:
            raise InvalidError("a block is multiplied from the left: A.T @ X")
        rows: Any = x if isinstance(x, Vector) else real_array(x)
        return self.T.matvec(rows) if rows.ndim < 2 else self.T.matvec(rows.T).T

    def _operand(self, dtype: DType) -> Handle:
        return self._packed.turned(dtype, self._flipped, self._conjugated)

    def _times(self, x: Vector) -> Vector:
        if self._conjugated:
            return x._perform(lambda: self.conj()._times(x.conj()).conj())
        call = lib.weft_spmv_transposed if self._flipped else lib.weft_spmv
        dtype = problem_type(self.dtype, x.dtype)
        handle = self.context._perform(
            [x._memory], lambda: call(self._packed.of_type(dtype), converted(x, dtype))
        )
        return Vector(self.context, handle, is_2d=x.ndim == 2)


class Matrix(LinearMap):
    """A sparse matrix on a device. It packs itself for faster products once that pays.

    `source` is a sparse matrix of SciPy, CuPy or PyTorch in any format, a dense array, a file's
    path, or a generator's name such as "poisson7:100". One that is on a GPU stays there, unless
    `context` is on another device. `dtype` is the source's if that is float32 or complex, and else
    float64. For a complex file, it gives only the precision. `values_change` prepares for `update` now, and not at the first one. With
    `stores_float`, a matrix of float64 keeps its values in float32, and stays plain.

    `source` may also be (data, indices, indptr), for the `format` "csr" or "csc", or
    (data, (row, col)), with a `shape`. These are vectors, or any arrays that DLPack or NumPy takes.
    They are assembled on the device.

    With `triangle` "lower" or "upper", the source holds that half of a symmetric matrix.
    """

    _device_pattern: DevicePattern | None = None
    _space: int | None = None  # C's, of the rows of a distributed matrix

    def __init__(
        self,
        source: Any,
        dtype: DTypeLike | None = None,
        *,
        shape: tuple[int, int] | None = None,
        format: str | None = None,
        triangle: str | None = None,
        layout: str = "auto",
        values_change: bool = False,
        stores_float: bool = False,
        context: Context | None = None,
    ) -> None:
        is_named = isinstance(source, str | os.PathLike)
        is_tuple = isinstance(source, tuple)
        if not is_tuple and (shape is not None or format is not None):
            raise TypeError("shape and format are for a tuple of arrays")
        if is_named and triangle is not None:
            raise TypeError("triangle is not for a file or a generator, which say what they hold")
        half = triangle_named(triangle)
        arrays = DeviceArrays(parts_of(source, shape, format), context) if is_tuple else None
        home = arrays.context if arrays else context_or_default(context or context_beside(source))
        indices = None
        if (library := library_of(source)) and library.device(source) == home.device:
            parts = library.parts(source)
            indices = DevicePattern(library, source, parts)
            # The copies go in, so that they are complete before any other stream may read them.
            arrays = DeviceArrays(indices.parts_with(parts.values), home)
        own_type = working_type(arrays.values if arrays else source)
        stored = own_type if dtype is None else element_type(dtype)
        check_keeps_imaginary(own_type, stored)
        options = _abi.MatrixOptions(
            type=CODES[stored],
            layout=c_text(layout),
            values_change=values_change,
            stores_float=stores_float,
        )
        # Duplicates add before they are rounded, so C gets the values in the wider type.
        self._given_type = problem_type(own_type, stored)
        entries = None if is_named or arrays else entries_of(source, self._given_type)
        if arrays:
            handle = arrays.create(self._given_type, half, options)
            if indices:
                home.wait()  # any stream may write the source next
        else:
            handle = home._perform([], lambda: _create(home, entries or source, half, options))
        watch = indices.source_was_reordered if indices else order_watch(source)
        self._start(Packed(home, handle, options), entries, watch)
        if arrays:
            self._given_count, self._knows_its_order = arrays.values.size, not is_tuple
            self._device_pattern = indices

    @classmethod
    def _of_result(cls, context: Context, handle: Handle) -> Matrix:
        matrix = cls.__new__(cls)
        packed = Packed(context, handle, _abi.MatrixOptions(layout=b"csr"))
        matrix._given_type = packed.dtype
        matrix._start(packed, None, None)
        return matrix

    def _start(
        self, packed: Packed, entries: Entries | None, watch: Callable[[], bool] | None
    ) -> None:
        info = describe(packed.handle)
        super().__init__(packed, (info.rows, info.cols), flipped=False)
        self.nnz: int = info.entries
        if self.dtype.kind == "c" and not entries:
            self._given_type = complex_type(self._given_type)
        self._given_count = entries.values.size if entries else self.nnz
        self._pattern = Pattern(entries) if entries else None
        self._knows_its_order = True
        self._source_was_reordered = watch
        self._has_one_order = True  # of all the matrices that it was given, for good

    def __repr__(self) -> str:
        rows, cols = self.shape
        return (
            f"<weft.Matrix of {rows} by {cols} with {self.nnz} entries of {self.dtype}, "
            f"on {self.context.device}>"
        )

    @property
    def layout(self) -> str:
        """The layouts in use now, most entries first, joined by "+"; "csr" before packing."""
        return self.context._perform([], lambda: describe(self._packed.handle).layout.decode())

    @property
    def is_renumbered(self) -> bool:
        """Whether solvers multiply by a copy in a better order. Their results keep this one's."""
        return self.context._perform([], lambda: bool(describe(self._packed.handle).renumbered))

    def pack(self, layout: str = "auto") -> None:
        """Plans and packs a plain matrix now, for faster products. Solvers follow."""
        self.context._perform([], lambda: self._packed.pack(layout))

    def diagonal(self) -> Vector:
        handle = self.context._perform([], lambda: lib.weft_diagonal(self._packed.handle))
        return Vector(self.context, handle)

    def update(self, values: Any) -> None:
        """Replaces the values, and keeps the type. Solvers see the new ones.

        `values` is a sparse matrix of the same pattern, in any format and order, or a dense one with
        no nonzero outside it. Or it is an array or a vector
        with a value for each that the source had, in the order of its `data`. That is
        source.tocoo().data for formats other than CSR, CSC and COO, and to_scipy().data for a dense
        array, a file or a generator. Such bare values are refused once their order is in doubt.
        """
        is_whole = isinstance(values, Matrix) or is_matrix(values)
        given, keeps_order = (
            self._values_of(values) if is_whole else (self._in_given_order(values), True)
        )
        passed_as = self.dtype if isinstance(given, Vector) else self._given_type
        check_keeps_imaginary(given.dtype, passed_as)
        if passed_as in SINGLES and given.dtype.kind in "fc" and np.finfo(given.dtype).bits > 32:
            _check_fits(given, passed_as)
        if isinstance(given, Vector):
            self.context._perform([given._memory], lambda: self._packed.update(given))
        else:
            array = as_values(given, self._given_type)
            self.context._perform([], lambda: self._packed.update(array))
        self._has_one_order &= keeps_order

    def _together(self) -> AbstractContextManager[None]:
        """A block for a call that is collective if the matrix is distributed."""
        return nullcontext()

    def _zeros(self, dtype: DType) -> Vector:
        """A vector that is laid out as the rows are."""
        return zeros(self.shape[0], dtype, context=self.context)

    def _size_on_a_rank(self) -> tuple[int, int]:
        """Rows and entries. They are the same on all ranks, as a solver's options must be."""
        return self.shape[0], self.nnz

    def _values_of(self, matrix: Any) -> tuple[Vector | NDArray[Any], bool]:
        """Its values in the source's order, and whether its own `data` will stay in that order."""
        if not self._knows_its_order:
            raise InvalidError(
                "a matrix that was made from arrays takes only bare values, in the order of theirs"
            )
        if isinstance(matrix, Matrix):
            return self._host_pattern().values_of(matrix._packed.entries())
        on_device = self._device_pattern.values_of(matrix) if self._device_pattern else None
        values: Vector | NDArray[Any]
        if on_device is not None:
            values, in_order = asvector(on_device, context=self.context), True
        elif is_dense(matrix):
            return self._host_pattern().values_in(host_array(matrix)), True
        else:
            entries = entries_of(matrix, working_type(matrix))
            values, in_order = self._host_pattern().values_of(entries)
        return values, in_order and self._has_one_order and not may_be_reordered(matrix)

    def _host_pattern(self) -> Pattern:
        if self._pattern is None:
            kept = self._device_pattern
            self._pattern = kept.on_host() if kept else Pattern(self._packed.entries())
        return self._pattern

    def _in_given_order(self, values: Operand) -> Vector | NDArray[Any]:
        if not self._has_one_order:
            raise InvalidError(
                "this matrix was updated from one that is unsorted, or in another order than its "
                "source, so the order of these values is ambiguous; give update the sparse matrix "
                "itself"
            )
        if self._source_was_reordered and self._source_was_reordered():
            raise InvalidError(
                "SciPy or CuPy has reordered this matrix's source in place, so the order of these "
                "values is ambiguous; give update the sparse matrix itself"
            )
        if library_of(values):
            values = asvector(values, context=self.context)
        given = values if isinstance(values, Vector) else host_array(values)
        if given.shape != (self._given_count,):
            raise InvalidError(f"the matrix takes {self._given_count} values, not {given.shape}")
        return given

    def to_scipy(self) -> Any:
        """A scipy.sparse.csr_array with the present values."""
        from scipy.sparse import csr_array  # SciPy is optional

        csr = self._packed.entries()
        return csr_array((csr.values, csr.col, csr.row), shape=self.shape, dtype=self.dtype)


def combined(
    call: Callable[..., None],
    operands: Sequence[LinearMap],
    out: Matrix | None = None,
    vectors: Sequence[Vector] = (),
) -> Matrix:
    """Makes a call of weft/algebra.h, which takes the matrices and then the result's place."""
    for operand in operands:
        check_operand(operand, LinearMap)
    context, memories = operands[0].context, [vector._memory for vector in vectors]
    dtype = np.result_type(*(operand.dtype for operand in operands))

    def write(result: Handle) -> None:
        call(*(operand._operand(dtype) for operand in operands), place_of(result))

    if out is None:
        handle = no_matrix()
        context._perform(memories, partial(write, handle))
        return Matrix._of_result(context, handle)
    check_operand(out, Matrix)
    context._perform(memories, partial(out._packed.change, partial(write, out._packed.handle)))
    return out


def summed(
    alpha: complex, A: LinearMap, beta: complex, B: LinearMap, out: Matrix | None = None
) -> Matrix:
    call = lib.weft_matrix_add
    factors: list[Any] = [alpha, beta]
    if any(map(np.iscomplexobj, factors)):
        call, factors = (
            lib.weft_matrix_add_complex,
            [_abi.C128(z.real, z.imag) for z in map(complex, factors)],
        )
    else:
        factors = list(map(float, factors))
    return combined(lambda a, b, result: call(factors[0], a, factors[1], b, result), [A, B], out)


def scaled(left: Operand, A: LinearMap, right: Operand, out: Matrix | None = None) -> Matrix:
    check_operand(A, LinearMap)
    sides = [_factors(given, size, A) for given, size in zip((left, right), A.shape)]
    return combined(
        lambda a, result: lib.weft_matrix_scale(sides[0]._handle, a, sides[1]._handle, result),
        [A],
        out,
        sides,
    )


def _factors(given: Operand, size: int, A: LinearMap) -> Vector:
    array = given if isinstance(given, Vector) else real_array(given)
    dtype = (complex_type if dtype_of(array).kind == "c" else real_type)(A.dtype)
    if array.ndim:
        return asvector(array, dtype, context=A.context)
    vector = zeros(size, dtype, context=A.context)
    vector[...] = given
    return vector


def check_operand(given: object, kind: type) -> None:
    if not isinstance(given, kind):
        raise TypeError(f"sparse algebra needs a weft.Matrix, not this {type(given).__name__}")


def _check_fits(values: Vector | NDArray[Any], dtype: DType) -> None:
    """For values that are rounded before C sees them. It checks the others itself."""
    with np.errstate(over="ignore", under="ignore"):
        rounded = values.astype(dtype)
    lost = ((rounded == 0) != (values == 0)) | (np.isfinite(rounded) != np.isfinite(values))
    if lost.any():
        raise InvalidError(
            f"the value {values[int(lost.argmax())].item()} does not fit {dtype}; "
            f"make the matrix with dtype={np.result_type(dtype, float)}"
        )


def _create(
    context: Context,
    source: Entries | str | os.PathLike[str],
    triangle: _abi.Triangle,
    options: _abi.MatrixOptions,
) -> Handle:
    if isinstance(source, Entries):
        arrays = source.c_arrays()
        arrays.triangle = triangle
        return lib.weft_matrix_create(context._handle, arrays, options)
    name = c_text(source)
    if not isinstance(source, str) and lib.weft_csr_names_generator(name):
        name = b"./" + name
    re, im = (Handle(0, lib.weft_csr_release) for _ in range(2))
    lib.weft_csr_load_parts(name, place_of(re), place_of(im))
    return lib.weft_matrix_from_parts(context._handle, re, im, options)
