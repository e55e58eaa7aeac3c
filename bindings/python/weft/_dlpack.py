"""Vectors round other libraries' memory."""

from typing import Any

import numpy as np

from . import _capsule
from ._base import MAX_COLUMNS
from ._context import Context, context_or_default
from ._functions import arange
from ._import import context_on, exported, wrapped
from ._types import check_unmasked
from ._vector import Vector, asvector


def from_dlpack(source: Any, *, context: Context | None = None, copy: bool | None = None) -> Vector:
    """A vector that shares the memory of a NumPy or CuPy array, a PyTorch tensor or the like.

    It is in `context`; else in the default one if that is on the memory's device; else in one that
    weft keeps for that device. Elements that are strided, or on another device than `context`, are
    copied. copy=False forbids that, and copy=True always copies.
    """
    check_unmasked(source)
    if hasattr(source, "is_neg") and source.is_neg():  # PyTorch would export it without its sign
        if copy is False:
            raise BufferError("a tensor whose negation is pending reaches weft only by copy")
        source = source.resolve_neg()
    device = _device_of(source)
    home = context_on(device) if context is None else context_or_default(context)
    if home.device != device:
        if copy is False:
            raise BufferError(f"memory on {device} reaches {home.device} only by copy")
        moved = np.from_dlpack(source) if device == "host" else from_dlpack(source)
        return asvector(moved, context=home)

    held = exported(source, home)
    _, tensor, _ = held
    if tensor.ndim == 2:
        return _block_of(home, held, copy)
    size, stride = _extent_of(tensor)
    if stride != 1 and copy is False:
        raise BufferError(f"elements with a stride of {stride} reach weft only by copy")
    lowest = min(0, (size - 1) * stride)
    span = wrapped(Vector, home, held, range(lowest, lowest + abs(stride) * (size - 1) + 1))
    if stride != 1:
        return span[arange(size, context=home) * stride - lowest]
    vector = span if tensor.ndim else span._element(0)
    return vector.copy() if copy else vector


def _block_of(
    home: Context, held: tuple[object, _capsule.Tensor, int], copy: bool | None
) -> Vector:
    tensor = held[1]
    rows, columns = shape = tensor.shape[0], tensor.shape[1]
    if not 1 <= columns <= MAX_COLUMNS:
        raise BufferError(f"a block has 1 to {MAX_COLUMNS} columns, not {columns}")
    down = tensor.strides[0] if tensor.strides and rows > 1 else columns
    across = tensor.strides[1] if tensor.strides and columns > 1 and rows > 0 else 1
    if (down, across) == (columns, 1):
        block = wrapped(Vector, home, held, range(rows * columns)).reshape(shape)
        return block.copy() if copy else block
    if copy is False:
        raise BufferError("a block that is not row-major and contiguous reaches weft only by copy")
    ends = (rows - 1) * down, (columns - 1) * across
    lowest, highest = sum(min(end, 0) for end in ends), sum(max(end, 0) for end in ends)
    index = arange(rows * columns, context=home)
    span = wrapped(Vector, home, held, range(lowest, highest + 1))
    return span[index // columns * down + index % columns * across - lowest].reshape(shape)


def _device_of(source: Any) -> str:
    if not hasattr(source, "__dlpack_device__"):
        raise TypeError(f"{type(source).__name__} does not support DLPack; weft.asvector copies")
    kind, index = source.__dlpack_device__()
    if kind in (_capsule.CPU, _capsule.CUDA_PINNED):
        return "host"
    if kind in (_capsule.CUDA, _capsule.CUDA_MANAGED):
        return f"cuda:{index}"
    raise BufferError(f"weft takes host and CUDA memory, not that of DLPack's device type {kind}")


def _extent_of(tensor: _capsule.Tensor) -> tuple[int, int]:
    """The count of elements, and the stride between them."""
    if tensor.ndim > 1:
        raise BufferError(
            f"a vector has one dimension or two, not {tensor.ndim}; reshape the array"
        )
    size = tensor.shape[0] if tensor.ndim else 1
    return size, tensor.strides[0] if tensor.strides and size > 1 else 1
