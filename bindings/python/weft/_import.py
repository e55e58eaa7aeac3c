"""Other libraries' memory: sharing it, and copying to and from CuPy's and PyTorch's arrays."""

from __future__ import annotations

from typing import Any

from . import _capsule
from ._base import VectorBase
from ._context import Context, Memory, default_context, standing_context
from ._libraries import Library, library_of
from ._library import lib
from ._terms import V
from ._types import BOOL, CODES, DType


def context_on(device: str) -> Context:
    default = default_context()
    return default if default.device == device else standing_context(device)


def context_beside(*arrays: object) -> Context | None:
    """One on the GPU of the first of CuPy's or PyTorch's arrays that has a GPU."""
    for array in arrays:
        if (library := library_of(array)) and library.device(array).startswith("cuda:"):
            return context_on(library.device(array))
    return None


def exported(source: Any, context: Context) -> tuple[object, _capsule.Tensor, int]:
    """The source's capsule, tensor and flags. weft's later work comes after the source's."""
    with context._lock:
        context._meet_others()
        held = _capsule.request(source, _capsule.LEGACY_STREAM if context._is_cuda else None)
        context._follow_others()
    return held


def wrapped(
    kind: type[V], context: Context, held: tuple[object, _capsule.Tensor, int], span: range
) -> V:
    """A vector over a span of the elements, which counts from the tensor's first."""
    capsule, tensor, flags = held
    dtype = tensor.dtype
    address = (tensor.data or 0) + tensor.byte_offset + span.start * dtype.itemsize
    handle = context._perform(
        [], lambda: lib.weft_vec_wrap(context._handle, CODES[dtype], len(span), address)
    )
    return kind(
        context,
        handle,
        is_bool=dtype == BOOL,
        memory=Memory(owner=capsule),
        readonly=bool(flags & _capsule.READ_ONLY),
    )


def shared(kind: type[V], library: Library, array: Any, dtype: DType, context: Context) -> V:
    """The elements of an array on the context's device, in its own memory if they suit."""
    flat = library.flat(array, dtype)
    with library.beside(flat):
        return wrapped(kind, context, exported(flat, context), range(len(flat)))


def copied(kind: type[V], library: Library, array: Any, dtype: DType, context: Context) -> V:
    """A copy of an array on the context's device. It waits, so any stream may write the array."""
    source = shared(kind, library, array, dtype, context)
    vector = source.copy()
    context.wait()
    return vector.reshape(tuple(array.shape)) if array.ndim else vector._element(0)


def in_kind_of(like: object, vector: VectorBase) -> Any:
    """The elements in a new array of the library and on the device of `like`; else in NumPy's.

    The library allocates it. weft could reuse its own memory while a stream that it does not know
    still works on that.
    """
    library, context = library_of(like), vector.context
    if library is None:
        return vector._download()
    if library.device(like) != context.device:
        return library.from_host(vector._download(), like)
    array = library.empty(vector.shape, vector.dtype, like)
    target = shared(VectorBase, library, array, vector.dtype, context)
    target = target.reshape(vector.shape) if vector._columns else target
    context._perform(
        [target._memory, vector._memory], lambda: lib.weft_assign(target._handle, vector._handle)
    )
    context.wait()
    return array
