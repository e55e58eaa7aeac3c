"""The entries of the user's matrices, and the order in which a matrix takes its values."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._errors import InvalidError
from ._libraries import Library, Parts, library_of, shape_of
from ._library import Handle, lib
from ._types import CODES, FLOAT64, DType, check_keeps_imaginary, host_array


class Entries(NamedTuple):
    """CSR or COO arrays in any order, perhaps with duplicates."""

    format: _abi.Format
    shape: tuple[int, int]
    row: NDArray[Any]
    col: NDArray[Any]
    values: NDArray[Any]

    def c_arrays(self) -> _abi.Arrays:
        return _abi.Arrays(
            format=self.format,
            rows=self.shape[0],
            cols=self.shape[1],
            entries=self.values.size,
            row=self.row.ctypes.data,
            col=self.col.ctypes.data,
            values=self.values.ctypes.data,
            row_type=CODES[self.row.dtype],
            col_type=CODES[self.col.dtype],
            value_type=CODES[self.values.dtype],
        )

    def positions(self) -> NDArray[np.int64]:
        """Where each entry would lie in a dense array, row by row."""
        rows = self.row.astype(np.int64)
        if self.format == _abi.Format.CSR:
            rows = np.repeat(np.arange(self.shape[0]), np.diff(rows))
        return rows * self.shape[1] + self.col


def is_matrix(given: Any) -> bool:
    """Whether it is a sparse matrix of any library's, or an array of two dimensions."""
    is_array = isinstance(given, np.ndarray) or library_of(given) is not None
    return hasattr(given, "tocoo") or (is_array and given.ndim == 2)


def is_dense(matrix: object) -> bool:
    library = library_of(matrix)
    return not library.is_sparse(matrix) if library else isinstance(matrix, np.ndarray)


def entries_of(source: Any, dtype: DType) -> Entries:
    """Those of a matrix, on the host and in the order of its `data`. They may share its memory."""
    if library := library_of(source):
        return _downloaded(library.parts(source), dtype)
    if isinstance(source, np.ndarray):
        return _nonzeros(host_array(source), dtype)
    if not hasattr(source, "tocoo"):
        raise TypeError(
            "a matrix is made from a sparse matrix or an array of SciPy, NumPy, CuPy or PyTorch, "
            f"a path or a generator's name, not from this {type(source).__name__}"
        )
    shape = shape_of(source)
    if source.format == "csr":
        form, row = _abi.Format.CSR, source.indptr
        col, data = source.indices[: source.nnz], source.data[: source.nnz]
    else:
        coo = source.tocoo(copy=False)  # which keeps the order of CSC's data
        form, row, col, data = _abi.Format.COO, coo.row, coo.col, coo.data
    return _checked(Entries(form, shape, row, col, data), dtype)


def _nonzeros(array: NDArray[Any], dtype: DType) -> Entries:
    """As CSR, which takes a quarter of the indices' memory that np.nonzero would."""
    shape, is_stored = shape_of(array), array != 0
    starts = np.concatenate([[0], np.cumsum(np.count_nonzero(is_stored, axis=1))])
    col = np.broadcast_to(np.arange(shape[1], dtype=np.int32), shape)[is_stored]
    return _checked(Entries(_abi.Format.CSR, shape, starts, col, array[is_stored]), dtype)


def _downloaded(parts: Parts, dtype: DType) -> Entries:
    form, (row, col, values) = parts.format, map(host_array, parts[2:])
    if form == _abi.Format.CSC:
        form, col = _abi.Format.COO, np.repeat(np.arange(len(col) - 1), np.diff(col))
    return _checked(Entries(form, parts.shape, row, col, values), dtype)


def _checked(given: Entries, dtype: DType) -> Entries:
    """With the types and lengths that C counts on."""
    form, shape, row, col, data = given
    row, col = (np.ascontiguousarray(a, "i4" if a.dtype == "i4" else "i8") for a in (row, col))
    values = as_values(host_array(data), dtype)
    row_length = col.size if form == _abi.Format.COO else shape[0] + 1
    if col.shape != values.shape or row.size != row_length:
        raise InvalidError("the lengths of the sparse matrix's arrays disagree")
    return Entries(form, shape, row, col, values)


def as_values(array: NDArray[Any], dtype: DType) -> NDArray[Any]:
    check_keeps_imaginary(array.dtype, dtype)
    return np.ascontiguousarray(array, dtype)


def joined(re: Entries, im: Entries) -> Entries:
    values = re.values.astype(complex)
    values.imag = im.values
    return re._replace(values=values)


def _summed(given: Entries) -> Entries:
    """As CSR that is sorted, with the duplicates added."""
    if given.values.dtype.kind != "c":
        return unpacked(lib.weft_csr_from_arrays(given.c_arrays()))
    parts = given.values.real, given.values.imag
    return joined(*(_summed(given._replace(values=part.copy())) for part in parts))


def unpacked(handle: Handle) -> Entries:
    """A copy of a weft_csr."""
    csr = _abi.Csr.from_address(handle.address)

    def copied(start: Any, count: int) -> NDArray[Any]:
        return np.ctypeslib.as_array(start, (count,)).copy() if count else np.empty(0, start._type_)

    row = copied(csr.row_start, csr.rows + 1)
    col, values = copied(csr.col, csr.entries), copied(csr.values, csr.entries)
    return Entries(_abi.Format.CSR, (csr.rows, csr.cols), row, col, values)


