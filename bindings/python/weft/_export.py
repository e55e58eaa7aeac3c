"""Lending a vector's memory to other libraries."""

from __future__ import annotations

import ctypes
from functools import partial

from . import _capsule
from ._abi import Access
from ._base import VectorBase
from ._context import EndedLoan
from ._errors import InvalidError
from ._library import Finalised, lib


class Loan(Finalised):
    """The base of an array that shares a vector's memory."""

    def __init__(self, vector: VectorBase, address: int | None, step: int) -> None:
        self._vector = vector
        self.__array_interface__ = {
            "version": 3,
            "data": (address, vector.readonly),
            "shape": vector.shape,
            "strides": None if step == 1 else (step * vector.dtype.itemsize,) * vector.ndim,
            "typestr": vector.dtype.str,
        }
        context, loans = vector._context, vector._memory.loans
        ended = EndedLoan(loans, item=object(), held=vector if context._neighbour else None)
        self.__del__ = partial(context._ended_loans.append, ended)
        loans.add(ended.item)


def lend(vector: VectorBase, wait: bool) -> Loan:
    """The vector's memory. Operations on the vector are eager while the result lives."""
    context, address = vector._context, ctypes.c_void_p()

    def make() -> Loan:
        context._meet_others()
        whole, first, step = vector._slice_of or (vector, 0, 1)
        handle = whole._variable()
        try:
            lib.weft_acquire(handle, Access.READ, address, None)
        finally:
            if address:
                lib.weft_restore(handle)
        context._lead_others()
        if wait:
            context.wait()
        return Loan(vector, (address.value or 0) + first * vector.dtype.itemsize, step)

    return context._perform([vector._memory], make)


def capsule_of(
    vector: VectorBase,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    """What `__dlpack__` gives for these arguments."""
    device = _capsule.device_of(vector._context)
    wanted = device if dl_device is None else (int(dl_device[0]), dl_device[1])
    if device[0] == _capsule.CPU and stream not in (None, -1):
        raise InvalidError(f"host memory has no streams, and so none numbered {stream}")
    if wanted == (_capsule.CPU, 0) != device and copy is not False:
        return _capsule.export(vector._download(), wanted, max_version, copied=True)
    if wanted != device or device[0] not in (_capsule.CPU, _capsule.CUDA):
        raise BufferError(
            f"the memory of {vector._context.device} cannot be shared with DLPack's device "
            f"{wanted}; np.asarray copies it to the host"
        )
    if not copy and vector._slice_of and vector._slice_of[2] < 0:
        raise BufferError(
            "a view with a negative step is not shared through DLPack, since PyTorch would abort; "
            "export its copy()"
        )
    # weft keeps an event for the default stream alone, since any other may be gone tomorrow.
    wait = stream not in (None, -1, _capsule.LEGACY_STREAM)
    loan = lend(vector.copy() if copy else vector, wait)
    return _capsule.export(loan, device, max_version, copied=bool(copy))
