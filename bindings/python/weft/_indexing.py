"""x[key], and assignment to it."""

from __future__ import annotations

import operator
from types import EllipsisType
from typing import Any

import numpy as np

from ._base import VectorBase
from ._errors import InvalidError
from ._library import lib
from ._terms import V, choose, converted, perform, term_of
from ._types import (
    BOOL,
    check_unmasked,
)


def get_item(vector: V, key: Any) -> V:
    if isinstance(key, slice | EllipsisType):
        return _view(vector, key)
    if _selects(key):
        return _select(vector, _key_on_device(vector, key))
    return vector._perform(lambda: _element(vector, key).copy())


def set_item(vector: VectorBase, key: Any, value: Any) -> None:
    if isinstance(key, slice | EllipsisType):
        assign(_view(vector, key), value)
    elif not _selects(key) or _is_one_index(key):
        assign(_element(vector, key), value)
    else:
        mask = _beside(vector, key)
        vector._perform(lambda: _assign_where(vector, mask, value))


def assign(vector: VectorBase, value: Any) -> None:
    """Checks all that it can first, since an assignment that fails in C spoils the vector."""
    vector._check_writable()
    if vector._dtype.kind in "iu" and _lists_integers(value):
        value = vector._upload(value, vector._dtype, vector._context)
    source = term_of(value, type(vector), vector._context)
    if isinstance(source, VectorBase) and source.shape not in ((), vector.shape):
        raise InvalidError(f"cannot assign shape {source.shape} to shape {vector.shape}")
    perform(
        [vector, source],
        lambda: lib.weft_assign(vector._variable(), converted(source, vector._dtype)),
    )


def _assign_where(vector: VectorBase, mask: VectorBase, value: Any) -> None:
    if mask.dtype != BOOL or np.ndim(value):
        raise IndexError("assign to an index or a slice, or assign one number through a mask")
    if not mask._is_scalar:
        _check_mask(vector, mask)
    source = term_of(value, type(vector), vector._context)
    assign(vector, choose(mask, [source, vector], vector._dtype))


def _view(vector: V, key: slice | EllipsisType) -> V:
    if isinstance(key, EllipsisType):
        return vector
    places = range(len(vector))[key]
    if places == range(vector.size):
        return vector
    first, step = places.start if places else 0, places.step if len(places) > 1 else 1
    handle = lib.weft_vec_slice(vector._variable(), first, len(places), step)
    view = vector._like(handle, False, vector._memory)
    whole, start, stride = vector._slice_of or (vector, 0, 1)
    if step * stride != 1:
        view._slice_of = whole, start + first * stride, step * stride
    return view


def _element(vector: V, key: Any) -> V:
    check_unmasked(key)
    index = operator.index(key)
    _check_index(vector, index)
    return vector._element(index % vector.size)


def _select(vector: V, key: V) -> V:
    if key.dtype.kind == "f":
        raise IndexError(f"indices are integers or bool, not {key.dtype}")
    if vector._is_scalar:
        raise IndexError("a scalar has no indices")
    if key.dtype == BOOL:
        _check_mask(vector, key)
    call = lib.weft_filter if key.dtype == BOOL else lib.weft_gather
    return perform(
        [vector, key], lambda: vector._like(call(vector._handle, key._handle), key._is_scalar)
    )


def _key_on_device(vector: V, key: Any) -> V:
    """Indices from the host are checked at once, and may count from the end."""
    if isinstance(key, VectorBase):
        return _beside(vector, key)
    check_unmasked(key)
    places = np.asarray(key)
    if places.size == 0 and places.dtype != BOOL:
        places = places.astype(np.int64)  # [] is an array of floats
    elif places.dtype.kind in "iu":
        least, greatest = int(places.min()), int(places.max())
        _check_index(vector, least)
        _check_index(vector, greatest)
        places = places.astype(np.int64) % len(vector) if least < 0 else places
    return _beside(vector, places)


def _beside(vector: V, key: Any) -> V:
    """The key in the vector's context."""
    if isinstance(key, type(vector)) and key._context is vector._context:
        return key
    return vector._upload(key, None, vector._context)


def _check_index(vector: VectorBase, index: int) -> None:
    if not -len(vector) <= index < len(vector):
        raise IndexError(f"index {index} is out of range for {len(vector)} elements")


def _check_mask(vector: VectorBase, mask: VectorBase) -> None:
    if mask.shape != vector.shape:
        raise IndexError(f"a mask of shape {mask.shape} does not fit shape {vector.shape}")


def _selects(key: object) -> bool:
    """True and False are masks, and not the indices 1 and 0."""
    return isinstance(key, VectorBase | np.ndarray | list | bool | np.bool_)


def _is_one_index(key: object) -> bool:
    return isinstance(key, VectorBase | np.ndarray) and key.ndim == 0 and key.dtype.kind in "iu"


def _lists_integers(values: object) -> bool:
    """NumPy converts those one by one. As an array, [1, 2**63] would be floats."""
    return isinstance(values, list | tuple) and all(isinstance(v, int | np.integer) for v in values)
