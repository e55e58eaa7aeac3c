"""DLPack's capsules.

NumPy makes the capsules that weft exports, since their destructors must be C: they run on any
thread, with exceptions in flight, and while the interpreter exits.
"""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy as np

from ._context import Context
from ._types import CODES, DType

CPU, CUDA, CUDA_PINNED, OPENCL, OTHER, CUDA_MANAGED = 1, 2, 3, 4, 12, 13
LEGACY_STREAM = 1
VERSION = (1, 0)
READ_ONLY, IS_COPIED = 1, 2

_KINDS = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_DTYPES = {(_KINDS[dtype.kind], 8 * dtype.itemsize, 1): dtype for dtype in CODES}
_NUMPY_HAS_VERSIONS = np.lib.NumpyVersion(np.__version__) >= "2.1.0"

_name_of = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_pointer_of = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]

    @property
    def dtype(self) -> DType:
        key = (self.code, self.bits, self.lanes)
        if key not in _DTYPES:
            raise BufferError(f"weft has no type for DLPack's code, bits and lanes {key}")
        return _DTYPES[key]


class _Versioned(ctypes.Structure):
    _fields_ = [
        ("version", ctypes.c_uint32 * 2),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    ]


def device_of(context: Context) -> tuple[int, int]:
    """DLPack's name for the context's device."""
    if context._host_can_address:
        return CPU, 0
    target, _, index = context.device.partition(":")
    return {"cuda": CUDA, "opencl": OPENCL}.get(target, OTHER), int(index or 0)


def contents(capsule: object) -> _Versioned | Tensor:
    """The struct in a capsule, which lasts as long as the capsule does."""
    name = _name_of(capsule)
    if name == b"dltensor":
        return Tensor.from_address(_pointer_of(capsule, name))
    if name != b"dltensor_versioned":
        raise BufferError(f"this is no unused DLPack capsule: its name is {name!r}")
    versioned = _Versioned.from_address(_pointer_of(capsule, name))
    if versioned.version[0] != VERSION[0]:
        raise BufferError(f"weft reads DLPack {VERSION[0]}, not {versioned.version[0]}")
    return versioned


def request(source: Any, stream: int | None) -> tuple[object, Tensor, int]:
    """A capsule from the source, its tensor and its flags.

    The capsule is never marked as used, so dropping it calls the source's deleter.
    """
    try:
        capsule = source.__dlpack__(stream=stream, max_version=VERSION)
    except TypeError:  # the protocol's way of telling a source from before version 1
        capsule = source.__dlpack__(stream=stream)
    held = contents(capsule)
    return (capsule, held, 0) if isinstance(held, Tensor) else (capsule, held.tensor, held.flags)


def export(
    source: object, device: tuple[int, int], version: tuple[int, int] | None, copied: bool
) -> object:
    """A capsule for an array's memory, which NumPy does not touch and so may be on any device.

    The array gets no name: a debugger or a traceback that printed it would read a GPU's memory.
    """
    options: dict[str, Any] = {"max_version": version} if _NUMPY_HAS_VERSIONS else {}
    capsule = np.asarray(source).__dlpack__(**options)
    held = contents(capsule)
    if not isinstance(held, Tensor):
        held.flags |= IS_COPIED if copied else 0
        held = held.tensor
    held.device[:] = device
    return capsule
