"""C's matrix, with the copies of it that Python keeps."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from . import _abi
from ._context import Context
from ._library import Handle, c_text, lib
from ._pattern import Entries, joined, unpacked
from ._terms import converted
from ._types import CODES, DTYPES, FLOAT64, DType, matrix_type
from ._vector import Vector


class Packed:
    """C's matrix. One of floats gets a copy in doubles when a vector of those first meets it."""

    def __init__(self, context: Context, handle: Handle, options: _abi.MatrixOptions) -> None:
        self.context, self.handle, self._options = context, handle, options
        self.dtype = DTYPES[describe(handle).type]
        self._wide: Handle | None = None
        self._wide_is_current = False
        self._transposes: dict[tuple[DType, bool, bool], Handle] = {}

    @property
    def updates(self) -> int:
        return describe(self.handle).updates

    def of_type(self, dtype: DType) -> Handle:
        """The matrix for vectors of this type."""
        if dtype == self.dtype or matrix_type(self.dtype, dtype) == self.dtype:
            return self.handle
        if not self._wide_is_current:
            self.context._perform([], self._widen)
        assert self._wide
        return self._wide

    def turned(self, dtype: DType, flipped: bool, conjugated: bool) -> Handle:
        """For algebra on A.T and its like. It is kept, since a result knows its operands by identity."""
        if not flipped and not conjugated:
            return self.of_type(dtype)
        handle = self._transposes.setdefault((dtype, flipped, conjugated), no_matrix())
        call = lib.weft_matrix_adjoint if conjugated else lib.weft_matrix_transpose
        call(self.turned(dtype, not flipped, False), place_of(handle))
        return handle

    def update(self, values: Vector | NDArray[Any]) -> None:
        if isinstance(values, Vector):
            self.change(lambda: lib.weft_matrix_update(self.handle, converted(values, self.dtype)))
        else:
            self.change(lambda: lib.weft_matrix_update_from(self.handle, values.ctypes.data))

    def change(self, write_values: Callable[[], None]) -> None:
        """The copy follows at once, since recordings use it with no call to Python."""
        self._wide_is_current = False
        write_values()
        if self._wide:
            self._widen()

    def pack(self, layout: str) -> None:
        for handle in filter(None, (self.handle, self._wide)):
            lib.weft_matrix_pack(handle, c_text(layout))

    def entries(self) -> Entries:
        def part(find: Callable[[Handle], int]) -> Entries:
            return unpacked(lib.weft_matrix_to_csr(find(self.handle)))

        def read() -> Entries:
            re = part(lib.weft_matrix_real)
            return joined(re, part(lib.weft_matrix_imag)) if self.dtype.kind == "c" else re

        return self.context._perform([], read)

    def _widen(self) -> None:
        csr = self.entries()
        if self._wide:
            lib.weft_matrix_update_from(self._wide, csr.values.ctypes.data)
        else:
            self._options.type = CODES[FLOAT64]
            self._wide = lib.weft_matrix_create(self.context._handle, csr.c_arrays(), self._options)
        self._wide_is_current = True


def no_matrix() -> Handle:
    """It owns whatever C writes to its place, so that Ctrl-C cannot leak a result."""
    return Handle(0, lib.weft_matrix_release)


def place_of(matrix: Handle) -> Any:
    return ctypes.byref(matrix._as_parameter_)


def describe(matrix: Handle) -> _abi.MatrixInfo:
    info = _abi.MatrixInfo()
    lib.weft_matrix_describe(matrix, info)
    return info
