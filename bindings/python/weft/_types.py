"""Element types, and how they combine. Where NumPy's versions differ, the installed one decides."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._abi import Type
from ._libraries import library_of

DType: TypeAlias = "np.dtype[Any]"
Number: TypeAlias = bool | int | float | complex | np.bool_ | np.number
Rule: TypeAlias = Callable[[DType], DType]

BOOL, INT8, INT64, UINT64, FLOAT32, FLOAT64 = map(np.dtype, ("?", "i1", "i8", "u8", "f4", "f8"))
COMPLEX64, COMPLEX128 = map(np.dtype, ("c8", "c16"))
SINGLES = FLOAT32, COMPLEX64
DTYPES = {code: np.dtype(f"{code.name[0].lower()}{int(code.name[1:]) // 8}") for code in Type}
# C has masks of 0 and 1 in any type. Here they are bytes, so that x[mask] is not x[indices].
CODES = {dtype: code for code, dtype in DTYPES.items()} | {BOOL: Type.U8}

# Before 1.25, NumPy compares int64 with uint64 as floats. Before 2.1, its floor gives floats.
COMPARES_INTEGERS_EXACTLY = "qQ->?" in np.less.types
_ROUNDS_INTEGERS = "b->b" in np.floor.types

_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def element_type(dtype: DTypeLike) -> DType:
    native = np.dtype(dtype).newbyteorder("=")
    if native not in CODES:
        raise TypeError(
            f"weft holds float64, float32, their complex types, integers and bool, not {native}"
        )
    return native


def dtype_of(source: object) -> DType:
    """NumPy's name for the type of any library's array or matrix; float64 if it has none."""
    library = library_of(source)
    return library.dtype(source) if library else getattr(source, "dtype", FLOAT64)


def working_type(source: object) -> DType:
    """That of a matrix or a solver which is made from `source`."""
    dtype = dtype_of(source)
    if dtype in SINGLES:
        return np.dtype(dtype)
    return COMPLEX128 if np.issubdtype(dtype, np.complexfloating) else FLOAT64


def problem_type(matrix: DType, vector: DType) -> DType:
    """That of a product or a solve: of single precision only if that holds both."""
    real = FLOAT32 if matrix in SINGLES and np.can_cast(vector, COMPLEX64) else FLOAT64
    return complex_type(real) if "c" in (matrix.kind, np.dtype(vector).kind) else real


def matrix_type(matrix: DType, vector: DType) -> DType:
    """That of the matrix in such a product. A real one stays real."""
    both = problem_type(matrix, vector)
    return both if matrix.kind == "c" else real_type(both)


def in_kind(kind: DType, precision: DType) -> DType:
    """Complex if the first is, in the precision of the second."""
    return complex_type(precision) if kind.kind == "c" else real_type(precision)


def real_type(dtype: DType) -> DType:
    """That of a complex type's parts. Any other gives itself."""
    return np.finfo(dtype).dtype if dtype.kind == "c" else dtype


def complex_type(dtype: DType) -> DType:
    return np.result_type(dtype, COMPLEX64)


def check_keeps_imaginary(given: DType, wanted: DType) -> None:
    """NumPy would drop it with a warning."""
    if given.kind == "c" and wanted.kind not in "cb":
        raise TypeError(f"{wanted} would lose the imaginary parts of {given}; take the real ones")


def check_unmasked(values: object) -> None:
    """np.asarray and DLPack would drop the mask, and expose what lies under it."""
    if hasattr(values, "mask") and np.ma.is_masked(values):
        raise TypeError("weft has no masked elements; use the array's filled() or compressed()")


def real_array(values: Any) -> Any:
    """The user's numbers as a plain array. One of CuPy's or PyTorch's stays as it is."""
    library = library_of(values)
    if library.is_sparse(values) if library else hasattr(values, "tocoo"):
        raise TypeError("weft needs a dense array here, and this is a sparse one")
    if library is None:
        check_unmasked(values)
        values = np.asarray(values)
    dtype = library.dtype(values) if library else values.dtype
    if dtype.kind not in "biufc":
        raise TypeError(f"weft holds real and complex numbers, not {dtype}")
    return values


def host_array(values: ArrayLike) -> NDArray[Any]:
    """The user's numbers as a plain array of NumPy's."""
    array, library = real_array(values), library_of(values)
    return library.to_host(array) if library else array


def type_of_number(number: Number) -> DType:
    if isinstance(number, np.generic):
        return number.dtype
    if isinstance(number, complex):
        return COMPLEX128
    return BOOL if isinstance(number, bool) else INT64 if isinstance(number, int) else FLOAT64


def common_type(*operands: "DType | Number") -> DType:
    """NumPy's promotion, in which a type stands for an array."""
    common = np.result_type(*operands)
    if common.kind == "O":  # an integer past 64 bits, which fits floats alone
        common = np.result_type(*(0 if isinstance(each, int) else each for each in operands))
    return FLOAT32 if common.char == "e" else common


def fits(number: Number, dtype: DType) -> bool:
    """Whether an integer is in the range of an integer type."""
    bits = 8 * dtype.itemsize
    least = -(1 << bits - 1) if dtype.kind == "i" else 0
    return least <= int(number.real) < least + (1 << bits)


def check_conversion(given: DType, wanted: DType) -> None:
    check_keeps_imaginary(given, wanted)
    if _RANKS[given.kind] > _RANKS[wanted.kind]:
        raise TypeError(f"{given} does not convert to {wanted} by itself; use astype")


def check_number(number: Number, wanted: DType) -> None:
    check_conversion(type_of_number(number), wanted)
    if wanted.kind in "iu" and not fits(number, wanted):
        raise OverflowError(f"{number} does not fit {wanted}")


# ---- The type in which an operation computes, from that which its operands have in common ----


def unchanged(dtype: DType) -> DType:
    return dtype


def counting(dtype: DType) -> DType:
    return INT64 if dtype == BOOL else dtype


def dividing(dtype: DType) -> DType:
    return INT8 if dtype == BOOL else dtype


def rounding(dtype: DType) -> DType:
    return dtype if _ROUNDS_INTEGERS else floating(dtype)


def floating(dtype: DType) -> DType:
    return dtype if dtype.kind in "fc" else FLOAT64


def bitwise(dtype: DType) -> DType:
    if dtype.kind not in "biu":
        raise TypeError(f"bit operations are for integers and bool, not for {dtype}")
    return dtype


def shifting(dtype: DType) -> DType:
    return dividing(bitwise(dtype))