class Pattern:
    """The rows and columns that a matrix was made from, in their order."""

    def __init__(self, given: Entries) -> None:
        self._given = given._replace(row=given.row.copy(), col=given.col.copy(), values=np.empty(0))

    def values_of(self, new: Entries) -> tuple[NDArray[Any], bool]:
        """The values of another matrix with this pattern, in this order; whether it has that."""
        given = self._given
        if new.shape != given.shape:
            raise InvalidError(f"the matrix has shape {given.shape}, and the new one {new.shape}")
        if new.format == given.format and all(map(np.array_equal, new[2:4], given[2:4])):
            return new.values, True
        summed = _summed(new)
        positions, firsts = self._distinct
        self._check_same(positions, summed.positions())
        # The first of an entry's duplicates takes its value. Adding -0 changes no sum.
        values = -np.zeros(given.col.size, summed.values.dtype)
        values[firsts] = summed.values
        return values, np.array_equal(given.positions(), new.positions())

    def values_in(self, dense: NDArray[Any]) -> NDArray[Any]:
        """The values of a dense array at these entries, in this order. Any of them may be zero."""
        shape = self._given.shape
        if dense.shape != shape:
            raise InvalidError(f"the matrix has shape {shape}, and the new one {dense.shape}")
        positions, firsts = self._distinct
        values = -np.zeros(self._given.col.size, np.result_type(dense, FLOAT64))
        values[firsts] = dense.flat[positions]
        if np.count_nonzero(values) != np.count_nonzero(dense):
            self._check_same(positions, np.union1d(positions, np.flatnonzero(dense)))
        return values

    @cached_property
    def _distinct(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return np.unique(self._given.positions(), return_index=True)

    def _check_same(self, old: NDArray[Any], new: NDArray[Any]) -> None:
        if np.array_equal(old, new):
            return
        position = int(np.setxor1d(old, new, assume_unique=True)[0])
        raise InvalidError(
            f"the new matrix has another pattern: it {'lacks' if position in old else 'adds'} the "
            f"entry {divmod(position, self._given.shape[1])}. A stored zero counts as an entry"
        )


class DevicePattern:
    """The same for a matrix of CuPy's or PyTorch's, in that library's arrays on its device."""

    def __init__(self, library: Library, source: Any, parts: Parts) -> None:
        self._library = library
        self._given = Parts(*parts[:2], library.copy(parts.row), library.copy(parts.col), None)
        self._source = source if library.may_reorder(source) else None

    def parts_with(self, values: Any) -> Parts:
        return self._given._replace(values=values)

    def values_of(self, matrix: object) -> Any:
        """The values of a matrix with the very same indices, on the same device; else None."""
        library, given = self._library, self._given
        is_beside = type(library_of(matrix)) is type(library) and (
            library.device(matrix) == library.device(given.row)
        )
        if not is_beside:
            return None
        new = library.parts(matrix)
        with library.beside(given.row):
            is_same = new[:2] == given[:2] and all(
                len(a) == len(b) and (a == b).all() for a, b in zip(new[2:4], given[2:4])
            )
        return new.values if is_same else None

    def source_was_reordered(self) -> bool:
        return self._source is not None and self.values_of(self._source) is None

    def on_host(self) -> Pattern:
        given = self._given
        count = len(given.row if given.format == _abi.Format.CSC else given.col)
        return Pattern(_downloaded(self.parts_with(np.zeros(count)), FLOAT64))


def may_be_reordered(matrix: Any) -> bool:
    """Whether its own library may yet sort it in place."""
    library = library_of(matrix)
    return library.may_reorder(matrix) if library else order_watch(matrix) is not None


def order_watch(source: Any) -> Callable[[], bool] | None:
    """A test of whether SciPy has since reordered the source, as spsolve, abs and sum may.

    It takes constant time, so that updates from the device stay off the host. None stands for
    an order that SciPy leaves alone.
    """
    if library := library_of(source):
        if not library.may_reorder(source):
            return None
        return DevicePattern(library, source, library.parts(source)).source_was_reordered
    form = getattr(source, "format", None)
    if form in ("csr", "csc", "bsr"):
        return _watch_compressed(source.indptr, source.indices)
    if form == "coo" and not source.has_canonical_format:
        return _CooWatch(source)
    return None


def _watch_compressed(starts: NDArray[Any], indices: NDArray[Any]) -> Callable[[], bool] | None:
    """Looks at the arrays, and not at SciPy's flags, since a transpose shares only the arrays."""
    count = int(starts[-1])
    later, earlier = indices[1:count], indices[:count][:-1]
    fails_to_rise = np.zeros(count + 1, bool)
    np.less_equal(later, earlier, out=fails_to_rise[1:count])
    fails_to_rise[starts] = False
    if not np.count_nonzero(fails_to_rise):
        return None
    # Any sort moves the first pair that is out of order, and adding duplicates lowers the count.
    pair = np.flatnonzero(fails_to_rise[1:count] & (later < earlier))[:1].copy()
    return lambda: bool(starts[-1] != count or (later[pair] >= earlier[pair]).any())


class _CooWatch:
    """SciPy gives a COO matrix new arrays when it sorts it, and sets a flag."""

    def __init__(self, source: Any) -> None:
        self._source, self._indices = source, (source.row, source.col)
        self._was_reordered = False

    def __call__(self) -> bool:
        source = self._source
        if source is not None and source.has_canonical_format:
            same = map(np.array_equal, self._indices, (source.row, source.col))
            self._was_reordered, self._source = not all(same), None
        return self._was_reordered
