"""Matrices whose rows are split among the ranks of a context's communicator."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from typing import Any

from numpy.typing import DTypeLike

from . import _abi, _mpi
from ._context import Context, Memory, context_or_default
from ._errors import InvalidError
from ._functions import widened
from ._library import Handle, c_text, lib
from ._matrix import Matrix
from ._packed import Packed, describe
from ._pattern import Entries, entries_of, order_watch
from ._types import CODES, FLOAT64, DType, element_type, working_type
from ._vector import Operand, Vector, asvector


class DistributedMatrix(Matrix):
    """A matrix over all ranks of a context that was opened with `comm`. Its calls are collective.

    `source` holds this rank's rows, with all the columns, in any form that weft.Matrix takes. The
    ranks' rows follow one another. Or it is a file or a generator, which weft splits. `update`
    needs `values_change`.

    `shape` is that of this rank's parts of A @ x and of x, and `rows` and `cols` say which those
    are. Arrays and vectors that go in or come out are such parts.
    """

    def __init__(
        self,
        source: Any,
        dtype: DTypeLike | None = None,
        *,
        values_change: bool = False,
        context: Context | None = None,
    ) -> None:
        home = context_or_default(context)
        with home._together():
            stored = working_type(source) if dtype is None else element_type(dtype)
            options = _abi.MatrixOptions(type=CODES[stored], values_change=values_change)
            is_named = isinstance(source, str | os.PathLike)
            self._given_type = FLOAT64 if is_named else stored
            entries = None if is_named else entries_of(source, stored)
            handle = home._perform([], lambda: _create(home, entries or source, options))
            self._start(Packed(home, handle, options), entries, order_watch(source))
        info = describe(handle)
        self.global_shape, self._space = self.shape, info.row_space
        self.rows, self.cols = _own_part(info.row_space), _own_part(info.col_space)
        self.shape = len(self.rows), len(self.cols)
        self._mean_size = info.rows // home.comm.size, info.entries // home.comm.size

    def __repr__(self) -> str:
        rows, cols = self.global_shape
        return (
            f"<weft.DistributedMatrix of {rows} by {cols} with {self.nnz} entries of {self.dtype}, "
            f"rows {self.rows.start} to {self.rows.stop} on {self.context.device}>"
        )

    def distribute(self, part: Operand) -> Vector:
        """A vector that is split as the rows are. Its sums and norms are over all ranks."""
        with self._together():
            given = asvector(part, context=self.context)
            vector = widened(self._zeros(given.dtype), given.shape[1:])
            vector[...] = given
            return vector

    def matvec(self, x: Any) -> Any:
        with self._together():
            return super().matvec(x)

    matmat = matvec

    def update(self, values: Any) -> None:
        with self._together():
            super().update(values)

    def _together(self) -> AbstractContextManager[None]:
        return self.context._together()

    def _zeros(self, dtype: DType) -> Vector:
        handle = self.context._perform([], lambda: lib.weft_vec_zeros_in(self._space, CODES[dtype]))
        return Vector(self.context, handle, is_bool=dtype.kind == "b", memory=Memory())

    def _size_on_a_rank(self) -> tuple[int, int]:
        return self._mean_size


def _create(
    context: Context, source: Entries | str | os.PathLike[str], options: _abi.MatrixOptions
) -> Handle:
    mpi = _mpi.calls()
    if not isinstance(source, Entries):
        return mpi.weft_mpi_matrix_load(context._handle, c_text(source), options)
    count, width = source.shape
    rows = mpi.weft_mpi_space(context._handle, _mpi.DECIDE, count)
    split = _describe_space(rows)
    is_square = split.length == width
    cols = mpi.weft_mpi_space(context._handle, width, count if is_square else _mpi.DECIDE)
    if source.format == _abi.Format.COO:  # whose rows count over all ranks
        if source.row.size and not 0 <= source.row.min() <= source.row.max() < count:
            raise InvalidError(f"a row's index is out of range for this rank's {count} rows")
        row = source.row.astype("i8") + split.first
        source = source._replace(shape=(split.length, width), row=row)
    return mpi.weft_mpi_matrix(rows, cols, source.c_arrays(), options)


def _describe_space(space: Handle | int) -> _abi.SpaceInfo:
    info = _abi.SpaceInfo()
    lib.weft_space_describe(space, info)
    return info


def _own_part(space: int) -> range:
    info = _describe_space(space)
    return range(info.first, info.first + info.count)
