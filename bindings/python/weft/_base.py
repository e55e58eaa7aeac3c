"""What a vector is beneath its operations: a handle, a type, a shape and memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._context import Context, Memory
from ._errors import InvalidError
from ._library import Handle, lib
from ._types import (
    BOOL,
    CODES,
    DTYPES,
    DType,
    check_keeps_imaginary,
    element_type,
    host_array,
)

T = TypeVar("T")

MAX_COLUMNS = 256


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) > 2 or (len(shape) == 2 and not 1 <= shape[1] <= MAX_COLUMNS):
        raise InvalidError(
            f"a vector has one dimension, or two with 1 to {MAX_COLUMNS} columns, "
            f"and this has shape {shape}"
        )


class VectorBase:
    """The modules that Vector is built from work on this, and give results of its actual class."""

    __slots__ = (
        "__weakref__",
        "_columns",
        "_context",
        "_dtype",
        "_handle",
        "_is_scalar",
        "_is_widened",
        "_memory",
        "_readonly",
        "_slice_of",
    )

    def __init__(
        self,
        context: Context,
        handle: Handle,
        *,
        is_scalar: bool = False,
        is_2d: bool = False,
        is_bool: bool = False,
        is_widened: bool = False,
        memory: Memory | None = None,
        readonly: bool = False,
    ) -> None:
        self._context, self._handle = context, handle
        self._dtype: DType = BOOL if is_bool else DTYPES[lib.weft_vec_type(handle)]
        self._is_scalar, self._readonly = is_scalar, readonly
        columns = 1 if is_scalar else lib.weft_vec_columns(handle)
        self._columns: int = columns if columns > 1 or (is_2d and not is_scalar) else 0
        self._is_widened = is_widened  # a scalar of doubles where NumPy has floats
        self._slice_of: tuple[VectorBase, int, int] | None = None  # with its start and its step
        self._memory = memory or Memory(writable=False)

    @classmethod
    def _upload(cls, values: Any, dtype: DTypeLike | None, context: Context) -> Self:
        array = host_array(values)
        check_shape(array.shape)
        wanted = element_type(array.dtype if dtype is None else dtype)
        check_keeps_imaginary(array.dtype, wanted)
        # Python's integers go straight to the wanted type, since the array may have rounded them.
        array = np.asarray(values if isinstance(values, list | tuple) else array, wanted, order="C")

        code, address = CODES[wanted], array.ctypes.data
        handle = context._perform(
            [], lambda: lib.weft_vec_from(context._handle, code, array.size, address)
        )
        vector = cls(context, handle, is_bool=wanted == BOOL, memory=Memory())
        return vector.reshape(array.shape) if array.ndim else vector._element(0)

    # ---- Queries ----

    @property
    def context(self) -> Context:
        return self._context

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def size(self) -> int:
        return lib.weft_vec_length(self._handle)

    @property
    def shape(self) -> tuple[int, ...]:
        if self._columns:
            return self.size // self._columns, self._columns
        return () if self._is_scalar else (self.size,)

    @property
    def ndim(self) -> int:
        return 0 if self._is_scalar else 2 if self._columns else 1

    @property
    def readonly(self) -> bool:
        return self._readonly

    def __len__(self) -> int:
        if self._is_scalar:
            raise TypeError("a scalar has no length")
        return self.shape[0]

    # ---- Reading, which waits ----

    def _download(self) -> NDArray[Any]:
        array = np.empty(self.shape, self._dtype)
        self._perform(lambda: lib.weft_read(self._handle, array.ctypes.data))
        return array

    def item(self) -> Any:
        """The only element, as a Python number."""
        # Not weft_get, whose copy on the host would miss what others write to shared memory.
        if self.size != 1:
            raise InvalidError(f"a vector of {self.size} elements is not one number")
        return self._download().item()

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.item(), digits)

    def __index__(self) -> int:
        if not self._is_scalar or self._dtype.kind not in "iu":
            raise TypeError("only a scalar of integers is an index")
        return self.item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._download())

    # ---- Copies and views ----

    def copy(self) -> Self:
        return self._perform(
            lambda: self._like(lib.weft_vec_copy(self._handle), self._is_scalar, Memory())
        )

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def reshape(self, *shape: int | tuple[int, ...]) -> Self:
        """The same elements in one dimension or two: a view, unless they are strided."""
        stand_in = np.broadcast_to(np.False_, self.shape)
        wanted = stand_in.reshape(*cast(Any, shape)).shape
        check_shape(wanted)
        if wanted == self.shape:
            return self
        columns = wanted[1] if len(wanted) == 2 else 1
        whole = self.copy() if self._slice_of and columns > 1 else self
        handle = whole._variable()
        if not wanted:
            return whole._element(0)
        if columns != max(self._columns, 1) or self._is_scalar:
            handle = lib.weft_vec_reshape(handle, columns)
        view = whole._like(handle, False, whole._memory)
        view._columns, view._slice_of = columns if len(wanted) == 2 else 0, whole._slice_of
        return view

    def ravel(self) -> Self:
        return self.reshape(self.size)

    def _element(self, index: int) -> Self:
        return self._like(lib.weft_vec_element(self._variable(), index), True, self._memory)

    def _like(self, handle: Handle, is_scalar: bool, memory: Memory | None = None) -> Self:
        return type(self)(
            self._context,
            handle,
            is_scalar=is_scalar,
            is_2d=bool(self._columns),
            is_bool=self._dtype == BOOL,
            is_widened=self._is_widened,
            memory=memory,
            readonly=self._readonly and memory is self._memory,
        )

    def _variable(self) -> Handle:
        """A handle with memory for life, which an expression gets only now."""
        with self._context._lock:
            if not self._memory.writable:
                self._handle = self.copy()._handle
                self._memory.left = not self._context._recording
                self._memory = Memory()
            return self._handle

    def _check_writable(self) -> None:
        if self._readonly:
            raise InvalidError("the vector is read-only")

    def _perform(self, action: Callable[[], T]) -> T:
        return self._context._perform([self._memory], action)
